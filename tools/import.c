// SPDX-License-Identifier: GPL-2.0
/* revfsctl import. Functions that give -1 have reported why, unless a signal is the reason. */
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "effects.h"
#include "reader.h"
#include "report.h"
#include "signals.h"
#include "stage.h"
#include "value.h"

/* The kernel's own code for EOPNOTSUPP, which many drivers let out. */
#define KERNEL_ENOTSUPP 524

struct import {
	const struct options *options;
	const char *source;
	struct walk walk;
	struct stage stage;
	int dir;		/* the copy of the directory that the walk is in */
	struct reader reader;
	struct buffer value;
	unsigned long long entries, bytes;
};

static int source_failed(const struct import *import, int error)
{
	return report(import->source, import->walk.path.data, "%s", strerror(error));
}

static int copy_failed(const struct import *import)
{
	return report(import->stage.destination, import->walk.path.data, "%m%s",
		      errno == ENOSPC ? " (see the mount's size= and nr_inodes=)" : "");
}

static void warn(const struct import *import, const char *text)
{
	report(import->source, import->walk.path.data, "warning: %s", text);
}

/* As with cp -a, a user who may not give files away keeps them. */
static int copy_owner(int dir, const char *name, const struct statx *stat, mode_t *mode)
{
	if (!fchownat(dir, name, stat->stx_uid, stat->stx_gid, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
		return 0;
	*mode &= ~(S_ISUID | S_ISGID);
	return errno == EPERM || errno == EINVAL ? 0 : -1;
}

static void get_times(const struct statx *stat, struct timespec times[2])
{
	times[0] = (struct timespec){ stat->stx_atime.tv_sec, stat->stx_atime.tv_nsec };
	times[1] = (struct timespec){ stat->stx_mtime.tv_sec, stat->stx_mtime.tv_nsec };
}

static int copy_attributes(int fd, const struct statx *stat)
{
	mode_t mode = stat->stx_mode & ALLPERMS;
	struct timespec times[2];

	get_times(stat, times);
	return copy_owner(fd, "", stat, &mode) ?: fchmod(fd, mode) ?: futimens(fd, times);
}

/* Without CAP_SYS_ADMIN, the nearest thing is a file that may not be read. */
static int store_error(struct import *import, int fd, int error)
{
	char text[16];

	if (error > EHWPOISON)
		error = error == KERNEL_ENOTSUPP ? EOPNOTSUPP : EIO;
	if (!fsetxattr(fd, REVFS_XATTR_READ_ERRNO, text, sprintf(text, "%d", error), 0))
		return 0;
	if (errno != EPERM)
		return -1;
	if (error != EACCES)
		warn(import, "keeping its read error needs CAP_SYS_ADMIN; the copy is unreadable");
	import->walk.stat.stx_mode &= ~0444;
	return 0;
}

static int store_value(struct import *import, int fd)
{
	const struct buffer *value = &import->value;

	import->bytes += value->len;
	/* revfs takes a write whole or not at all. */
	return value->len && write(fd, value->data, value->len) < 0 ? -1 : 0;
}

static int store_file(struct import *import, int error)
{
	int fd = openat(import->dir, import->walk.name, O_WRONLY | O_CREAT | O_EXCL, 0600), err;

	if (fd < 0)
		return errno == EEXIST ? 0 : copy_failed(import);
	err = error ? store_error(import, fd, error) : store_value(import, fd);
	if (err || copy_attributes(fd, &import->walk.stat))
		err = copy_failed(import);
	close(fd);
	return err;
}

static int copy_file(struct import *import)
{
	const struct walk *walk = &import->walk;
	int error;

	/*
	 * Programs may look for the name, so it is kept. EIO is what sysfs itself gives
	 * for the commonest of these files, the memory resources of a PCI device.
	 */
	if (read_has_effect(walk))
		return store_file(import, EIO);
	switch (reader_read(&import->reader, walk->dir, walk->name, &import->value, &error)) {
	case READER_FAILED:
		return signals_pending() ? -1 :
		       report(import->source, walk->path.data, "the reading process failed: %m");
	case READER_LATE:
		warn(import, "no answer in time; the copy fails with ETIMEDOUT");
		return store_file(import, ETIMEDOUT);
	default:
		break;
	}
	if (import->value.len > import->reader.limit)
		return report(import->source, walk->path.data,
			      "larger than the destination's max_value=%zu", import->reader.limit);
	if ((error == ENOENT || error == ENODEV) && walk_entry_is_gone(walk))
		return 0;
	return store_file(import, error);
}

static int copy_link(struct import *import)
{
	const struct walk *walk = &import->walk;
	int error = read_link(walk->dir, walk->name, &import->value);
	struct timespec times[2];
	mode_t mode = 0;

	if (error)
		return error == ENOENT ? 0 : source_failed(import, error);
	if (symlinkat(buffer_string(&import->value), import->dir, walk->name))
		return errno == EEXIST ? 0 : copy_failed(import);
	get_times(&walk->stat, times);
	if (copy_owner(import->dir, walk->name, &walk->stat, &mode) ||
	    utimensat(import->dir, walk->name, times, AT_SYMLINK_NOFOLLOW))
		return copy_failed(import);
	return 0;
}

static int change_dir(struct import *import, const char *name)
{
	int dir = openat(import->dir, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);

	if (dir < 0)
		return copy_failed(import);
	close(import->dir);
	import->dir = dir;
	return 0;
}

/* A directory gets its owner and mode once it is full, since they may shut us out. */
static int finish_dir(struct import *import)
{
	int dir = import->dir, err = 0;

	import->dir = openat(dir, "..", O_RDONLY | O_DIRECTORY);
	if (import->dir < 0 || copy_attributes(dir, &import->walk.stat))
		err = copy_failed(import);
	close(dir);
	return err;
}

/* A mount point is kept as an empty directory. */
static int copy_dir(struct import *import)
{
	struct walk *walk = &import->walk;
	bool mount_point = walk_left_filesystem(walk);

	if (mkdirat(import->dir, walk->name, 0700))
		return errno == EEXIST ? 0 : copy_failed(import);
	if (mount_point)
		return change_dir(import, walk->name) ?: finish_dir(import);
	if (!walk_enter(walk))
		return change_dir(import, walk->name);
	if (errno != ENOENT)
		return source_failed(import, errno);
	return unlinkat(import->dir, walk->name, AT_REMOVEDIR) ? copy_failed(import) : 0;
}

static bool is_excluded(const struct import *import)
{
	const char *path = import->walk.path.data;

	for (size_t i = 0; i < import->options->nr_excludes; i++) {
		if (!fnmatch(import->options->excludes[i], path, 0))
			return true;
	}
	/* zram's hot_add is left out altogether, from a copy of sysfs as from sysfs itself. */
	return !fnmatch("*zram-control/hot_add", path, 0) ||
	       (!strcmp(import->walk.name, "hot_add") && read_has_effect(&import->walk));
}

/* The destination may lie inside the source. */
static bool is_destination(const struct import *import)
{
	const struct stage *stage = &import->stage;

	return same_file(&import->walk.stat, &stage->stat) ||
	       (stage->kind != STAGE_NEW && same_file(&import->walk.stat, &stage->existing));
}

/* A name that is removed and made again can be listed twice. The first copy stands. */
static int copy_entry(struct import *import)
{
	mode_t mode = import->walk.stat.stx_mode;

	if (is_excluded(import) || is_destination(import))
		return 0;
	progress_show(++import->entries, import->bytes);
	if (S_ISDIR(mode))
		return copy_dir(import);
	if (walk_left_filesystem(&import->walk)) {
		warn(import, "left out: it is on another filesystem");
		return 0;
	}
	if (S_ISREG(mode))
		return copy_file(import);
	if (S_ISLNK(mode))
		return copy_link(import);
	warn(import, "left out: revfs has no devices, FIFOs or sockets");
	return 0;
}

static int copy_tree(struct import *import)
{
	int err = 0;

	while (!err && !signals_pending()) {
		switch (walk_next(&import->walk)) {
		case WALK_ENTRY:
			err = copy_entry(import);
			break;
		case WALK_LEAVE:
			err = finish_dir(import);
			break;
		case WALK_ERROR:
			return source_failed(import, errno);
		case WALK_END:
			return 0;
		}
	}
	return -1;
}

/* A destination that exists keeps the owner and mode that it was given. */
static int finish_top(struct import *import)
{
	const struct stage *stage = &import->stage;
	const struct statx *stat = stage->kind == STAGE_NEW ? &import->walk.top : &stage->existing;

	if (stage->kind != STAGE_INSIDE && copy_attributes(stage->fd, stat))
		return copy_failed(import);
	return 0;
}

static int fill_stage(struct import *import)
{
	int err;

	import->reader.timeout_ms = import->options->timeout_ms;
	import->reader.limit = import->stage.limits.max_value;
	import->dir = dup(import->stage.fd);
	if (import->dir < 0)
		return copy_failed(import);
	err = copy_tree(import) ?: finish_top(import);
	progress_clear();
	reader_stop(&import->reader);
	close(import->dir);
	free(import->value.data);
	return signals_pending() ? -1 : err;
}

int cmd_import(char **operands, const struct options *options)
{
	struct import import = { .options = options, .source = operands[0] };
	int source = open(import.source, O_RDONLY | O_DIRECTORY), err;

	if (source < 0 || walk_start(&import.walk, source)) {
		source_failed(&import, errno);
		return EXIT_FAILURE;
	}
	close(source);
	umask(0);
	signals_defer();
	err = stage_begin(&import.stage, operands[1]) ?: fill_stage(&import) ?:
	      stage_publish(&import.stage);
	walk_end(&import.walk);
	stage_end(&import.stage);
	/* A signal that came too late to stop the import does not make it look failed. */
	if (err)
		signals_deliver();
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}
