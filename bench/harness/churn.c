// SPDX-License-Identifier: GPL-2.0
/* Walkers beside one writer, all in DIR/churn. */
#include <errno.h>
#include <sys/stat.h>

#include "harness.h"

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

const struct workload churn_workloads[] = {
	{
		.name = "churn",
		.help = "DIR: stat a file and a missing name, while a writer adds and removes one",
		.loops = 10000,
		.prepare = make_names,
		.enter = choose_names,
		.op = hit_and_miss,
		.write = create_and_remove,
	},
	{}
};
