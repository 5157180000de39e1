// SPDX-License-Identifier: GPL-2.0
/*
 * A write to a field. The input's first byte chooses the field's format. What is accepted must
 * lie in the field's range, and its printed form must be accepted as the same value.
 */
#include "object/format.h"
#include "fuzz.h"

static const char *const names[] = { "off", NULL, "on", "7", "two words" };
static const char *const flags[] = { "rx", NULL, "tx", "1" };

#define NUMBER(name, ...)	{ .type = REVFS_TYPE_##name, .elements = 1, __VA_ARGS__ }
#define BETWEEN(least, most)	.bounded = true, .min = (least), .max = (most)

static const struct revfs_format formats[] = {
	NUMBER(U8), NUMBER(S8), NUMBER(U16), NUMBER(S16), NUMBER(U32), NUMBER(S32),
	NUMBER(U64), NUMBER(S64), NUMBER(ATOMIC), NUMBER(ATOMIC64), NUMBER(BOOL),
	NUMBER(U16, .hex = 1), NUMBER(S32, .hex = 1), NUMBER(U64, .hex = 1), NUMBER(S64, .hex = 1),
	NUMBER(U32, BETWEEN(68, 9000)), NUMBER(S16, BETWEEN(-40, -1)),
	NUMBER(U8, .names = names, .count = ARRAY_SIZE(names)),
	NUMBER(S32, .names = names, .count = ARRAY_SIZE(names), BETWEEN(2, 3)),
	NUMBER(U16, .names = flags, .count = ARRAY_SIZE(flags), .flag_set = 1),
	{ .type = REVFS_TYPE_U8, .elements = 3, .hex = 1 },
	{ .type = REVFS_TYPE_S64, .elements = 2, BETWEEN(-5, 5) },
	{ .type = REVFS_TYPE_BOOL, .elements = 2 },
	{ .type = REVFS_TYPE_STRING, .elements = 8 },
	{ .type = REVFS_TYPE_BITMAP, .elements = 8, .count = 5 },
	{ .type = REVFS_TYPE_BITMAP, .elements = 8, .count = 5, .hex = 1 },
	{ .type = REVFS_TYPE_BITMAP, .elements = 16, .count = 70 },
	{ .type = REVFS_TYPE_BITMAP, .elements = 16, .count = 70, .hex = 1 },
};

/* Every text of these formats fits in this. */
int revfs_version_grow(struct revfs_version *version, struct seq_file *m, size_t size)
{
	static char text[256];

	REQUIRE(m->buf != text);
	*m = (struct seq_file){ .buf = text, .size = sizeof(text) };
	version->blob = (struct revfs_blob *)text;
	return 0;
}

static int parse(const struct revfs_format *format, const char *data, size_t size, void *value)
{
	char *text = __builtin_calloc(1, size + 1);
	int err = revfs_parse(format, memcpy(text, data, size), size, value);

	__builtin_free(text);
	return err;
}

static void check_range(const struct revfs_format *format, const void *value)
{
	if (format->type == REVFS_TYPE_STRING)
		REQUIRE(strnlen(value, format->elements) < format->elements);
	if (format->type == REVFS_TYPE_BITMAP)
		REQUIRE(find_next_bit(value, 8 * format->elements, format->count) ==
			8 * format->elements);
	for (int i = 0; format->bounded && i < format->elements; i++) {
		s64 number = revfs_value_get(format, value, i);

		REQUIRE(number >= (s64)format->min && number <= (s64)format->max);
	}
}

/* A decimal number must have been taken for what its digits say, and not cut to fit. */
static void check_digits(const struct revfs_format *format, const char *data, size_t size,
			 const void *value)
{
	u64 number = revfs_value_get(format, value, 0);
	__int128 typed = 0;

	if (!revfs_is_number(format->type) || format->type == REVFS_TYPE_BOOL || format->hex ||
	    format->count || format->elements > 1 || memchr(data, 'x', size) ||
	    memchr(data, 'X', size))
		return;
	for (size_t i = 0; i < size; i++) {
		if (isdigit(data[i]))
			typed = 10 * typed + data[i] - '0';
		REQUIRE(typed <= U64_MAX);
	}
	if (memchr(data, '-', size))
		typed = -typed;
	REQUIRE(revfs_is_signed(format->type) ? typed == (s64)number : typed == number);
}

static void check_printed(const struct revfs_format *format, const void *value)
{
	void *again = __builtin_calloc(1, revfs_value_size(format));
	struct revfs_version printed;

	REQUIRE(!revfs_print(format, value, &printed));
	REQUIRE(!parse(format, (char *)printed.blob ?: printed.small, printed.len, again));
	REQUIRE(!memcmp(value, again, revfs_value_size(format)));
	__builtin_free(again);
}

FUZZER(data, size)
{
	const struct revfs_format *format;
	void *value;
	int err;

	if (!size--)
		return 0;
	format = &formats[(u8)*data++ % ARRAY_SIZE(formats)];
	value = __builtin_calloc(1, revfs_value_size(format));
	err = parse(format, data, size, value);
	REQUIRE(!err || err == -EINVAL || err == -ERANGE);
	if (!err) {
		check_range(format, value);
		check_digits(format, data, size, value);
		check_printed(format, value);
	}
	__builtin_free(value);
	return 0;
}
