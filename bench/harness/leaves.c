// SPDX-License-Identifier: GPL-2.0
/* Random leaves of a tree of directories a to e, after Jeff Wheelhouse's FreeBSD test. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "harness.h"

#define FANOUT		5
#define LEAVES		3125
#define FIRST_LEAF	"a/a/a/a/a"

/* Rewrite the letters of a path that has the form of FIRST_LEAF. */
static void name_leaf(char *path, int leaf)
{
	for (size_t i = 0; i < strlen(FIRST_LEAF); i += 2, leaf /= FANOUT)
		path[i] = 'a' + leaf % FANOUT;
}

static void make_leaves(struct target *target, int workers)
{
	char relative[] = FIRST_LEAF;
	/* Then realpath() must return exactly what it was given. */
	char *top = realpath(target->path, NULL);

	(void)workers;
	if (!top)
		err(1, "%s", target->path);
	target->path = top;
	for (int leaf = 0; leaf < LEAVES; leaf++) {
		name_leaf(relative, leaf);
		make_dirs(target, relative);
	}
}

static void enter_tree(struct worker *worker)
{
	format_path(worker->path, "%s/" FIRST_LEAF, worker->target->path);
}

static void choose_leaf(struct worker *worker)
{
	name_leaf(worker->path + strlen(worker->target->path) + 1, rand_r(&worker->seed) % LEAVES);
}

static long lstat_leaf(struct worker *worker)
{
	struct stat status;

	if (lstat(worker->path, &status))
		err(1, "lstat %s", worker->path);
	if (!S_ISDIR(status.st_mode))
		errx(1, "%s is not a directory", worker->path);
	return 1;
}

static long resolve_leaf(struct worker *worker)
{
	char resolved[PATH_MAX];

	if (!realpath(worker->path, resolved))
		err(1, "realpath %s", worker->path);
	if (strcmp(resolved, worker->path))
		errx(1, "%s resolved to %s", worker->path, resolved);
	return 1;
}

const struct workload leaf_workloads[] = {
	{
		.name = "lstat",
		.help = "DIR: lstat one of 3,125 leaves, which are made if missing",
		.loops = 10000,
		.prepare = make_leaves,
		.enter = enter_tree,
		.next = choose_leaf,
		.op = lstat_leaf,
	}, {
		.name = "realpath",
		.help = "DIR: resolve one of those leaves",
		.loops = 10000,
		.prepare = make_leaves,
		.enter = enter_tree,
		.next = choose_leaf,
		.op = resolve_leaf,
	},
	{}
};
