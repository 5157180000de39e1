/* SPDX-License-Identifier: GPL-2.0 */
/* Exact decimal numbers. A double would round a 64-bit counter, and could not hold 0.001. */
#ifndef REVFSCTL_DECIMAL_H
#define REVFSCTL_DECIMAL_H

#include <stdbool.h>
#include <stdint.h>

#include "lib/buffer.h"

#define DECIMAL_MAX_PARSED	40
#define SCALE_MAX_FACTOR	1000000000000000000ULL	/* adds at most 19 digits */

/* The number is digits * 10^exponent. */
struct decimal {
	bool negative;
	int exponent, len;
	unsigned char digits[DECIMAL_MAX_PARSED + 19];	/* the least significant first */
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
/* Add @number to @out, with no exponent and no needless zeros. */
void decimal_print(struct buffer *out, const struct decimal *number);

#endif /* REVFSCTL_DECIMAL_H */
