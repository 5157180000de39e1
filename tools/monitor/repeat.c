// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "lib/clock.h"
#include "repeat.h"

#define DEFAULT_INTERVAL_MS 1000

/* Sleep until the next whole interval from the start, so that slow samples add no drift. */
static void await_tick(long long start_ns, long long interval_ns)
{
	long long now_ns = clock_ns(CLOCK_MONOTONIC);
	long long next_ns = now_ns + interval_ns - (now_ns - start_ns) % interval_ns;
	struct timespec next = { next_ns / NS_PER_SECOND, next_ns % NS_PER_SECOND };

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL) == EINTR)
		;
}

int repeat(int interval_ms, unsigned long long count, int (*step)(void *arg), void *arg)
{
	long long start_ns = clock_ns(CLOCK_MONOTONIC);
	int err = step(arg);

	for (unsigned long long taken = 1; !err && taken != count; taken++) {
		await_tick(start_ns, (interval_ms ?: DEFAULT_INTERVAL_MS) * NS_PER_MS);
		err = step(arg);
	}
	return err;
}
