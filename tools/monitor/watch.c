// SPDX-License-Identifier: GPL-2.0
/* revfsctl watch: finding what differs between two samples. */
#include <search.h>

#include "lib/output.h"
#include "change.h"
#include "commands.h"
#include "set.h"

/*
 * Two sets have the same value if this finds no difference. The inode number tells a new object
 * from an old one of the same name, whose counters it does not continue.
 */
static int compare_values(const void *left, const void *right)
{
	const struct value *a = left, *b = right;
	int order;

	if (a->item->ino != b->item->ino)
		return a->item->ino < b->item->ino ? -1 : 1;
	if (a->field->type != b->field->type)
		return a->field->type < b->field->type ? -1 : 1;
	if (a->field->nr_words != b->field->nr_words)
		return a->field->nr_words < b->field->nr_words ? -1 : 1;
	order = strcmp(a->field->name, b->field->name);
	if (order)
		return order;
	return strcmp(item_path(a), item_path(b));
}

static void free_nothing(void *value __unused)
{
}

static bool is_present(const struct sample *sample, const struct value *value)
{
	return value && sample_status(sample, value) != REVFS_STATUS_GONE;
}

/* For each value of @now, the same value in @before, or NULL. The caller frees the array. */
static const struct value **match_values(const struct set *now, const struct set *before)
{
	const struct value **matches = allocate(now->nr_values, sizeof(*matches));
	/* Not hsearch(): glibc's may hash only the first bytes of a key, which paths share. */
	void *index = NULL;

	for (size_t i = 0; i < before->nr_values; i++) {
		if (!tsearch(&before->values[i], &index, compare_values))
			out_of_memory();
	}
	for (size_t i = 0; i < now->nr_values; i++) {
		const struct value **found = tfind(&now->values[i], &index, compare_values);

		matches[i] = found ? *found : NULL;
	}
	tdestroy(index, free_nothing);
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

/* Value @i of @now in the earlier set, or NULL. @matches is NULL if the sets are the same. */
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
	int err = follow(operands[0], 0, options->interval_ms, options->count, print_changes,
			 &printer);

	free(printer.out.data);
	free(printer.path.data);
	return err;
}
