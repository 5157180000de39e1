// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>

#include "lib/digits.h"
#include "lib/escape.h"
#include "series.h"

/* The lines of one value, while they are being written. */
struct series {
	struct buffer *out;
	const struct metric_name *name;
	const struct field *field;
	const struct object *object;
	struct buffer element;		/* the name of the label that tells the lines apart */
};

static inline void begin_label(struct buffer *out, const char *name)
{
	buffer_add_string(out, ",");
	buffer_add_string(out, name);
	buffer_add_string(out, "=\"");
}

void add_label(struct buffer *out, const char *name, const char *value, size_t len)
{
	begin_label(out, name);
	escape_metric_text(out, value, len, true);
	buffer_add_string(out, "\"");
}

void add_labels(struct buffer *out, const struct label_set *set, const struct object *object,
		struct buffer *scratch)
{
	for_each_label(label, set) {
		size_t len;
		const char *value = label_value(label, object, scratch, &len);

		if (!value)
			continue;
		begin_label(out, label->name);
		if (label->field->type == REVFS_VALUE_NUMBERS)
			buffer_add(out, value, len);
		else
			escape_metric_text(out, value, len, true);
		buffer_add_string(out, "\"");
	}
}

/* Add a line's metric name and its object's labels. */
static void begin_line(const struct series *series, const char *suffix)
{
	buffer_add(series->out, series->name->text.data, series->name->text.len);
	buffer_add_string(series->out, suffix);
	buffer_add(series->out, series->object->label_text,
		   series->object->label_text_len - strlen(LABELS_END));
}

static void end_with_count(const struct series *series, uint64_t count)
{
	buffer_add_string(series->out, LABELS_END);
	buffer_add_unsigned(series->out, count);
	buffer_add_string(series->out, "\n");
}

static void add_in_base_unit(const struct series *series, struct decimal *number)
{
	decimal_fraction(number, series->field->multiplier, series->field->divisor);
	decimal_scale(number, series->name->scale);
	decimal_print(series->out, number);
}

static void end_with_quantity(const struct series *series, struct decimal *number)
{
	buffer_add_string(series->out, LABELS_END);
	add_in_base_unit(series, number);
	buffer_add_string(series->out, "\n");
}

static bool is_array(const struct field *field)
{
	return field->nr_words > 1 || field->names;
}

static void add_element(const struct series *series, uint32_t i)
{
	const char **names = series->field->names;

	if (names) {
		add_label(series->out, series->element.data, names[i], strlen(names[i]));
		return;
	}
	begin_label(series->out, series->element.data);
	buffer_add_unsigned(series->out, i);
	buffer_add_string(series->out, "\"");
}

