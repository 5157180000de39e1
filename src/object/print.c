// SPDX-License-Identifier: GPL-2.0
/* Printing a value as text. */
#include "object/format.h"

#define REVFS_DECADE(t)	t "0" t "1" t "2" t "3" t "4" t "5" t "6" t "7" t "8" t "9"

const char revfs_digit_pairs[] =
	REVFS_DECADE("0") REVFS_DECADE("1") REVFS_DECADE("2") REVFS_DECADE("3") REVFS_DECADE("4")
	REVFS_DECADE("5") REVFS_DECADE("6") REVFS_DECADE("7") REVFS_DECADE("8") REVFS_DECADE("9");

static void revfs_put_flags(struct seq_file *m, const struct revfs_format *format, u64 bits)
{
	const char *separator = "";

	for (unsigned int bit = 0; bit < format->count; bit++) {
		if ((bits & BIT_ULL(bit)) && format->names[bit]) {
			seq_printf(m, "%s%s", separator, format->names[bit]);
			separator = " ";
		}
	}
}

/* A line for each bucket: its upper bound and its own count. Then the sum, if there is one. */
static void revfs_put_histogram(struct seq_file *m, const struct revfs_format *format,
				const void *value)
{
	for (unsigned int i = 0; i < format->count; i++)
		seq_printf(m, "%llu %llu\n", format->bounds[i], revfs_value_get(format, value, i));
	seq_printf(m, "inf %llu", revfs_value_get(format, value, format->count));
	if (format->has_sum)
		seq_printf(m, "\nsum %llu", *revfs_value_sum(format, value));
}

static void revfs_put_numbers(struct seq_file *m, const struct revfs_format *format,
			      const void *value)
{
	u64 first = revfs_value_get(format, value, 0);

	if (format->histogram) {
		revfs_put_histogram(m, format, value);
	} else if (format->flag_set) {
		revfs_put_flags(m, format, first);
	} else if (first < format->count && format->names[first]) {
		seq_puts(m, format->names[first]);
	} else {
		for (unsigned int i = 0; i < format->elements; i++) {
			char digits[REVFS_NUMBER_MAX], *start, *end = digits + sizeof(digits);

			if (i)
				seq_putc(m, ' ');
			start = revfs_format_number(end, format, revfs_value_get(format, value, i));
			seq_write(m, start, end - start);
		}
	}
}

/* Make @version the text of @value, with a newline at its end. */
int revfs_print(const struct revfs_format *format, const void *value, struct revfs_version *version)
{
	struct seq_file m = { .buf = version->small, .size = sizeof(version->small) };
	int err;

	version->blob = NULL;
	for (;;) {
		if (revfs_is_number(format->type))
			revfs_put_numbers(&m, format, value);
		else if (format->type == REVFS_TYPE_STRING)
			seq_write(&m, value, strnlen(value, format->elements));
		else
			seq_printf(&m, format->hex ? "%*pb" : "%*pbl", format->count, value);
		seq_putc(&m, '\n');
		if (!seq_has_overflowed(&m))
			break;
		err = revfs_version_grow(version, &m, 4 * m.size);
		if (err)
			return err;
	}
	version->len = m.count;
	return 0;
}
