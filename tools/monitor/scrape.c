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

/*
 * An item of a job that was still running at its deadline. No other job may have that item
 * until the first ends. Going by inode numbers, and not by the entry's name, finds a device
 * that has been renamed, and passes over one that has replaced it.
 */
struct stuck_item {
	uint64_t ino;
	struct job *job;
	bool owns_job;			/* true for one item of each job */
};

static int compare_stuck(const void *left, const void *right)
{
	const struct stuck_item *a = left, *b = right;

	return (a->ino > b->ino) - (a->ino < b->ino);
}

/* Forget the stuck jobs that have ended by now, and sort the others' items. */
static void review_stuck(struct tree *tree)
{
	struct buffer kept = { }, ended = { };

	buffer_for_each(struct stuck_item, item, &tree->stuck) {
		/* A job may end during this loop. Its state must count for all its items alike. */
		if (item->owns_job && item->job->state != JOB_RUNNING) {
			item->job->state = JOB_NEW;
			buffer_add(&ended, &item->job, sizeof(item->job));
		}
	}
	buffer_for_each(struct stuck_item, item, &tree->stuck) {
		if (item->job->state != JOB_NEW)
			buffer_add(&kept, item, sizeof(*item));
	}
	buffer_for_each(struct job *, job, &ended)
		job_free(*job);
	free(ended.data);
	free(tree->stuck.data);
	tree->stuck = kept;
	if (kept.len)
		qsort(kept.data, kept.len / sizeof(struct stuck_item), sizeof(struct stuck_item),
		      compare_stuck);
}

static bool is_stuck(const struct tree *tree, const struct top_entry *entry)
{
	for (uint32_t i = entry->first; tree->stuck.len && i < entry->end; i++) {
		struct stuck_item key = { .ino = tree->objects[i].item->ino };

		if (bsearch(&key, tree->stuck.data, tree->stuck.len / sizeof(key), sizeof(key),
			    compare_stuck))
			return true;
	}
	return false;
}

static void give_up_on(struct tree *tree, struct top_entry *entry)
{
	for (uint32_t i = entry->first; i < entry->end; i++) {
		struct stuck_item item = {
			tree->objects[i].item->ino, entry->job, i == entry->first
		};

		buffer_add(&tree->stuck, &item, sizeof(item));
	}
	entry->job = NULL;
}

static struct job *new_job(const struct tree *tree)
{
	struct job *job = allocate(1, sizeof(*job));

	job->fd = tree->set->fd;
	return job;
}

static void add_to_job(struct job *job, const struct tree *tree, const struct top_entry *entry)
{
	struct run *run = buffer_last(&job->runs, sizeof(*run));

	for (uint32_t i = entry->first; i < entry->end; i++) {
		if (tree->objects[i].excluded)
			continue;
		if (!run || run->first + run->count != i) {
			buffer_add(&job->runs, &(struct run){ .first = i }, sizeof(*run));
			run = buffer_last(&job->runs, sizeof(*run));
		}
		run->count++;
	}
}

/* Give each run a buffer. */
static void prepare_job(struct job *job, const struct tree *tree)
{
	const struct set *set = tree->set;

	for_each_run(run, job) {
		uint32_t end = run->first + run->count;
		bool is_last = end == set->schema->nr_items;
		size_t values = is_last ? set->schema->nr_values : set->items[end]->first_value;
		size_t words = is_last ? set->schema->nr_words : set->items[end]->first_word;
		size_t size = sizeof(struct revfs_sample) + sizeof(uint64_t);

		run->sample.first_value = set->items[run->first]->first_value;
		run->sample.first_word = set->items[run->first]->first_word;
		size += (values - run->sample.first_value) * sizeof(uint16_t);
		size += (words - run->sample.first_word) * sizeof(uint64_t);
		for (uint32_t i = run->first; i < end; i++)
			size += tree->objects[i].text_room;
		buffer_reserve(&run->sample.bytes, size);
	}
}

