// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "decimal.h"

static void add_high_digits(struct decimal *number, uint64_t high)
{
	for (; high; high /= 10)
		number->digits[number->len++] = high % 10;
}

void decimal_from_word(struct decimal *number, uint64_t word, bool is_signed)
{
	*number = (struct decimal){ .negative = is_signed && (int64_t)word < 0 };
	add_high_digits(number, number->negative ? -word : word);
}

static bool parse_hex(struct decimal *number, const unsigned char *s, const unsigned char *end)
{
	uint64_t word = 0;

	for (; s < end; s++) {
		if (!isxdigit(*s) || word >> 60)
			return false;
		word = word << 4 | (isdigit(*s) ? *s - '0' : tolower(*s) - 'a' + 10);
	}
	add_high_digits(number, word);
	return true;
}

static bool parse_digits(struct decimal *number, const unsigned char *s, const unsigned char *end)
{
	while (end-- > s) {
		if (*end == '.' && end > s && number->len && !number->exponent)
			number->exponent = -number->len;
		else if (isdigit(*end) && number->len < DECIMAL_MAX_PARSED)
			number->digits[number->len++] = *end - '0';
		else
			return false;
	}
	return number->len;
}

bool decimal_parse(struct decimal *number, const char *text, size_t len)
{
	const unsigned char *s = (const unsigned char *)text, *end = s + len;

	*number = (struct decimal){ };
	while (s < end && isspace(*s))
		s++;
	while (s < end && isspace(end[-1]))
		end--;
	if (s < end && (*s == '-' || *s == '+'))
		number->negative = *s++ == '-';
	if (end - s > 2 && s[0] == '0' && tolower(s[1]) == 'x')
		return parse_hex(number, s + 2, end);
	return parse_digits(number, s, end);
}

bool decimal_to_word(const struct decimal *number, uint64_t *word)
{
	*word = 0;
	for (int i = number->len; i--;) {
		if (__builtin_mul_overflow(*word, 10, word) ||
		    __builtin_add_overflow(*word, number->digits[i], word))
			return false;
	}
	return !number->negative && !number->exponent;
}

void decimal_scale(struct decimal *number, struct scale scale)
{
	uint64_t carry = 0;

	for (int i = 0; i < number->len; i++) {
		carry += number->digits[i] * scale.factor;
		number->digits[i] = carry % 10;
		carry /= 10;
	}
	add_high_digits(number, carry);
	number->exponent += scale.exponent;
}

void decimal_fraction(struct decimal *number, uint32_t multiplier, uint32_t divisor)
{
	uint64_t rest = 0;

	if (multiplier != 1)
		decimal_scale(number, (struct scale){ multiplier, 0 });
	if (divisor == 1)
		return;
	memmove(number->digits + DECIMAL_MORE_DIGITS, number->digits, number->len);
	memset(number->digits, 0, DECIMAL_MORE_DIGITS);
	number->len += DECIMAL_MORE_DIGITS;
	number->exponent -= DECIMAL_MORE_DIGITS;
	for (int i = number->len; i--;) {
		rest = rest * 10 + number->digits[i];
		number->digits[i] = rest / divisor;
		rest %= divisor;
	}
}

/* The digit that stands for 10^@power. */
static int digit_at(const struct decimal *number, int power)
{
	int i = power - number->exponent;

	return i >= 0 && i < number->len ? number->digits[i] : 0;
}

void decimal_print(struct buffer *out, const struct decimal *number)
{
	int high = number->exponent + number->len - 1, low = number->exponent;

	while (high >= low && !digit_at(number, high))
		high--;
	while (low <= high && !digit_at(number, low))
		low++;
	if (high < low) {
		buffer_add_string(out, "0");
		return;
	}
	if (number->negative)
		buffer_add_string(out, "-");
	for (int power = high > 0 ? high : 0; power >= 0 || power >= low; power--) {
		if (power == -1)
			buffer_add_string(out, ".");
		buffer_add(out, &"0123456789"[digit_at(number, power)], 1);
	}
}
