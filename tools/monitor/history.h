/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What earlier samples have shown about devices. It goes by inode numbers, which revfs never
 * uses twice. So it outlasts a set, follows a device that is renamed, and does not apply to one
 * that has replaced another.
 */
#ifndef REVFSCTL_HISTORY_H
#define REVFSCTL_HISTORY_H

#include "jobs.h"

struct history {
	struct buffer stuck_jobs;	/* of pointers to the jobs that were late, and still run */
	struct buffer stuck_items;	/* of struct fact: the items of those jobs */
	struct buffer sizes, next_sizes;	/* of struct fact: the samples that were large */
};

/* Call this before each sample. */
void history_review(struct history *history);
/* Whether a job that was late is still at work on this item. */
bool history_is_stuck(const struct history *history, uint64_t ino);
/* The size of buffer to give a run. Each time that one is too small, the hooks run again. */
size_t history_size(const struct history *history, const struct run *run);
/* Take a job of @set whose time is over, and free it now or when it ends. */
void history_take(struct history *history, struct job *job, const struct set *set);
/* A job that still runs is left to its worker. */
void history_free(struct history *history);

#endif /* REVFSCTL_HISTORY_H */
