// SPDX-License-Identifier: GPL-2.0
/* revfsctl watch: finding what differs between two samples. */
#include "lib/output.h"
#include "lib/revfsctl.h"
#include "change.h"
#include "follow.h"
#include "hash.h"

/* A hash table of a set's values, with linear probing. It is never more than half full. */
struct value_table {
	const struct value **slots;
	size_t size;
};

/* The inode number tells a new object from an old one of the same name, whose counts it lacks. */
static bool is_same_value(const struct value *a, const struct value *b)
{
	return a->item->ino == b->item->ino && !strcmp(item_path(a), item_path(b)) &&
	       !strcmp(a->field->name, b->field->name) && a->field->type == b->field->type &&
	       a->field->nr_words == b->field->nr_words;
}

/* The slot that holds the same value as @value, or else the empty one where it belongs. */
static const struct value **find_slot(const struct value_table *table, const struct value *value)
{
	uint32_t hash = hash_string(hash_string(HASH_START, item_path(value)), value->field->name);
	size_t i = hash % table->size;

	while (table->slots[i] && !is_same_value(table->slots[i], value))
		i = (i + 1) % table->size;
	return &table->slots[i];
}

static bool is_present(const struct sample *sample, const struct value *value)
{
	return value && sample_status(sample, value) != REVFS_STATUS_GONE;
}

/* For each value of @now, the same value in @before, or NULL. The caller frees the array. */
static const struct value **match_values(const struct set *now, const struct set *before)
{
	const struct value **matches = allocate(now->nr_values, sizeof(*matches));
	struct value_table table = { .size = 2 * before->nr_values + 1 };

	table.slots = allocate(table.size, sizeof(*table.slots));
	for (size_t i = 0; i < before->nr_values; i++)
		*find_slot(&table, &before->values[i]) = &before->values[i];
	for (size_t i = 0; i < now->nr_values; i++)
		matches[i] = *find_slot(&table, &now->values[i]);
	free(table.slots);
	return matches;
}

static bool differs(const struct reading *was, const struct reading *is)
{
	const struct field *field = is->value->field;
	const char *old_text, *new_text;
	size_t old_len, new_len;

	if (sample_status(was->sample, was->value) != sample_status(is->sample, is->value))
		return true;
	if (field->type != REVFS_VALUE_TEXT)
		return memcmp(sample_words(was->sample, was->value),
			      sample_words(is->sample, is->value),
			      field->nr_words * sizeof(uint64_t));
	old_text = sample_text(was->sample, was->value, &old_len);
	new_text = sample_text(is->sample, is->value, &new_len);
	return old_len != new_len || memcmp(old_text, new_text, new_len);
}

/* @matches is from match_values(), or NULL if both samples are of one set. */
static const struct value *earlier(const struct sample *now, const struct value **matches, size_t i)
{
	return matches ? matches[i] : &now->set->values[i];
}

static void print_removed(struct change_printer *printer, const struct sample *now,
			  const struct sample *before, const struct value **matches)
{
	bool *remains = allocate(before->set->nr_values, sizeof(*remains));

	for (size_t i = 0; i < now->set->nr_values; i++) {
		const struct value *old = earlier(now, matches, i);

		if (old && is_present(now, &now->set->values[i]))
			remains[old - before->set->values] = true;
	}
	for (size_t i = 0; i < before->set->nr_values; i++) {
		struct reading was = { before, &before->set->values[i] };

		if (!remains[i] && is_present(before, was.value))
			change_print(printer, &was, NULL);
	}
	free(remains);
}

static void print_added_and_changed(struct change_printer *printer, const struct sample *now,
				    const struct sample *before, const struct value **matches)
{
	for (size_t i = 0; i < now->set->nr_values; i++) {
		struct reading was = { before, earlier(now, matches, i) };
		struct reading is = { now, &now->set->values[i] };

		if (!is_present(now, is.value))
			continue;
		if (!is_present(before, was.value))
			change_print(printer, NULL, &is);
		else if (differs(&was, &is))
			change_print(printer, &was, &is);
	}
}

static int print_changes(const struct sample *now, const struct sample *before, void *arg)
{
	struct change_printer *printer = arg;
	const struct value **matches;

	if (!before)
		return 0;
	matches = now->set == before->set ? NULL : match_values(now->set, before->set);
	change_set_time(printer);
	/* Removals come first, so that the last line about a reused path is the true one. */
	print_removed(printer, now, before, matches);
	print_added_and_changed(printer, now, before, matches);
	free(matches);
	return output_print(&printer->out);
}

int cmd_watch(char **operands, const struct options *options)
{
	struct change_printer printer = { .json = options->json };
	int status = follow(operands[0], 0, options->interval_ms, options->count, print_changes,
			    &printer);

	free(printer.out.data);
	free(printer.path.data);
	return status;
}
