/* SPDX-License-Identifier: GPL-2.0 */
/* Exact decimal numbers. A double would round a 64-bit counter, and could not hold 0.001. */
#ifndef REVFSCTL_DECIMAL_H
#define REVFSCTL_DECIMAL_H

#include <stdbool.h>
#include <stdint.h>

#include "lib/buffer.h"

#define DECIMAL_MAX_PARSED	40
#define SCALE_MAX_FACTOR	1000000000000000000ULL	/* adds at most 19 digits */
/* Enough to divide exactly by any 32-bit product of twos and fives. */
#define DECIMAL_MORE_DIGITS	32

/* The number is digits * 10^exponent. */
struct decimal {
	bool negative;
	int exponent, len;
	/* The least significant first. There is room for a fraction and a scale. */
	unsigned char digits[DECIMAL_MAX_PARSED + 10 + DECIMAL_MORE_DIGITS + 19];
};

/* The multiplier factor * 10^exponent. */
struct scale {
	uint64_t factor;
	int exponent;
};

void decimal_from_word(struct decimal *number, uint64_t word, bool is_signed);
/* Whether the text is one number, such as "-3", "0.25" or "0x1f", with only space around it. */
bool decimal_parse(struct decimal *number, const char *text, size_t len);
/* Whether it is a whole number that fits in an unsigned @word. */
bool decimal_to_word(const struct decimal *number, uint64_t *word);
/* Multiply @number by @scale. Its digits have room for this only once. */
void decimal_scale(struct decimal *number, struct scale scale);
/* Likewise by a fraction. A quotient that does not end is cut off. */
void decimal_fraction(struct decimal *number, uint32_t multiplier, uint32_t divisor);
/* Add @number to @out, with no exponent and no needless zeros. */
void decimal_print(struct buffer *out, const struct decimal *number);

#endif /* REVFSCTL_DECIMAL_H */
