// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>
#include <strings.h>

#include "lib/paths.h"
#include "typed.h"

#define WORD_SIZE	32
/* So many digits always fit in 64 bits. */
#define SAFE_DIGITS	19

static bool copy_word(char word[WORD_SIZE], const char *text, size_t len)
{
	if (!len || len >= WORD_SIZE || memchr(text, '\0', len))
		return false;
	*(char *)mempcpy(word, text, len) = '\0';
	return true;
}

/* A dump has four numbers on each line, and strtoll() takes five times as long for them. */
static bool parse_digits(const char *text, size_t len, long long *number)
{
	unsigned long long sum = 0;

	if (!len || len > SAFE_DIGITS)
		return false;
	for (const char *digit = text; digit < text + len; digit++) {
		unsigned int value = (unsigned char)*digit - '0';

		if (value > 9)
			return false;
		sum = sum * 10 + value;
	}
	*number = sum;
	return sum <= LLONG_MAX;
}

bool typed_integer(const char *text, size_t len, long long *number)
{
	char word[WORD_SIZE], *end;
	double real;

	if (parse_digits(text, len, number))
		return true;
	if (!copy_word(word, text, len))
		return false;
	errno = 0;
	*number = strtoll(word, &end, 10);
	if (!*end)
		return !errno;
	/* jq keeps numbers as doubles, and writes some times as 1e+18. */
	real = strtod(word, &end);
	if (*end || !(real > LLONG_MIN && real < (double)LLONG_MAX))
		return false;
	*number = real;
	return *number == real;
}

static bool parse_letters(const char *word, mode_t *mode)
{
	static const char letters[] = "rwxrwxrwx";

	if (strlen(word) == sizeof(letters) && strchr("-dlbc", *word))
		word++;
	*mode = 0;
	for (const char *letter = letters; *letter; letter++, word++) {
		if (*word != *letter && *word != '-')
			return false;
		*mode = *mode << 1 | (*word == *letter);
	}
	return !*word;
}

bool typed_mode(const char *text, size_t len, mode_t *mode)
{
	char word[WORD_SIZE];
	const char *digit;

	if (!copy_word(word, text, len))
		return false;
	digit = skip_prefix(word, "0o") ?: word;
	if (*digit < '0' || *digit > '7')
		return parse_letters(word, mode);
	for (*mode = 0; *digit >= '0' && *digit <= '7' && *mode <= 0777; digit++)
		*mode = *mode * 8 + *digit - '0';
	return !*digit;
}

bool typed_errno(const char *text, size_t len, long long *number)
{
	static const struct { const char *name; int number; } aliases[] = {
		{ "EWOULDBLOCK", EWOULDBLOCK }, { "EDEADLOCK", EDEADLOCK }, { "ENOTSUP", ENOTSUP },
		{ "ENOTSUPP", EOPNOTSUPP }, { }
	};
	bool minus = len && *text == '-';
	char word[WORD_SIZE];

	if (!copy_word(word, text + minus, len - minus))
		return false;
	if (*word >= '0' && *word <= '9')
		return typed_integer(word, len - minus, number);
	for (int i = 0; aliases[i].name; i++) {
		*number = aliases[i].number;
		if (!strcasecmp(word, aliases[i].name))
			return true;
	}
	for (*number = 1; *number <= EHWPOISON; ++*number) {
		if (!strcasecmp(word, strerrorname_np(*number) ?: ""))
			return true;
	}
	return false;
}

bool typed_digits(struct buffer *out, const char *text, size_t len)
{
	long long number;

	if ((len > 2 && (text[1] == 'x' || text[1] == 'X')) ||
	    (!memchr(text, 'e', len) && !memchr(text, 'E', len))) {
		buffer_add(out, text, len);
		return true;
	}
	if (!typed_integer(text, len, &number))
		return false;
	buffer_add_signed(out, number);
	return true;
}
