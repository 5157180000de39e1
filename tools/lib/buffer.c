// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <stdio.h>

#include "buffer.h"
#include "digits.h"

_Noreturn void out_of_memory(void)
{
	fputs("revfsctl: out of memory\n", stderr);
	exit(EXIT_FAILURE);
}

void *resize(void *memory, size_t size)
{
	void *resized = realloc(memory, size);

	if (!resized)
		out_of_memory();
	return resized;
}

void *allocate(size_t count, size_t size)
{
	void *memory = calloc(count ?: 1, size ?: 1);

	if (!memory)
		out_of_memory();
	return memory;
}

void buffer_grow(struct buffer *buffer, size_t more)
{
	size_t needed = buffer->len + more;

	if (needed < more || needed > SIZE_MAX / 2)
		out_of_memory();
	buffer->size = needed + buffer->len / 2 + 64;
	buffer->data = resize(buffer->data, buffer->size);
}

char *vformat(const char *pattern, va_list args)
{
	char *text;

	if (vasprintf(&text, pattern, args) < 0)
		out_of_memory();
	return text;
}

char *format(const char *pattern, ...)
{
	va_list args;
	char *text;

	va_start(args, pattern);
	text = vformat(pattern, args);
	va_end(args);
	return text;
}

void buffer_printf(struct buffer *buffer, const char *pattern, ...)
{
	va_list args;
	char *text;

	va_start(args, pattern);
	text = vformat(pattern, args);
	va_end(args);
	buffer_add_string(buffer, text);
	free(text);
}

void buffer_add_unsigned(struct buffer *buffer, unsigned long long number)
{
	char *end = put_digits(buffer_reserve(buffer, MAX_DIGITS), number);

	buffer->len = end - buffer->data;
}

void buffer_add_signed(struct buffer *buffer, long long number)
{
	if (number < 0)
		buffer_add_string(buffer, "-");
	buffer_add_unsigned(buffer, number < 0 ? 0ULL - number : 0ULL + number);
}
