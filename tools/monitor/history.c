// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "history.h"

struct fact {
	uint64_t ino;
	union {
		const struct job *job;
		size_t size;
	};
};

static int compare_facts(const void *left, const void *right)
{
	const struct fact *a = left, *b = right;

	return (a->ino > b->ino) - (a->ino < b->ino);
}

static void sort_facts(struct buffer *facts)
{
	if (facts->len)
		qsort(facts->data, facts->len / sizeof(struct fact), sizeof(struct fact),
		      compare_facts);
}

static const struct fact *find_fact(const struct buffer *facts, uint64_t ino)
{
	if (!facts->len)
		return NULL;
	return bsearch(&(struct fact){ .ino = ino }, facts->data, facts->len / sizeof(struct fact),
		       sizeof(struct fact), compare_facts);
}

/* Learn from a job that is not running, and free it. */
static void retire(struct history *history, struct job *job)
{
	for_each_run(run, job) {
		struct fact fact = { .ino = run->last_ino };

		fact.size = job->state == JOB_DONE ? sample_header(&run->sample)->size : 0;
		if (fact.size > run->usual_size)
			buffer_add(&history->next_sizes, &fact, sizeof(fact));
	}
	job_free(job);
}

void history_take(struct history *history, struct job *job, const struct set *set)
{
	if (job->state != JOB_RUNNING) {
		retire(history, job);
		return;
	}
	buffer_add(&history->stuck_jobs, &job, sizeof(job));
	for_each_run(run, job) {
		for (uint32_t i = run->first; i < run->first + run->count; i++) {
			struct fact fact = { .ino = set->items[i]->ino, .job = job };

			buffer_add(&history->stuck_items, &fact, sizeof(fact));
		}
	}
}

static void review_stuck(struct history *history)
{
	struct buffer running = { }, ended = { }, items = { };

	buffer_for_each(struct job *, job, &history->stuck_jobs)
		buffer_add((*job)->state == JOB_RUNNING ? &running : &ended, job, sizeof(*job));
	/* This comes second, so that it keeps no item of a job that is about to be freed. */
	buffer_for_each(struct fact, item, &history->stuck_items) {
		if (item->job->state == JOB_RUNNING)
			buffer_add(&items, item, sizeof(*item));
	}
	buffer_for_each(struct job *, job, &ended)
		retire(history, *job);
	free(ended.data);
	free(history->stuck_jobs.data);
	free(history->stuck_items.data);
	history->stuck_jobs = running;
	history->stuck_items = items;
}

void history_review(struct history *history)
{
	review_stuck(history);
	sort_facts(&history->stuck_items);
	free(history->sizes.data);
	history->sizes = history->next_sizes;
	history->next_sizes = (struct buffer){ };
	sort_facts(&history->sizes);
}

bool history_is_stuck(const struct history *history, uint64_t ino)
{
	return find_fact(&history->stuck_items, ino);
}

size_t history_size(const struct history *history, const struct run *run)
{
	const struct fact *fact = find_fact(&history->sizes, run->last_ino);

	return fact ? MAX(run->usual_size, fact->size + fact->size / 8) : run->usual_size;
}

void history_free(struct history *history)
{
	free(history->stuck_jobs.data);
	free(history->stuck_items.data);
	free(history->sizes.data);
	free(history->next_sizes.data);
}
