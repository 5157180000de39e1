// SPDX-License-Identifier: GPL-2.0
/*
 * An entry in which a hook or a lock could hang is a job of its own, so that it costs no other
 * entry its series. All the other entries of a tree are one job.
 */
#include <errno.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "lib/clock.h"
#include "lib/output.h"
#include "labels.h"
#include "scrape.h"

/* Prometheus waits 10 seconds by default, and a request may have to wait for two samples. */
#define DEFAULT_TIMEOUT_MS	3000

/* Enough for most text values. */
#define TEXT_ROOM		256

static void add_run(struct job *job, const struct history *history, const struct span *span)
{
	const struct set *set = job->tree->set;
	const struct revfs_schema_item *first = set->items[span->first];
	bool is_last = span->end == set->schema->nr_items;
	size_t values = is_last ? set->schema->nr_values : set->items[span->end]->first_value;
	size_t words = is_last ? set->schema->nr_words : set->items[span->end]->first_word;
	struct run run = {
		.first = span->first,
		.count = span->end - span->first,
		.sample = { .first_value = first->first_value, .first_word = first->first_word },
		.last_ino = set->items[span->end - 1]->ino,
		/* The header, the padding, the statuses and the words. */
		.usual_size = sizeof(struct revfs_sample) + sizeof(uint64_t) +
			      (values - first->first_value) * sizeof(uint16_t) +
			      (words - first->first_word) * sizeof(uint64_t),
	};

	for (uint32_t i = span->first; i < span->end; i++)
		run.usual_size += job->tree->objects[i].class->nr_texts * TEXT_ROOM;
	buffer_reserve(&run.sample.bytes, history_size(history, &run));
	buffer_add(&job->runs, &run, sizeof(run));
}

static struct job *new_job(struct scrape *scrape, struct tree *tree, const struct buffer *spans)
{
	struct job *job = allocate(1, sizeof(*job));

	job->tree = tree;
	job->fd = tree->set->fd;
	buffer_for_each(const struct span, span, spans)
		add_run(job, &scrape->history, span);
	buffer_add(&scrape->jobs, &job, sizeof(job));
	return job;
}

static bool is_stuck(const struct scrape *scrape, const struct tree *tree,
		     const struct top_entry *entry)
{
	for (uint32_t i = entry->first; i < entry->end; i++) {
		if (history_is_stuck(&scrape->history, tree->objects[i].item->ino))
			return true;
	}
	return false;
}

static void add_waiting_jobs(struct scrape *scrape, struct tree *tree)
{
	struct buffer spans = { };

	for_each_entry(entry, tree) {
		if (!entry->may_wait || is_stuck(scrape, tree, entry))
			continue;
		spans.len = 0;
		add_spans(&spans, tree, entry);
		new_job(scrape, tree, &spans);
	}
	free(spans.data);
}

static void do_jobs(struct scrape *scrape)
{
	size_t nr_quick;

	history_review(&scrape->history);
	for_each_tree(tree, scrape) {
		if (tree->set)
			job_do(new_job(scrape, tree, &tree->quick));
	}
	nr_quick = scrape->jobs.len / sizeof(struct job *);
	for_each_tree(tree, scrape) {
		if (tree->may_wait)
			add_waiting_jobs(scrape, tree);
	}
	jobs_do((struct job **)scrape->jobs.data + nr_quick,
		scrape->jobs.len / sizeof(struct job *) - nr_quick,
		scrape->options->timeout_ms ?: DEFAULT_TIMEOUT_MS);
}

static void take_results(const struct job *job)
{
	for_each_run(run, job) {
		struct object *object = &job->tree->objects[run->first], *end = object + run->count;
		const struct sample *sample = &run->sample;
		uint16_t *statuses = item_statuses(sample, object->item);
		const uint64_t *words = item_words(sample, object->item);
		uint32_t first_value = sample->first_value, first_word = sample->first_word;

		for (; object < end; object++) {
			object->shown = true;
			object->sample = sample;
			object->status = statuses + (object->item->first_value - first_value);
			object->words = words + (object->item->first_word - first_word);
		}
		if (!sample_header(sample)->nr_failed)
			job->tree->nr_whole += run->count;
	}
}

static enum health health_of(const struct tree *tree, const struct object *object)
{
	enum health health = ENTRY_GONE;

