// SPDX-License-Identifier: GPL-2.0
/* One writer in DIR/churn: beside walkers, or alone in a tree that has many mounts. */
#include <errno.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness.h"

#define LONGEST_TICK_US	10000

static void make_names(struct target *target, int workers)
{
	char relative[PATH_MAX];

	make_dirs(target, "churn");
	for (int i = 0; i < workers; i++) {
		format_path(relative, "churn/file%d", i);
		make_file_if_missing(target, relative);
	}
}

static void choose_names(struct worker *worker)
{
	worker->data = zalloc(1, PATH_MAX);
	format_path(worker->data, "%s/churn/missing", worker->target->path);
	format_path(worker->path, "%s/churn/file%d", worker->target->path, worker->index);
}

static long hit_and_miss(struct worker *worker)
{
	const char *missing = worker->data;
	struct stat status;

	if (stat(worker->path, &status))
		err(1, "stat %s", worker->path);
	if (!stat(missing, &status))
		errx(1, "%s exists", missing);
	if (errno != ENOENT)
		err(1, "stat %s", missing);
	return 1;
}

static long create_and_remove(struct worker *worker)
{
	make_file(worker->target, "churn/passing");
	remove_file(worker->target, "churn/passing");
	return 1;
}

/*
 * Mount the yardstick's tree until it has --mounts, and look into each mount so that it has
 * the directory cached. The new ones are on a tmpfs, in a namespace that ends with the program.
 */
static void add_mounts(struct target *target, int workers)
{
	char options[PATH_MAX], point[PATH_MAX], directory[PATH_MAX];
	struct stat status;

	(void)workers;
	if (target->control < 0)
		errx(1, "mounts needs --control for %s", target->label);
	make_dirs(target, "churn");
	make_dirs(target, "mounts");
	format_path(point, "%s/mounts", target->path);
	if (unshare(CLONE_NEWNS) || mount(NULL, target->path, NULL, MS_PRIVATE, NULL) ||
	    mount("none", point, "tmpfs", 0, ""))
		err(1, "cannot put a private tmpfs on %s", point);
	format_path(point, "%s", target->path);
	for (long i = 0; i < opt.mounts; i++) {
		format_path(options, opt.distinct ? "tree=yardstick-%s,max_negative=%ld" :
			    "tree=yardstick-%s", target->label, i);
		if (i && (mkdir(point, 0755) || mount("none", point, "revfs", 0, options)))
			err(1, "mount %s", point);
		format_path(directory, "%s/churn", point);
		if (stat(directory, &status))
			err(1, "stat %s", directory);
		format_path(point, "%s/mounts/%ld", target->path, i);
	}
}

/*
 * Only the first change in a tick of the kernel's clock gives the directory a new time, which
 * every mount must be told. Make each change a first, or a count would depend on the host's speed.
 */
static void await_tick(struct worker *worker)
{
	(void)worker;
	if (opt.count)
		usleep(LONGEST_TICK_US);
}

static long create_or_remove(struct worker *worker)
{
	if (worker->step % 2)
		make_file(worker->target, "churn/passing");
	else
		remove_file(worker->target, "churn/passing");
	return 1;
}

static void remove_leftover(struct worker *worker)
{
	if (worker->step % 2)
		remove_file(worker->target, "churn/passing");
}

const struct workload churn_workloads[] = {
	{
		.name = "churn",
		.help = "DIR: stat a file and a missing name, while a writer adds and removes one",
		.loops = 10000,
		.prepare = make_names,
		.enter = choose_names,
		.op = hit_and_miss,
		.write = create_and_remove,
	}, {
		.name = "mounts",
		.help = "DIR: a provider adds a file or removes it, in turn, with --mounts mounts",
		.flags = SOLO,
		.loops = 50,
		.prepare = add_mounts,
		.next = await_tick,
		.op = create_or_remove,
		.leave = remove_leftover,
	},
	{}
};
