// SPDX-License-Identifier: GPL-2.0
/* Read every value of a tree, as a monitoring agent does: one by one, in bulk or as a set. */
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "harness.h"

/* The values lie as deep as /sys/devices/system/cpu/cpu0/topology/core_id. */
#define TOP		"scrape/system/cpu"
#define DIRECTORY	TOP "/cpu%ld/topology"
#define FILE_NAME	DIRECTORY "/value%02ld"
#define PER_DIRECTORY	100

static void make_values(struct target *target, int workers)
{
	char relative[PATH_MAX];

	if (opt.objects) {
		make_objects(target, workers);
		return;
	}
	for (long i = 0; i < opt.values; i++) {
		if (i % PER_DIRECTORY == 0) {
			format_path(relative, DIRECTORY, i / PER_DIRECTORY);
			make_dirs(target, relative);
		}
		format_path(relative, FILE_NAME, i / PER_DIRECTORY, i % PER_DIRECTORY);
		make_file_if_missing(target, relative);
	}
}

static void name_value(struct worker *worker, long i)
{
	char directory[PATH_MAX], field[PATH_MAX];

	if (opt.objects) {
		objects_directory(directory);
		field_path(field, i);
		format_path(worker->path, "%s/%s/%s", worker->target->path, directory, field);
	} else {
		format_path(worker->path, "%s/" FILE_NAME, worker->target->path,
			    i / PER_DIRECTORY, i % PER_DIRECTORY);
	}
}

static void choose_value(struct worker *worker)
{
	name_value(worker, worker->step % opt.values);
}

static long read_one(struct worker *worker)
{
	read_value(worker->path, opt.expect);
	return 1;
}

static void make_values_to_keep_open(struct target *target, int workers)
{
	/* The rest is for the harness's own descriptors. */
	rlim_t needed = workers * opt.values + opt.target_count + 64;
	struct rlimit limit;

	make_values(target, workers);
	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_max = limit.rlim_max > needed ? limit.rlim_max : needed;
	limit.rlim_cur = limit.rlim_max;
	if (setrlimit(RLIMIT_NOFILE, &limit))
		err(1, "cannot keep %ju files open", (uintmax_t)needed);
}

static void open_values(struct worker *worker)
{
	int *fds = zalloc(opt.values, sizeof(*fds));

	for (long i = 0; i < opt.values; i++) {
		name_value(worker, i);
		fds[i] = open(worker->path, O_RDONLY);
		if (fds[i] < 0)
			err(1, "open %s", worker->path);
	}
	worker->data = fds;
	format_path(worker->path, "a value in %s", worker->target->path);
}

static long pread_one(struct worker *worker)
{
	const int *fds = worker->data;
	char text[4096];
	ssize_t len = pread(fds[worker->step % opt.values], text, sizeof(text), 0);

	if (len < 0)
		err(1, "pread %s", worker->path);
	check_text(worker->path, text, len, opt.expect);
	return 1;
}

static void close_values(struct worker *worker)
{
	const int *fds = worker->data;

	for (long i = 0; i < opt.values; i++)
		close(fds[i]);
}

static void open_top(struct worker *worker)
{
	char relative[PATH_MAX] = TOP;

	if (opt.objects)
		objects_directory(relative);
	format_path(worker->path, "%s/%s", worker->target->path, relative);
	worker->fd = open(worker->path, O_RDONLY | O_DIRECTORY);
	if (worker->fd < 0)
		err(1, "open %s", worker->path);
}

static void open_for_bulk(struct worker *worker)
{
	open_top(worker);
	bulk_init(worker);
}

static void open_as_set(struct worker *worker)
{
	open_top(worker);
	set_init(worker);
}

/* The check also warms the caches. */
static void open_and_check(struct worker *worker)
{
	open_top(worker);
	set_check(worker);
}

static long open_and_close_set(struct worker *worker)
{
	close(set_open(worker));
	return opt.values;
}

/*
 * The plugin calls a line shared only if it is written in a quarter of the operations.
 * With a value as the operation it would miss stores to each value's own line.
 */
static long read_sample(struct worker *worker)
{
	set_read(worker);
	return 1;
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
		.enter = open_for_bulk,
		.op = read_all,
	}, {
		.name = "scrape-open",
		.help = "DIR: keep them all open, and pread each in turn",
		.loops = 10000,
		.prepare = make_values_to_keep_open,
		.enter = open_values,
		.op = pread_one,
		.leave = close_values,
	}, {
		.name = "scrape-set",
		.help = "DIR: read them all as a revfs set, --loops times",
		.flags = BATCH,
		.loops = 10,
		.prepare = make_values,
		.enter = open_as_set,
		.op = set_read,
	}, {
		.name = "scrape-copy",
		.help = "FILE: read 8 bytes a value from the yardstick's copy, --loops times",
		.flags = BATCH,
		.loops = 10,
		.enter = copy_init,
		.op = copy_read,
	}, {
		.name = "sample",
		.help = "DIR: as scrape-set, but an operation is one read of the whole set",
		.loops = 8,
		.prepare = make_values,
		.enter = open_as_set,
		.op = read_sample,
	}, {
		.name = "open-set",
		.help = "DIR: open and close a set of them, --loops times",
		.flags = BATCH | COLD,
		.loops = 1,
		.prepare = make_values,
		.enter = open_and_check,
		.op = open_and_close_set,
	},
	{}
};
