/* SPDX-License-Identifier: GPL-2.0 */
/* A growing array of bytes, and memory allocation. Running out of memory ends the program. */
#ifndef REVFSCTL_BUFFER_H
#define REVFSCTL_BUFFER_H

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define __printf(string, first)	__attribute__((format(printf, string, first)))
#define __unused		__attribute__((unused))

struct buffer {
	char *data;
	size_t len, size;
};

/* Go through a buffer that holds an array of @type. */
#define buffer_for_each(type, pos, buffer) \
	for (type *pos = (type *)(buffer)->data; \
	     (char *)pos < (buffer)->data + (buffer)->len; pos++)

/* Go through a buffer that holds strings, each with its NUL. */
#define buffer_for_each_string(pos, buffer) \
	for (const char *pos = (buffer)->data; pos < (buffer)->data + (buffer)->len; \
	     pos += strlen(pos) + 1)

_Noreturn void out_of_memory(void);
void *resize(void *memory, size_t size);
void *allocate(size_t count, size_t size);	/* zeroed, and never NULL */
/* As asprintf() and vasprintf(), but these return the string. The caller frees it. */
__printf(1, 2) char *format(const char *pattern, ...);
__printf(1, 0) char *vformat(const char *pattern, va_list args);

/* For tdestroy() of an index that does not own its elements. */
static inline void free_nothing(void *element __unused)
{
}

/* For tsearch() of structs whose first member is their name. A pointer to a name is a key. */
static inline int compare_first_strings(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void buffer_grow(struct buffer *buffer, size_t more);
__printf(2, 3) void buffer_printf(struct buffer *buffer, const char *pattern, ...);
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

/* The last element of an array whose elements have that size, or NULL. */
static inline void *buffer_last(const struct buffer *buffer, size_t size)
{
	return buffer->len ? buffer->data + buffer->len - size : NULL;
}

/* End the contents with a NUL, and return them. Adding to the buffer may move them. */
static inline char *buffer_string(struct buffer *buffer)
{
	*buffer_reserve(buffer, 0) = '\0';
	return buffer->data;
}

#endif /* REVFSCTL_BUFFER_H */