static void drop_jobs(struct tree *tree)
{
	for_each_entry(entry, tree) {
		if (entry->job)
			job_free(entry->job);
		entry->job = NULL;
	}
	if (tree->quick)
		job_free(tree->quick);
	tree->quick = NULL;
}

/* Sample what cannot wait, and add the jobs for the rest to @jobs. */
static void begin_tree(struct tree *tree, struct buffer *jobs)
{
	review_stuck(tree);
	if (!tree->set)
		return;
	tree->quick = new_job(tree);
	for_each_entry(entry, tree) {
		if (!entry->may_wait) {
			add_to_job(tree->quick, tree, entry);
		} else if (!is_stuck(tree, entry)) {
			entry->job = new_job(tree);
			add_to_job(entry->job, tree, entry);
			prepare_job(entry->job, tree);
			buffer_add(jobs, &entry->job, sizeof(entry->job));
		}
	}
	prepare_job(tree->quick, tree);
	job_do(tree->quick);
}

/* Let the next sample have room for text as long as the object's is now. */
static void note_text(struct object *object)
{
	size_t len = 0;

	for (uint32_t i = 0; i < object->class->nr_fields; i++) {
		if (object->class->fields[i].type == REVFS_VALUE_TEXT)
			len += object->words[object->class->fields[i].word + 1];
	}
	object->text_room = MAX(object->text_room, len + len / 8);
}

static void take_results(struct tree *tree, const struct job *job)
{
	for_each_run(run, job) {
		for (uint32_t i = run->first; i < run->first + run->count; i++) {
			struct object *object = &tree->objects[i];

			object->sample = &run->sample;
			object->status = item_statuses(&run->sample, object->item);
			object->words = item_words(&run->sample, object->item);
			if (object->text_room)
				note_text(object);
		}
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

static void finish_tree(struct tree *tree)
{
	if (!tree->set)
		return;
	for_each_object(object, tree)
		object->status = NULL;
	if (tree->quick->state == JOB_DONE)
		take_results(tree, tree->quick);
	for_each_entry(entry, tree) {
		enum job_state state = entry->job ? entry->job->state : JOB_NEW;

		if (state == JOB_DONE)
			take_results(tree, entry->job);
		else if (state == JOB_RUNNING)
			give_up_on(tree, entry);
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
	struct buffer jobs = { };

	scrape->time_ns = clock_ns(CLOCK_REALTIME);
	for_each_tree(tree, scrape) {
		if (tree_renew(tree, scrape->options))
			scrape->has_families = false;
	}
	for_each_tree(tree, scrape)
		begin_tree(tree, &jobs);
	jobs_do((struct job **)jobs.data, jobs.len / sizeof(struct job *),
		scrape->options->timeout_ms ?: DEFAULT_TIMEOUT_MS);
	free(jobs.data);
	for_each_tree(tree, scrape)
		finish_tree(tree);
	scrape->duration_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
}

void scrape_print(struct scrape *scrape, struct buffer *out)
{
	take_sample(scrape);
	if (scrape->options->json)
		print_snapshot(scrape, out);
	else
		print_text(scrape, out);
	for_each_tree(tree, scrape)
		drop_jobs(tree);
}

void scrape_let_go(struct scrape *scrape)
{
	struct stat dir;

	for_each_tree(tree, scrape) {
		if (tree->set && (stat(tree->dir, &dir) || dir.st_dev != tree->set->dev)) {
			tree_forget(tree);
			scrape->has_families = false;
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

/* A job that is stuck stays its worker's. */
void scrape_free(struct scrape *scrape)
{
	families_free(&scrape->families);
	for_each_tree(tree, scrape) {
		tree_forget(tree);
		free(tree->entries.data);
		free(tree->excluded.data);
		free(tree->stuck.data);
	}
	free(scrape->trees);
	free(scrape->label_texts.data);
}
