/* SPDX-License-Identifier: GPL-2.0 */
/* Writing whole numbers, for loops in which printf() would be most of the cost. */
#ifndef REVFSCTL_DIGITS_H
#define REVFSCTL_DIGITS_H

#include <stdint.h>
#include <string.h>

/* The room that put_digits() needs. It may write past a short number's end. */
#define MAX_DIGITS	20

/* "0000" to "9999", with nothing between them. */
extern const char digit_groups[];

/* Each function returns the end of its number. These two write leading zeros. */

static inline char *put_4_digits(char *to, size_t number)
{
	return mempcpy(to, &digit_groups[4 * number], 4);
}

static inline char *put_8_digits(char *to, uint32_t number)
{
	return put_4_digits(put_4_digits(to, number / 10000), number % 10000);
}

static inline char *put_up_to_4_digits(char *to, size_t number)
{
	size_t zeros = number < 10 ? 3 : number < 100 ? 2 : number < 1000;

	memcpy(to, &digit_groups[4 * number + zeros], 4);
	return to + 4 - zeros;
}

static inline __attribute__((always_inline)) char *put_up_to_8_digits(char *to, uint32_t number)
{
	if (number < 10000)
		return put_up_to_4_digits(to, number);
	return put_4_digits(put_up_to_4_digits(to, number / 10000), number % 10000);
}

static inline __attribute__((always_inline)) char *put_digits(char *to, uint64_t number)
{
	const uint64_t e8 = 100000000;

	if (number < e8)
		return put_up_to_8_digits(to, number);
	if (number < e8 * e8)
		to = put_up_to_8_digits(to, number / e8);
	else
		to = put_8_digits(put_up_to_4_digits(to, number / e8 / e8), number / e8 % e8);
	return put_8_digits(to, number % e8);
}

#endif /* REVFSCTL_DIGITS_H */