	if (!object->status)
		return object->excluded ? ENTRY_GONE : ENTRY_DOWN;
	if (!sample_header(object->sample)->nr_failed && !tree->excluded.len)
		return ENTRY_UP;
	for (uint32_t i = 0; i < object->class->nr_fields; i++) {
		const struct field *field = &object->class->fields[i];
		unsigned int status = object->status[field->index];

		if (status == REVFS_STATUS_GONE || status == STATUS_EXCLUDED)
			continue;
		if (status && !is_left_out(field, status))
			return ENTRY_DOWN;
		health = ENTRY_UP;
	}
	return health;
}

/* Without one of its labels a series would be another series, so its object gives none. */
static void judge_entry(struct tree *tree, struct top_entry *entry)
{
	entry->health = ENTRY_GONE;
	for (uint32_t i = entry->first; i < entry->end; i++) {
		struct object *object = &tree->objects[i], *labeller = object->labeller;
		enum health health = health_of(tree, object);

		object->shown = health != ENTRY_GONE && object->status;
		if (object->shown && labeller && !labels_are_known(labeller->labels, labeller)) {
			object->shown = false;
			health = ENTRY_DOWN;
		}
		entry->health = MAX(entry->health, health);
	}
}

static void judge_tree(struct tree *tree)
{
	if (tree->nr_whole == tree->nr_sampled && !tree->excluded.len) {
		for_each_entry(entry, tree)
			entry->health = ENTRY_UP;
		return;
	}
	buffer_for_each(struct excluded_field, field, &tree->excluded) {
		if (field->object->status)
			field->object->status[field->index] = STATUS_EXCLUDED;
	}
	for_each_entry(entry, tree)
		judge_entry(tree, entry);
}

static void take_sample(struct scrape *scrape)
{
	long long start_ns = clock_ns(CLOCK_MONOTONIC);

	scrape->time_ns = clock_ns(CLOCK_REALTIME);
	for_each_tree(tree, scrape) {
		if (tree_renew(tree, scrape->options))
			scrape->text.is_current = false;
		tree->nr_whole = 0;
		for_each_object(object, tree)
			object->status = NULL;
	}
	do_jobs(scrape);
	buffer_for_each(struct job *, job, &scrape->jobs) {
		if ((*job)->state == JOB_DONE)
			take_results(*job);
	}
	for_each_tree(tree, scrape) {
		if (tree->set)
			judge_tree(tree);
	}
	scrape->duration_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
}

void scrape_print(struct scrape *scrape, struct buffer *out)
{
	take_sample(scrape);
	if (scrape->options->json)
		print_snapshot(scrape, out);
	else
		print_text(scrape, out);
	buffer_for_each(struct job *, job, &scrape->jobs)
		history_take(&scrape->history, *job, (*job)->tree->set);
	scrape->jobs.len = 0;
}

void scrape_let_go(struct scrape *scrape)
{
	struct stat dir;

	for_each_tree(tree, scrape) {
		if (tree->set && (stat(tree->dir, &dir) || dir.st_dev != tree->set->dev)) {
			tree_forget(tree);
			scrape->text.is_current = false;
		}
	}
}

static int add_tree(struct scrape *scrape, const char *dir)
{
	struct tree *tree;

	for_each_tree(other, scrape) {
		if (!strcmp(other->dir, dir))
			return report(dir, NULL, "given twice");
	}
	tree = &scrape->trees[scrape->nr_trees++];
	tree->dir = dir;
	tree_renew(tree, scrape->options);
	errno = tree->error;
	if (set_is_gone(tree->error))
		return report_set_error(dir);
	return tree->error ? -1 : 0;
}

int scrape_init(struct scrape *scrape, char **dirs, const struct options *options)
{
	size_t count = 0;
	int err = 0;

	while (dirs[count])
		count++;
	*scrape = (struct scrape){
		.options = options,
		.trees = allocate(count, sizeof(*scrape->trees)),
	};
	for (size_t i = 0; i < count && !err; i++)
		err = add_tree(scrape, dirs[i]);
	return err;
}

void scrape_free(struct scrape *scrape)
{
	text_cache_free(&scrape->text);
	history_free(&scrape->history);
	for_each_tree(tree, scrape) {
		tree_forget(tree);
		free(tree->entries.data);
		free(tree->excluded.data);
		free(tree->quick.data);
	}
	free(scrape->trees);
	free(scrape->jobs.data);
}
