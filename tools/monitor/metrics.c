// SPDX-License-Identifier: GPL-2.0
/* revfsctl metrics: a sample in Prometheus's text format. */
#include <inttypes.h>
#include <stdio.h>

#include "lib/escape.h"
#include "lib/output.h"
#include "commands.h"
#include "metrics.h"
#include "set.h"

struct metrics {
	const struct options *options;
	struct families families;
	struct buffer out;
};

/* The lines of one value, while they are being written. */
struct series {
	struct buffer *out;
	const struct metric_name *name;
	const char *path;
};

static void add_label(struct buffer *out, const char *lead, const char *text)
{
	buffer_add_string(out, lead);
	escape_metric_text(out, text, true);
	buffer_add_string(out, "\"");
}

/* Add a line's metric name and its first label, the path. */
static void begin_line(const struct series *series, const char *suffix)
{
	buffer_add(series->out, series->name->text.data, series->name->text.len);
	buffer_add_string(series->out, suffix);
	/* To Prometheus an empty label is no label. */
	add_label(series->out, "{path=\"", *series->path ? series->path : ".");
}

static void end_with_count(const struct series *series, uint64_t count)
{
	buffer_add_string(series->out, "} ");
	buffer_add_unsigned(series->out, count);
	buffer_add_string(series->out, "\n");
}

static void add_in_base_unit(const struct series *series, struct decimal *number)
{
	decimal_scale(number, series->name->scale);
	decimal_print(series->out, number);
}

static void end_with_quantity(const struct series *series, struct decimal *number)
{
	buffer_add_string(series->out, "} ");
	add_in_base_unit(series, number);
	buffer_add_string(series->out, "\n");
}

static void add_numbers(const struct series *series, const struct field *field,
			const uint64_t *words)
{
	struct decimal number;

	for (uint32_t i = 0; i < field->nr_words; i++) {
		begin_line(series, "");
		if (field->nr_words > 1) {
			buffer_add_string(series->out, ",index=\"");
			buffer_add_unsigned(series->out, i);
			buffer_add_string(series->out, "\"");
		}
		decimal_from_word(&number, words[i], field->flags & REVFS_VALUE_SIGNED);
		end_with_quantity(series, &number);
	}
}

/* The states or flags that apply to a word and have no name. Each is named by its number. */
struct unnamed {
	char names[64][sizeof("-9223372036854775808")];
	int count;
};

static void find_unnamed(struct unnamed *unnamed, const struct field *field, uint64_t word)
{
	uint64_t flags = field->type == REVFS_VALUE_FLAGS ? unnamed_flags(field, word) : 0;

	unnamed->count = 0;
	if (field->type == REVFS_VALUE_ENUM && !has_name(field, word))
		sprintf(unnamed->names[unnamed->count++],
			field->flags & REVFS_VALUE_SIGNED ? "%" PRId64 : "%" PRIu64, word);
	for (; flags; flags &= flags - 1)
		sprintf(unnamed->names[unnamed->count++], "%d", __builtin_ctzll(flags));
}

/* Remove @name from @unnamed, and return whether it was there. A real name may be "100". */
static bool take_unnamed(struct unnamed *unnamed, const char *name)
{
	for (int i = 0; i < unnamed->count; i++) {
		if (!strcmp(unnamed->names[i], name)) {
			memmove(unnamed->names[i], unnamed->names[--unnamed->count],
				sizeof(unnamed->names[i]));
			return true;
		}
	}
	return false;
}

static void add_state(const struct series *series, const struct field *field, const char *name,
		      bool on)
{
	begin_line(series, "");
	add_label(series->out, field->type == REVFS_VALUE_ENUM ? ",state=\"" : ",flag=\"", name);
	end_with_count(series, on);
}

/* A line for each name, with 1 or 0. Numbers that share a name must share their line too. */
static void add_states(const struct series *series, const struct field *field, uint64_t word)
{
	struct unnamed unnamed;

	find_unnamed(&unnamed, field, word);
	for (uint32_t i = 0; i < field->nr_labels; i++) {
		bool on;

		if (!has_name(field, i) || field->namesakes[i].is_repeat)
			continue;
		on = take_unnamed(&unnamed, field->names[i]);
		for (uint32_t same = i; same < field->nr_labels; same = field->namesakes[same].next)
			on |= name_applies(field, same, word);
		add_state(series, field, field->names[i], on);
	}
	for (int i = 0; i < unnamed.count; i++)
		add_state(series, field, unnamed.names[i], true);
}

