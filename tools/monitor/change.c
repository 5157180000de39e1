// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>

#include "lib/clock.h"
#include "lib/escape.h"
#include "lib/json.h"
#include "change.h"
#include "decimal.h"
#include "value_json.h"

/* How a counter, or an array of them, has moved between two samples. */
struct movement {
	uint32_t count;		/* 0 if the value is no counter, or either sample lacks it */
	const uint64_t *from, *to;
	uint64_t parsed[2];	/* where those point, for a counter in text */
	bool reset;
	double seconds;
};

/* A counter's numbers, or NULL if it has none now. A counter in text is parsed into @parsed. */
static const uint64_t *counter_words(const struct reading *reading, uint64_t *parsed)
{
	const struct field *field = reading->value->field;
	struct decimal number;
	const char *text;
	size_t len;

	if (!(field->flags & REVFS_VALUE_COUNTER) || sample_status(reading->sample, reading->value))
		return NULL;
	if (field->type == REVFS_VALUE_NUMBERS)
		return sample_words(reading->sample, reading->value);
	if (field->type != REVFS_VALUE_TEXT)
		return NULL;
	text = sample_text(reading->sample, reading->value, &len);
	if (!decimal_parse(&number, text, len) || !decimal_to_word(&number, parsed))
		return NULL;
	return parsed;
}

static uint64_t rise(const struct field *field, uint64_t from, uint64_t to)
{
	return (to - from) & width_mask(field);
}

/* A counter that has fallen has wrapped, if that takes less than half of its range. */
static bool was_reset(const struct field *field, uint64_t from, uint64_t to)
{
	bool fell = field->flags & REVFS_VALUE_SIGNED ? (int64_t)to < (int64_t)from : to < from;

	return fell && (!field->width || rise(field, from, to) > width_mask(field) / 2);
}

static void measure(struct movement *moved, const struct reading *was, const struct reading *is)
{
	const struct field *field = is->value->field;

	moved->from = counter_words(was, &moved->parsed[0]);
	moved->to = counter_words(is, &moved->parsed[1]);
	if (!moved->from || !moved->to)
		return;
	moved->count = field->type == REVFS_VALUE_TEXT ? 1 : field->nr_words;
	moved->seconds = (is->sample->monotonic_ns - was->sample->monotonic_ns) / 1e9;
	for (uint32_t i = 0; i < moved->count; i++)
		moved->reset |= was_reset(field, moved->from[i], moved->to[i]);
}

static void add_text_word(struct buffer *out, const struct field *field, uint64_t word)
{
	buffer_add_string(out, " ");
	if (field->flags & REVFS_VALUE_SIGNED)
		buffer_add_signed(out, word);
	else
		buffer_add_unsigned(out, word);
}

/* The names that apply to an enum or a flag set, and then as a number whatever has no name. */
static void add_text_names(struct buffer *out, const struct field *field, uint64_t word)
{
	size_t start = out->len;

	for (uint32_t i = 0; i < field->nr_labels; i++) {
		if (has_name(field, i) && name_applies(field, i, word)) {
			buffer_add_string(out, " ");
			escape_text(out, field->names[i], strlen(field->names[i]));
		}
	}
	if (field->type == REVFS_VALUE_FLAGS && unnamed_flags(field, word))
		buffer_printf(out, " %" PRIu64, unnamed_flags(field, word));
	else if (out->len == start)
		add_text_word(out, field, word);
}

static void add_text_value(struct buffer *out, const struct reading *is)
{
	const uint64_t *words = sample_words(is->sample, is->value);
	unsigned int status = sample_status(is->sample, is->value);
	const struct field *field = is->value->field;
	const char *text;
	size_t len;

	buffer_add_string(out, status || field->type == REVFS_VALUE_TEXT ? ": " : ":");
	if (status) {
		add_error_note(out, status);
	} else if (field->type == REVFS_VALUE_TEXT) {
		text = sample_text(is->sample, is->value, &len);
		escape_value(out, text, len);
	} else if (field->type == REVFS_VALUE_NUMBERS) {
		for (uint32_t i = 0; i < field->nr_words; i++)
			add_text_word(out, field, words[i]);
	} else if (field->type == REVFS_VALUE_HISTOGRAM) {
		for (uint32_t i = 0; i < field->nr_words; i++)
			buffer_printf(out, " %s:%" PRIu64, bucket_name(field, i), words[i]);
	} else {
		add_text_names(out, field, *words);
	}
}

static void add_text_rates(struct buffer *out, const struct field *field,
			   const struct movement *moved)
{
	if (moved->reset) {
		buffer_add_string(out, " (reset)");
		return;
	}
	for (uint32_t i = 0; i < moved->count; i++) {
		buffer_add_string(out, i ? " +" : " (+");
		buffer_add_unsigned(out, rise(field, moved->from[i], moved->to[i]));
	}
	for (uint32_t i = 0; i < moved->count; i++)
		buffer_printf(out, "%s %.2f/s", i ? "" : ",",
			      rise(field, moved->from[i], moved->to[i]) / moved->seconds);
	buffer_add_string(out, ")");
}

static void add_json_rates(const struct field *field, const struct movement *moved)
{
	const char *key;

	if (moved->reset) {
		json_bool("reset", true);
		return;
	}
	key = begin_numbers("delta", moved->count);
	for (uint32_t i = 0; i < moved->count; i++)
		json_unsigned(key, rise(field, moved->from[i], moved->to[i]));
	end_numbers(moved->count);
	key = begin_numbers("rate", moved->count);
	for (uint32_t i = 0; i < moved->count; i++)
		json_real(key, rise(field, moved->from[i], moved->to[i]) / moved->seconds);
	end_numbers(moved->count);
}

void change_set_time(struct change_printer *printer)
{
	long long ns = clock_ns(CLOCK_REALTIME);
	time_t seconds = ns / NS_PER_SECOND;
	struct tm local = { };

	localtime_r(&seconds, &local);
	printer->time_ns = ns;
	snprintf(printer->time, sizeof(printer->time), "%02d:%02d:%02d.%03lld ",
		 local.tm_hour, local.tm_min, local.tm_sec, ns / NS_PER_MS % 1000);
}

void change_print(struct change_printer *printer, const struct reading *was,
		  const struct reading *is)
{
	const char *event = !was ? "added" : !is ? "removed" : "changed";
	const struct value *value = is ? is->value : was->value;
	struct buffer *out = &printer->out, *path = &printer->path;
	struct movement moved = { };

	path->len = 0;
	buffer_add_string(path, item_path(value->item));
	if (path->len && *value->field->name)
		buffer_add_string(path, "/");
	buffer_add_string(path, value->field->name);
	if (was && is)
		measure(&moved, was, is);
	if (printer->json) {
		json_begin_line(out);
		json_signed("time_ns", printer->time_ns);
		json_text("event", event);
		json_bytes("path", path->data, path->len);
		if (is)
			json_value(is);
		if (moved.count)
			add_json_rates(value->field, &moved);
		json_end_line();
	} else {
		buffer_add_string(out, printer->time);
		buffer_add_string(out, event);
		buffer_add_string(out, " ");
		escape_path(out, path->data, path->len);
		if (is)
			add_text_value(out, is);
		if (moved.count)
			add_text_rates(out, value->field, &moved);
		buffer_add_string(out, "\n");
	}
}
