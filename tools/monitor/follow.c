// SPDX-License-Identifier: GPL-2.0
/* Sampling a directory at an interval, with a new set whenever its contents have changed. */
#include <errno.h>
#include <sys/stat.h>

#include "lib/clock.h"
#include "lib/output.h"
#include "set.h"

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

/* The new set may be outdated at once. Use it anyway, or a busy tree would never be shown. */
static int sample_new_set(const char *top, uint32_t flags, struct sample *now, bool may_be_gone)
{
	now->set = set_open(top, flags, may_be_gone);
	return now->set ? set_read(top, now->set, now) : -1;
}

/*
 * A set says nothing about its own directory's name, so look that up each time.
 * When a driver is reloaded, its directory is missing for a while, and then is a new one.
 */
static int sample_again(const char *top, uint32_t flags, struct sample *now,
			const struct sample *before)
{
	struct set *set = before->set;
	struct stat dir;

	if (sample_is_outdated(before) || stat(top, &dir) || dir.st_dev != set->dev ||
	    dir.st_ino != set->ino)
		return sample_new_set(top, flags, now, true);
	if (set_read(top, set, now))
		return -1;
	return sample_is_outdated(now) ? sample_new_set(top, flags, now, true) : 0;
}

static uint32_t schema_flags(const struct set *set)
{
	return set && set->schema ? set->schema->flags : 0;
}

/* Say what @now leaves out, unless the set before it did so too. */
static void report_left_out(const char *top, const struct set *now, const struct set *before)
{
	uint32_t news = schema_flags(now) & ~schema_flags(before);

	if (news & REVFS_SCHEMA_DEEP)
		report(top, NULL, "directories more than %d deep are left out",
		       REVFS_BULK_DEPTH - 1);
	/* Most trees have some private values, so mention them only if there are no others. */
	if ((news & REVFS_SCHEMA_PRIVATE) && !now->schema->nr_values)
		report(top, NULL,
		       "no value here may be read by everyone; --private gives the others");
}

int follow(const char *top, uint32_t flags, int interval_ms, unsigned long long count,
	   sample_fn visit, void *arg)
{
	long long start_ns = clock_ns(CLOCK_MONOTONIC);
	struct sample samples[2] = { };
	int err = 0;

	for (unsigned long long taken = 0; !err && (!count || taken < count); taken++) {
		struct sample *now = &samples[taken % 2], *before = &samples[!(taken % 2)];

		if (taken)
			await_tick(start_ns, (interval_ms ?: DEFAULT_INTERVAL_MS) * NS_PER_MS);
		err = taken ? sample_again(top, flags, now, before) :
			      sample_new_set(top, flags, now, false);
		report_left_out(top, now->set, before->set);
		if (!err)
			err = visit(now, taken ? before : NULL, arg);
		if (before->set != now->set)
			set_close(before->set);
		before->set = NULL;
	}
	for (int i = 0; i < 2; i++) {
		set_close(samples[i].set);
		free(samples[i].bytes.data);
	}
	return err;
}
