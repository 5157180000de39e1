/* SPDX-License-Identifier: GPL-2.0 */
/* Bytes that grow. Running out of memory ends the program. */
#ifndef REVFSCTL_BUFFER_H
#define REVFSCTL_BUFFER_H

#include <stdlib.h>
#include <string.h>

#define __printf(string, first)	__attribute__((format(printf, string, first)))
#define __unused		__attribute__((unused))

struct buffer {
	char *data;
	size_t len, size;
};

_Noreturn void out_of_memory(void);
void *resize(void *memory, size_t size);
void *allocate(size_t count, size_t size);	/* zeroed, and never NULL */
void buffer_grow(struct buffer *buffer, size_t more);
__printf(2, 3) void buffer_printf(struct buffer *buffer, const char *format, ...);
/* These are for every entry of a dump, where printf() would be most of the cost. */
void buffer_add_signed(struct buffer *buffer, long long number);
void buffer_add_unsigned(struct buffer *buffer, unsigned long long number);

/* Make room for @more bytes and a NUL, and return where they go. */
static inline char *buffer_reserve(struct buffer *buffer, size_t more)
{
	if (buffer->size - buffer->len <= more)
		buffer_grow(buffer, more);
	return buffer->data + buffer->len;
}

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t len)
{
	memcpy(buffer_reserve(buffer, len), bytes, len);
	buffer->len += len;
}

static inline void buffer_add_string(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

/* The contents as a C string, until the next change. */
static inline char *buffer_string(struct buffer *buffer)
{
	*buffer_reserve(buffer, 0) = '\0';
	return buffer->data;
}

#endif /* REVFSCTL_BUFFER_H */
