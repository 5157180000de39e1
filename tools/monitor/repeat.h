/* SPDX-License-Identifier: GPL-2.0 */
/* What --interval and --count do. */
#ifndef REVFSCTL_REPEAT_H
#define REVFSCTL_REPEAT_H

/*
 * Call @step @count times, or with 0 for ever, but only while it returns 0. Returns its last
 * result. An interval of 0 means the default.
 */
int repeat(int interval_ms, unsigned long long count, int (*step)(void *arg), void *arg);

#endif /* REVFSCTL_REPEAT_H */
