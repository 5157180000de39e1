// SPDX-License-Identifier: GPL-2.0
/*
 * The phases of Dave Chinner's inode streaming test. Each worker has a directory
 * of its own, DIR/cold/N, and touches each of its --loops files once.
 */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness.h"

#define LIST_BUFFER	32768

static void make_directories(struct target *target, int workers)
{
	char relative[PATH_MAX];

	for (int i = 0; i < workers; i++) {
		format_path(relative, "cold/%d", i);
		make_dirs(target, relative);
	}
}

static void open_directory(struct worker *worker)
{
	format_path(worker->path, "%s/cold/%d", worker->target->path, worker->index);
	worker->fd = open(worker->path, O_RDONLY | O_DIRECTORY);
	if (worker->fd < 0)
		err(1, "open %s", worker->path);
}

/* Eight hex digits, scattered so that no index is fed in sorted order. */
static void name_file(struct worker *worker)
{
	format_path(worker->path, "%08x", (uint32_t)(opt.first + worker->step) * 2654435761U);
}

static long create_file(struct worker *worker)
{
	char relative[PATH_MAX];

	if (worker->target->control < 0) {
		write_value(worker->fd, worker->path);
	} else {
		format_path(relative, "cold/%d/%s", worker->index, worker->path);
		make_file(worker->target, relative);
	}
	return 1;
}

static _Noreturn void fail(const struct worker *worker, const char *call)
{
	err(1, "%s %s/cold/%d/%s", call, worker->target->path, worker->index, worker->path);
}

static long stat_file(struct worker *worker)
{
	struct stat status;

	if (fstatat(worker->fd, worker->path, &status, AT_SYMLINK_NOFOLLOW))
		fail(worker, "stat");
	return 1;
}

static long chmod_file(struct worker *worker)
{
	if (fchmodat(worker->fd, worker->path, 0400, 0))
		fail(worker, "chmod");
	return 1;
}

static long unlink_file(struct worker *worker)
{
	if (unlinkat(worker->fd, worker->path, 0))
		fail(worker, "unlink");
	return 1;
}

static long check_count(const struct worker *worker, long files)
{
	if (files != opt.loops)
		errx(1, "%s has %ld files, not %ld", worker->path, files, opt.loops);
	return files;
}

static long list_files(struct worker *worker)
{
	_Alignas(struct dirent64) char buffer[LIST_BUFFER];
	const struct dirent64 *entry;
	long files = 0;
	ssize_t len;

	while ((len = getdents64(worker->fd, buffer, sizeof(buffer))) > 0) {
		for (ssize_t at = 0; at < len; at += entry->d_reclen) {
			entry = (const struct dirent64 *)(buffer + at);
			files += entry->d_name[0] != '.';
		}
	}
	if (len < 0)
		err(1, "list %s", worker->path);
	return check_count(worker, files);
}

static long bulkstat_files(struct worker *worker)
{
	return check_count(worker, bulk_read(worker, false));
}

static void open_for_bulk(struct worker *worker)
{
	open_directory(worker);
	bulk_init(worker);
}

const struct workload cold_workloads[] = {
	{
		.name = "create",
		.help = "DIR: create --loops six-byte files in a directory for each worker",
		.flags = COLD | ONCE,
		.loops = 10000,
		.prepare = make_directories,
		.enter = open_directory,
		.next = name_file,
		.op = create_file,
	}, {
		.name = "walk",
		.help = "DIR: stat each of those files",
		.flags = COLD,
		.loops = 10000,
		.enter = open_directory,
		.next = name_file,
		.op = stat_file,
	}, {
		.name = "list",
		.help = "DIR: list them",
		.flags = COLD | BATCH | WHOLE,
		.loops = 10000,
		.enter = open_directory,
		.op = list_files,
	}, {
		.name = "bulkstat",
		.help = "DIR: get their attributes with revfs's bulk ioctl",
		.flags = COLD | BATCH | WHOLE,
		.loops = 10000,
		.enter = open_for_bulk,
		.op = bulkstat_files,
	}, {
		.name = "chmod",
		.help = "DIR: change the mode of each",
		.flags = COLD,
		.loops = 10000,
		.enter = open_directory,
		.next = name_file,
		.op = chmod_file,
	}, {
		.name = "unlink",
		.help = "DIR: remove each",
		.flags = COLD | ONCE,
		.loops = 10000,
		.enter = open_directory,
		.next = name_file,
		.op = unlink_file,
	},
	{}
};
