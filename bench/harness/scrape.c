// SPDX-License-Identifier: GPL-2.0
/* Read every value of a tree, as a monitoring agent does: one by one, or in bulk. */
#include <fcntl.h>

#include "harness.h"

/* The values lie as deep as /sys/devices/system/cpu/cpu0/topology/core_id. */
#define TOP		"scrape/system/cpu"
#define DIRECTORY	TOP "/cpu%ld/topology"
#define FILE_NAME	DIRECTORY "/value%02ld"
#define PER_DIRECTORY	100

static void make_values(struct target *target, int workers)
{
	char relative[PATH_MAX];

	(void)workers;
	for (long i = 0; i < opt.values; i++) {
		if (i % PER_DIRECTORY == 0) {
			format_path(relative, DIRECTORY, i / PER_DIRECTORY);
			make_dirs(target, relative);
		}
		format_path(relative, FILE_NAME, i / PER_DIRECTORY, i % PER_DIRECTORY);
		make_file_if_missing(target, relative);
	}
}

static void choose_value(struct worker *worker)
{
	long i = worker->step % opt.values;

	format_path(worker->path, "%s/" FILE_NAME, worker->target->path, i / PER_DIRECTORY,
		    i % PER_DIRECTORY);
}

static long read_one(struct worker *worker)
{
	read_value(worker->path, opt.expect);
	return 1;
}

static void open_top(struct worker *worker)
{
	format_path(worker->path, "%s/" TOP, worker->target->path);
	worker->fd = open(worker->path, O_RDONLY | O_DIRECTORY);
	if (worker->fd < 0)
		err(1, "open %s", worker->path);
	bulk_init(worker);
}

static long read_all(struct worker *worker)
{
	long values = bulk_read(worker, true);

	if (values != opt.values)
		errx(1, "%s has %ld values, not %ld", worker->path, values, opt.values);
	return values;
}

const struct workload scrape_workloads[] = {
	{
		.name = "scrape",
		.help = "DIR: open, read and close --values files in turn; made if missing",
		.loops = 10000,
		.prepare = make_values,
		.next = choose_value,
		.op = read_one,
	}, {
		.name = "scrape-bulk",
		.help = "DIR: read them all with revfs's bulk ioctl, --loops times",
		.flags = BATCH,
		.loops = 10,
		.prepare = make_values,
		.enter = open_top,
		.op = read_all,
	},
	{}
};
