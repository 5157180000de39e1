/* SPDX-License-Identifier: GPL-2.0 */
/* Sampling runs of a set's items, side by side and under a deadline. */
#ifndef REVFSCTL_JOBS_H
#define REVFSCTL_JOBS_H

#include <stdatomic.h>

#include "set.h"

/* Items that follow each other in a set. */
struct run {
	uint32_t first, count;
	struct sample sample;
	uint64_t last_ino;		/* this and the next are for history.c */
	size_t usual_size;
};

enum job_state { JOB_NEW, JOB_RUNNING, JOB_DONE, JOB_FAILED };

/* Runs that are sampled one after the other. While a job is running, it is its worker's. */
struct job {
	int fd;				/* of the set */
	struct tree *tree;
	atomic_int state;		/* enum job_state */
	struct buffer runs;		/* of struct run */
};

#define for_each_run(pos, job)	buffer_for_each(struct run, pos, &(job)->runs)

/* Do a job that cannot hang, in this thread. */
void job_do(struct job *job);
/*
 * Do jobs that can hang, and return when all have ended or the time is up. A job may then be
 * new still, and stays so; or be running, and end at any time. Calls must not overlap.
 */
void jobs_do(struct job **jobs, size_t count, int timeout_ms);
void job_free(struct job *job);

#endif /* REVFSCTL_JOBS_H */