static void add_numbers(struct series *series, const struct field *field, const uint64_t *words)
{
	struct decimal number;

	if (is_array(field))
		element_label(&series->element, series->object, field,
			      field->names ? field->element_label : "index");
	for (uint32_t i = 0; i < field->nr_words; i++) {
		begin_line(series, "");
		if (is_array(field))
			add_element(series, i);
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

static void add_state(const struct series *series, const char *name, bool on)
{
	begin_line(series, "");
	add_label(series->out, series->element.data, name, strlen(name));
	end_with_count(series, on);
}

/* A line for each name, with 1 or 0. Numbers that share a name must share their line too. */
static void add_states(struct series *series, const struct field *field, uint64_t word)
{
	struct unnamed unnamed;

	element_label(&series->element, series->object, field,
		      field->type == REVFS_VALUE_ENUM ? "state" : "flag");
	find_unnamed(&unnamed, field, word);
	for (uint32_t i = 0; i < field->nr_labels; i++) {
		bool on;

		if (!has_name(field, i) || field->namesakes[i].is_repeat)
			continue;
		on = take_unnamed(&unnamed, field->names[i]);
		for (uint32_t same = i; same < field->nr_labels; same = field->namesakes[same].next)
			on |= name_applies(field, same, word);
		add_state(series, field->names[i], on);
	}
	for (int i = 0; i < unnamed.count; i++)
		add_state(series, unnamed.names[i], true);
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

static void add_text(const struct series *series, const struct field *field)
{
	struct value value = { series->object->item, field };
	struct decimal number;
	size_t len;
	const char *text = sample_text(series->object->sample, &value, &len);

	if (!decimal_parse(&number, text, len))
		return;
	begin_line(series, "");
	end_with_quantity(series, &number);
}

static void add_value(struct series *series, const struct field *field)
{
	const uint64_t *words = series->object->words + field->word;

	switch (field->type) {
	case REVFS_VALUE_NUMBERS:
		add_numbers(series, field, words);
		break;
	case REVFS_VALUE_ENUM:
	case REVFS_VALUE_FLAGS:
		add_states(series, field, *words);
		break;
	case REVFS_VALUE_HISTOGRAM:
		add_histogram(series, field, words);
		break;
	case REVFS_VALUE_TEXT:
		add_text(series, field);
		break;
	}
}

static void add_info(struct series *series)
{
	const struct object *object = series->object;

	if (!labels_are_known(object->info, object))
		return;
	begin_line(series, "");
	add_labels(series->out, object->info, object, &series->element);
	end_with_count(series, 1);
}

/*
 * Most series are one whole number in its base unit, and this loop is all that they cost. A copy
 * of constant length is a few moves with no call, so it copies whole blocks where they suffice.
 */
static inline __attribute__((always_inline))
char *put_numbers(char *to, const struct buffer *name, const struct member *member, bool is_usual)
{
	const bool is_signed = member->field->flags & REVFS_VALUE_SIGNED;
	const size_t index = member->field->index, word = member->field->word;
	const size_t name_len = name->len;
	char name_block[NAME_BLOCK];

	memcpy(name_block, name->data, NAME_BLOCK);
	for (const struct object *object = member->use->objects; object; object = object->next) {
		const char *labels = object->label_text;
		size_t len = object->label_text_len;
		uint64_t number;

		if (!len || object->status[index])
			continue;
		number = object->words[word];
		if (is_usual)
			memcpy(to, name_block, NAME_BLOCK);
		else
			memcpy(to, name->data, name_len);
		to += name_len;
		if (len <= LABELS_BLOCK)
			memcpy(to, labels, LABELS_BLOCK);
		else
			memcpy(to, labels, len);
		to += len;
		if (!is_usual && is_signed && (int64_t)number < 0) {
			*to++ = '-';
			number = -number;
		}
		to = put_digits(to, number);
		*to++ = '\n';
	}
	return to;
}

/* The usual number is unsigned, and its name fits in a block. */
static __attribute__((noinline)) char *put_usual_numbers(char *to, const struct buffer *name,
							 const struct member *member)
{
	return put_numbers(to, name, member, true);
}

static void add_plain_numbers(struct buffer *out, const struct metric_name *name,
			      const struct member *member)
{
	size_t room = member->use->nr_objects * (name->text.len + strlen("-\n") + MAX_DIGITS) +
		      member->use->label_texts_len + NAME_BLOCK + LABELS_BLOCK;
	char *to = buffer_reserve(out, room);

	if (name->text.len <= NAME_BLOCK && !(member->field->flags & REVFS_VALUE_SIGNED))
		to = put_usual_numbers(to, &name->text, member);
	else
		to = put_numbers(to, &name->text, member, false);
	out->len = to - out->data;
}

static bool is_plain_number(const struct metric_name *name, const struct field *field)
{
	return field && field->type == REVFS_VALUE_NUMBERS && !is_array(field) &&
	       field->multiplier == field->divisor && name->scale.factor == 1 &&
	       !name->scale.exponent;
}

void add_series(struct buffer *out, const struct metric_name *name, const struct member *member)
{
	const struct field *field = member->field;
	struct series series = { .out = out, .name = name, .field = field };

	if (is_plain_number(name, field)) {
		add_plain_numbers(out, name, member);
		return;
	}
	for (const struct object *object = member->use->objects; object; object = object->next) {
		series.object = object;
		if (!object->shown)
			continue;
		if (!field)
			add_info(&series);
		else if (!object->status[field->index])
			add_value(&series, field);
	}
	free(series.element.data);
}
