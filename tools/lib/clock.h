/* SPDX-License-Identifier: GPL-2.0 */
/* A clock's time, in nanoseconds. */
#ifndef REVFSCTL_CLOCK_H
#define REVFSCTL_CLOCK_H

#include <time.h>

#define NS_PER_MS	1000000LL
#define NS_PER_SECOND	1000000000LL

static inline long long clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

#endif /* REVFSCTL_CLOCK_H */
