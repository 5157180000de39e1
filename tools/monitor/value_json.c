// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>

#include "lib/json.h"
#include "value_json.h"

const char *bucket_name(const struct field *field, uint32_t i)
{
	static char bound[sizeof("18446744073709551615")];

	if (i >= field->nr_labels)
		return i == field->nr_labels ? "inf" : "sum";
	sprintf(bound, "%" PRIu64, field->bounds[i]);
	return bound;
}

const char *begin_numbers(const char *key, uint32_t count)
{
	if (count == 1)
		return key;
	json_begin_array(key);
	return NULL;
}

void end_numbers(uint32_t count)
{
	if (count != 1)
		json_end_array();
}

static void add_json_words(const struct field *field, const uint64_t *words)
{
	const char *key = begin_numbers("value", field->nr_words);

	for (uint32_t i = 0; i < field->nr_words; i++) {
		if (field->flags & REVFS_VALUE_SIGNED)
			json_signed(key, words[i]);
		else
			json_unsigned(key, words[i]);
	}
	end_numbers(field->nr_words);
}

void json_value(const struct reading *is)
{
	const uint64_t *words = sample_words(is->sample, is->value);
	unsigned int status = sample_status(is->sample, is->value);
	const struct field *field = is->value->field;
	const char *text;
	size_t len;

	if (status) {
		json_unsigned("errno", status);
	} else if (field->type == REVFS_VALUE_TEXT) {
		text = sample_text(is->sample, is->value, &len);
		json_bytes("value", text, len);
	} else if (field->type == REVFS_VALUE_NUMBERS) {
		add_json_words(field, words);
	} else if (field->type == REVFS_VALUE_HISTOGRAM) {
		json_begin_object("value");
		for (uint32_t i = 0; i < field->nr_words; i++)
			json_unsigned(bucket_name(field, i), words[i]);
		json_end_object();
	} else {
		add_json_words(field, words);
		json_begin_array("names");
		for (uint32_t i = 0; i < field->nr_labels; i++) {
			if (has_name(field, i) && name_applies(field, i, *words))
				json_text(NULL, field->names[i]);
		}
		json_end_array();
	}
}
