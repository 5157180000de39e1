/* SPDX-License-Identifier: GPL-2.0 */
/* Sampling a directory at an interval, with a new set whenever its contents have changed. */
#ifndef REVFSCTL_FOLLOW_H
#define REVFSCTL_FOLLOW_H

#include "set.h"

/*
 * Called for each sample. @before is the previous one, or NULL at first. The two
 * have different sets if values may have come or gone. Returns 0 to go on, or -1.
 */
typedef int (*sample_fn)(const struct sample *now, const struct sample *before, void *arg);

/*
 * Take @count samples of @top, or with 0 go on for ever. An interval of 0 means the
 * default. @flags are REVFS_SET_*. Returns the exit status.
 */
int follow(const char *top, uint32_t flags, int interval_ms, unsigned long long count,
	   sample_fn visit, void *arg);

#endif /* REVFSCTL_FOLLOW_H */
