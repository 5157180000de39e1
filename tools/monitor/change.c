// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "lib/clock.h"
#include "lib/escape.h"
#include "record/print.h"
#include "change.h"
#include "decimal.h"

/* Add whichever of two strings suits the format. */
static void add(struct change_printer *printer, const char *text, const char *json)
{
	buffer_add_string(&printer->out, printer->json ? json : text);
}

static void add_word(struct change_printer *printer, const struct field *field, uint64_t word)
{
	if (field->flags & REVFS_VALUE_SIGNED)
		buffer_add_number(&printer->out, word);
	else
		buffer_add_unsigned(&printer->out, word);
}

/* What comes before element @i of @count. In JSON, a single number is not an array. */
static void begin_element(struct change_printer *printer, uint32_t i, uint32_t count)
{
	if (count > 1)
		add(printer, i ? " " : "", i ? "," : "[");
}

static void end_elements(struct change_printer *printer, uint32_t count)
{
	if (count > 1)
		add(printer, "", "]");
}

static void add_numbers(struct change_printer *printer, const struct field *field,
			const uint64_t *words)
{
	for (uint32_t i = 0; i < field->nr_words; i++) {
		begin_element(printer, i, field->nr_words);
		add_word(printer, field, words[i]);
	}
	end_elements(printer, field->nr_words);
}

/* Text has the names that apply, and as a number what has no name. JSON has names and number. */
static void add_names(struct change_printer *printer, const struct field *field, uint64_t word)
{
	struct buffer *out = &printer->out;
	bool any = false;

	if (printer->json)
		add_word(printer, field, word);
	add(printer, "", ",\"names\":[");
	for (uint32_t i = 0; i < field->nr_labels; i++) {
		const char *name = field->names[i];

		if (!*name || !name_applies(field, i, word))
			continue;
		if (any)
			add(printer, " ", ",");
		if (printer->json)
			escape_json_string(out, name);
		else
			escape_text(out, name, strlen(name));
		any = true;
	}
	add(printer, "", "]");
	if (printer->json)
		return;
	if (field->type == REVFS_VALUE_FLAGS && unnamed_flags(field, word)) {
		buffer_add_string(out, any ? " " : "");
		buffer_add_unsigned(out, unnamed_flags(field, word));
	} else if (!any) {
		add_word(printer, field, word);
	}
}

static void add_histogram(struct change_printer *printer, const struct field *field,
			  const uint64_t *words)
{
	add(printer, "", "{");
	for (uint32_t i = 0; i < field->nr_words; i++) {
		add(printer, i ? " " : "", i ? ",\"" : "\"");
		if (i < field->nr_labels)
			buffer_add_unsigned(&printer->out, field->bounds[i]);
		else
			buffer_add_string(&printer->out, i == field->nr_labels ? "inf" : "sum");
		add(printer, ":", "\":");
		buffer_add_unsigned(&printer->out, words[i]);
	}
	add(printer, "", "}");
}

static void add_text(struct change_printer *printer, const struct reading *is)
{
	size_t len;
	const char *text = sample_text(is->sample, is->value, &len);

	if (printer->json)
		escape_json_member(&printer->out, "value", text, len);
	else
		print_text_value(&printer->out, text, len);
}

static void add_error(struct change_printer *printer, unsigned int error)
{
	add(printer, "", "\"errno\":");
	if (printer->json)
		buffer_add_unsigned(&printer->out, error);
	else
		print_error_note(&printer->out, error);
}

static void add_value(struct change_printer *printer, const struct reading *is)
{
	const uint64_t *words = sample_words(is->sample, is->value);
	unsigned int status = sample_status(is->sample, is->value);
	const struct field *field = is->value->field;

	add(printer, ": ", ",");
	if (status) {
		add_error(printer, status);
	} else if (field->type == REVFS_VALUE_TEXT) {
		add_text(printer, is);
	} else {
		add(printer, "", "\"value\":");
		if (field->type == REVFS_VALUE_NUMBERS)
			add_numbers(printer, field, words);
		else if (field->type == REVFS_VALUE_HISTOGRAM)
			add_histogram(printer, field, words);
		else
			add_names(printer, field, *words);
	}
}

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

static void add_rates(struct change_printer *printer, const struct reading *was,
		      const struct reading *is)
{
	double seconds = (is->sample->monotonic_ns - was->sample->monotonic_ns) / 1e9;
	const struct field *field = is->value->field;
	uint32_t count = field->type == REVFS_VALUE_TEXT ? 1 : field->nr_words;
	uint64_t parsed[2];
	const uint64_t *from = counter_words(was, &parsed[0]), *to = counter_words(is, &parsed[1]);
	char rate[64];

	if (!from || !to)
		return;
	for (uint32_t i = 0; i < count; i++) {
		if (was_reset(field, from[i], to[i])) {
			add(printer, " (reset)", ",\"reset\":true");
			return;
		}
	}
	add(printer, " (", ",\"delta\":");
	for (uint32_t i = 0; i < count; i++) {
		begin_element(printer, i, count);
		add(printer, "+", "");
		buffer_add_unsigned(&printer->out, rise(field, from[i], to[i]));
	}
	end_elements(printer, count);
	add(printer, ", ", ",\"rate\":");
	for (uint32_t i = 0; i < count; i++) {
		begin_element(printer, i, count);
		snprintf(rate, sizeof(rate), printer->json ? "%.9g" : "%.2f/s",
			 rise(field, from[i], to[i]) / seconds);
		buffer_add_string(&printer->out, rate);
	}
	end_elements(printer, count);
	add(printer, ")", "");
}

static void add_path(struct change_printer *printer, const struct value *value)
{
	struct buffer *path = &printer->path;

	path->len = 0;
	buffer_add_string(path, item_path(value));
	if (path->len && *value->field->name)
		buffer_add_string(path, "/");
	buffer_add_string(path, value->field->name);
	if (printer->json)
		escape_json_member(&printer->out, "path", path->data, path->len);
	else
		escape_path(&printer->out, path->data, path->len);
}

void change_set_time(struct change_printer *printer)
{
	long long ns = clock_ns(CLOCK_REALTIME);
	time_t seconds = ns / NS_PER_SECOND;
	struct tm local = { };

	localtime_r(&seconds, &local);
	if (printer->json)
		snprintf(printer->time, sizeof(printer->time), "{\"time_ns\":%lld", ns);
	else
		snprintf(printer->time, sizeof(printer->time), "%02d:%02d:%02d.%03lld",
			 local.tm_hour, local.tm_min, local.tm_sec, ns / NS_PER_MS % 1000);
}

void change_print(struct change_printer *printer, const struct reading *was,
		  const struct reading *is)
{
	buffer_add_string(&printer->out, printer->time);
	add(printer, " ", ",\"event\":\"");
	buffer_add_string(&printer->out, !was ? "added" : !is ? "removed" : "changed");
	add(printer, " ", "\",");
	add_path(printer, (is ?: was)->value);
	if (is)
		add_value(printer, is);
	if (was && is)
		add_rates(printer, was, is);
	add(printer, "\n", "}\n");
}
