// SPDX-License-Identifier: GPL-2.0
/* Parallel lookups of cached names, after Fox Chen's and Ian Kent's kernfs benchmark. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "harness.h"

static void match(struct target *target, int needed)
{
	if (glob(target->path, GLOB_BRACE, NULL, &target->files))
		errx(1, "no file matches %s", target->path);
	if (target->files.gl_pathc < (size_t)needed)
		errx(1, "%d files are needed, and %s matches %zu", needed, target->path,
		     target->files.gl_pathc);
}

static int half(int workers)
{
	return workers / 2 ?: 1;
}

static void match_half(struct target *target, int workers)
{
	match(target, half(workers));
}

static void match_one(struct target *target, int workers)
{
	(void)workers;
	match(target, 1);
}

static void choose(struct worker *worker, int file)
{
	format_path(worker->path, "%s", worker->target->files.gl_pathv[file]);
}

static void choose_paired(struct worker *worker)
{
	choose(worker, worker->index % half(worker->peers));
}

static void choose_first(struct worker *worker)
{
	choose(worker, 0);
}

static void choose_own(struct worker *worker)
{
	choose(worker, worker->index);
}

static void choose_missing(struct worker *worker)
{
	const char *file = worker->target->files.gl_pathv[0], *slash = strrchr(file, '/');

	format_path(worker->path, "%.*smissing", slash ? (int)(slash + 1 - file) : 0, file);
}

static long read_file(struct worker *worker)
{
	read_value(worker->path, opt.expect);
	return 1;
}

static long open_missing(struct worker *worker)
{
	if (open(worker->path, O_RDONLY) >= 0)
		errx(1, "%s exists", worker->path);
	if (errno != ENOENT)
		err(1, "open %s", worker->path);
	return 1;
}

static long stat_file(struct worker *worker)
{
	struct stat status;

	if (stat(worker->path, &status))
		err(1, "stat %s", worker->path);
	return 1;
}

const struct workload warm_workloads[] = {
	{
		.name = "files",
		.help = "PATTERN: open, read and close; two workers to a file",
		.loops = 10000,
		.prepare = match_half,
		.enter = choose_paired,
		.op = read_file,
	}, {
		.name = "same-file",
		.help = "PATTERN: open, read and close; all on the first file",
		.loops = 10000,
		.prepare = match_one,
		.enter = choose_first,
		.op = read_file,
	}, {
		.name = "own-file",
		.help = "PATTERN: open, read and close; a file each",
		.loops = 10000,
		.prepare = match,
		.enter = choose_own,
		.op = read_file,
	}, {
		.name = "missing",
		.help = "PATTERN: all open the name 'missing' beside the first file",
		.loops = 10000,
		.prepare = match_one,
		.enter = choose_missing,
		.op = open_missing,
	}, {
		.name = "stat",
		.help = "PATTERN: stat; a file each",
		.loops = 10000,
		.prepare = match,
		.enter = choose_own,
		.op = stat_file,
	},
	{}
};