/* The kernel counts each bucket by itself. In Prometheus a bucket includes those below it. */
static void add_histogram(const struct series *series, const struct field *field,
			  const uint64_t *words)
{
	struct decimal number;
	uint64_t count = 0;

	for (uint32_t i = 0; i <= field->nr_labels; i++) {
		begin_line(series, "_bucket");
		buffer_add_string(series->out, ",le=\"");
		if (i < field->nr_labels) {
			decimal_from_word(&number, field->bounds[i], false);
			add_in_base_unit(series, &number);
		} else {
			buffer_add_string(series->out, "+Inf");
		}
		buffer_add_string(series->out, "\"");
		count += words[i];
		end_with_count(series, count);
	}
	if (field->flags & REVFS_VALUE_HAS_SUM) {
		begin_line(series, "_sum");
		decimal_from_word(&number, words[field->nr_labels + 1], false);
		end_with_quantity(series, &number);
	}
	begin_line(series, "_count");
	end_with_count(series, count);
}

static void add_text(const struct series *series, const struct sample *sample,
		     const struct value *value)
{
	struct decimal number;
	size_t len;
	const char *text = sample_text(sample, value, &len);

	if (!decimal_parse(&number, text, len))
		return;
	begin_line(series, "");
	end_with_quantity(series, &number);
}

static void add_value(const struct series *series, const struct sample *sample,
		      const struct value *value)
{
	const uint64_t *words = sample_words(sample, value);

	switch (value->field->type) {
	case REVFS_VALUE_NUMBERS:
		add_numbers(series, value->field, words);
		break;
	case REVFS_VALUE_ENUM:
	case REVFS_VALUE_FLAGS:
		add_states(series, value->field, *words);
		break;
	case REVFS_VALUE_HISTOGRAM:
		add_histogram(series, value->field, words);
		break;
	case REVFS_VALUE_TEXT:
		add_text(series, sample, value);
		break;
	}
}

static void add_help(struct buffer *out, const struct field *field)
{
	const char *help = field->help + strspn(field->help, " \t\n");

	if (*help) {
		escape_metric_text(out, help, false);
	} else if (*field->name) {
		buffer_add_string(out, "Field ");
		escape_metric_text(out, field->name, false);
		buffer_add_string(out, " of class ");
		escape_metric_text(out, field->class, false);
	} else {
		buffer_add_string(out, "The number in a file that is in no object");
	}
}

static void add_family(struct buffer *out, const struct family *family, const struct sample *sample)
{
	const struct value **values = (const struct value **)family->values.data;
	size_t start = out->len, heading_end;

	buffer_printf(out, "# HELP %s ", family->name.text.data);
	add_help(out, family->field);
	buffer_printf(out, "\n# TYPE %s %s\n", family->name.text.data, metric_type(family->field));
	heading_end = out->len;
	for (size_t i = 0; i < family->values.len / sizeof(*values); i++) {
		struct series series = { out, &family->name, item_path(values[i]) };

		if (!sample_status(sample, values[i]))
			add_value(&series, sample, values[i]);
	}
	/* A family with no series gets no heading either. */
	if (out->len == heading_end)
		out->len = start;
}

static int write_sample(const struct sample *now, const struct sample *before, void *arg)
{
	struct metrics *metrics = arg;
	const struct options *options = metrics->options;
	struct buffer *out = &metrics->out;

	if (!before || before->set != now->set) {
		families_free(&metrics->families);
		families_init(&metrics->families, now->set);
	}
	if (before && !options->output)
		buffer_add_string(out, "\n");
	for (size_t i = 0; i < metrics->families.count; i++)
		add_family(out, &metrics->families.all[i], now);
	if (!options->output)
		return output_print(out);
	return output_replace(options->output, options->private ? 0600 : 0644, out);
}

int cmd_metrics(char **operands, const struct options *options)
{
	struct metrics metrics = { .options = options };
	/* With neither --count nor --interval, take one sample. */
	unsigned long long count = options->count ?: !options->interval_ms;
	int err = follow(operands[0], options->private ? 0 : REVFS_SET_PUBLIC,
			 options->interval_ms, count, write_sample, &metrics);

	families_free(&metrics.families);
	free(metrics.out.data);
	return err;
}
