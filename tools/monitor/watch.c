// SPDX-License-Identifier: GPL-2.0
/* revfsctl watch: finding what differs between two samples. */
#include <errno.h>
#include <search.h>

#include "lib/output.h"
#include "change.h"
#include "commands.h"
#include "repeat.h"
#include "set.h"

/* A sample of the whole directory. Two in a row share @set and @values if nothing came or went. */
struct state {
	struct set *set;		/* NULL while the directory is gone */
	struct value *values;
	size_t nr_values;
	struct sample sample;
};

struct watch {
	const char *top;
	bool started;
	struct state now, before;
	struct change_printer printer;
};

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
	return strcmp(item_path(a->item), item_path(b->item));
}

static bool is_present(const struct sample *sample, const struct value *value)
{
	return value && sample_status(sample, value) != REVFS_STATUS_GONE;
}

/* For each value of @now, the same value in @before, or NULL. The caller frees the array. */
static const struct value **match_values(const struct state *now, const struct state *before)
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
static const struct value *earlier(const struct state *now, const struct value **matches, size_t i)
{
	return matches ? matches[i] : &now->values[i];
}

static void print_removed(struct change_printer *printer, const struct state *now,
			  const struct state *before, const struct value **matches)
{
	bool *remains = allocate(before->nr_values, sizeof(*remains));

	for (size_t i = 0; i < now->nr_values; i++) {
		const struct value *old = earlier(now, matches, i);

		if (old && is_present(&now->sample, &now->values[i]))
			remains[old - before->values] = true;
	}
	for (size_t i = 0; i < before->nr_values; i++) {
		struct reading was = { &before->sample, &before->values[i] };

		if (!remains[i] && is_present(&before->sample, was.value))
			change_print(printer, &was, NULL);
	}
	free(remains);
}

static void print_added_and_changed(struct change_printer *printer, const struct state *now,
				    const struct state *before, const struct value **matches)
{
	for (size_t i = 0; i < now->nr_values; i++) {
		struct reading was = { &before->sample, earlier(now, matches, i) };
		struct reading is = { &now->sample, &now->values[i] };

		if (!is_present(&now->sample, is.value))
			continue;
		if (!is_present(&before->sample, was.value))
			change_print(printer, NULL, &is);
		else if (differs(&was, &is))
			change_print(printer, &was, &is);
	}
}

static int print_changes(struct change_printer *printer, const struct state *now,
			 const struct state *before)
{
	const struct value **matches = now->set == before->set ? NULL : match_values(now, before);

	change_set_time(printer);
	/* Removals come first, so that the last line about a reused path is the true one. */
	print_removed(printer, now, before, matches);
	print_added_and_changed(printer, now, before, matches);
	free(matches);
	return output_print(&printer->out);
}

static void list_values(struct state *state)
{
	const struct set *set = state->set;

	state->values = allocate(set->schema->nr_values, sizeof(*state->values));
	for (uint32_t i = 0; i < set->schema->nr_items; i++) {
		const struct class *class = &set->classes[set->items[i]->class_index];

		for (uint32_t j = 0; j < class->nr_fields; j++)
			state->values[state->nr_values++] =
				(struct value){ set->items[i], &class->fields[j] };
	}
}

/* Fill ->now, which has only its sample's buffer. */
static int take_sample(struct watch *watch)
{
	struct state *now = &watch->now, *before = &watch->before;

	now->set = set_open(watch->top, 0, before->set);
	if (!now->set)
		return watch->started && set_is_gone(errno) ? 0 : report_set_error(watch->top);
	if (now->set == before->set) {
		now->values = before->values;
		now->nr_values = before->nr_values;
	} else {
		report_left_out(watch->top, now->set, before->set);
		list_values(now);
	}
	return set_read(now->set, &now->sample) ? report_set_error(watch->top) : 0;
}

/* Make ->now the earlier state. */
static void move_on(struct watch *watch)
{
	struct state old = watch->before;

	if (old.set != watch->now.set) {
		set_close(old.set);
		free(old.values);
	}
	watch->before = watch->now;
	watch->now = (struct state){ .sample = old.sample };
}

static int watch_step(void *arg)
{
	struct watch *watch = arg;
	int err = take_sample(watch);

	if (!err && watch->started)
		err = print_changes(&watch->printer, &watch->now, &watch->before);
	watch->started = true;
	move_on(watch);
	return err;
}

int cmd_watch(char **operands, const struct options *options)
{
	struct watch watch = { .top = operands[0], .printer.json = options->json };
	int err = repeat(options->interval_ms, options->count, watch_step, &watch);

	move_on(&watch);
	free(watch.now.sample.bytes.data);
	free(watch.before.sample.bytes.data);
	free(watch.printer.out.data);
	free(watch.printer.path.data);
	return err;
}
