// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "files.h"
#include "walk.h"

#define READ_SIZE (64 << 10)

int close_and_return(int fd, int result)
{
	int error = errno;

	if (close(fd) && result >= 0)
		return -1;
	errno = error;
	return result;
}

/* A file's size cannot be trusted, so read to its end. */
int read_all(int fd, struct buffer *bytes, size_t limit)
{
	ssize_t len;

	bytes->len = 0;
	do {
		len = read(fd, buffer_reserve(bytes, READ_SIZE), READ_SIZE);
		bytes->len += len > 0 ? len : 0;
	} while (len > 0 && bytes->len <= limit);
	return len < 0 ? -1 : 0;
}

int list_names(int dir, struct buffer *names)
{
	enum walk_step step;
	struct walk walk;

	if (walk_start(&walk, dir))
		return -1;
	while ((step = walk_next(&walk)) == WALK_ENTRY)
		buffer_add(names, walk.path.data, walk.path.len + 1);
	walk_end(&walk);
	return step == WALK_END ? 0 : -1;
}

/* Without privilege, a directory must be writable to get a new parent. */
int move_entry(int from, const char *old_name, int to, const char *name)
{
	struct statx stat;
	int err = renameat2(from, old_name, to, name, RENAME_NOREPLACE);

	if (!err || errno != EACCES || stat_at(from, old_name, &stat) || !S_ISDIR(stat.stx_mode) ||
	    fchmodat(from, old_name, stat.stx_mode | 0200, 0))
		return err;
	if (renameat2(from, old_name, to, name, RENAME_NOREPLACE))
		return -1;
	return fchmodat(to, name, stat.stx_mode, 0);
}

static int remove_step(struct walk *walk, enum walk_step step)
{
	if (step == WALK_ERROR)
		return -1;
	if (!S_ISDIR(walk->stat.stx_mode))
		return unlinkat(walk->dir, walk->name, 0);
	/* What someone has mounted here is not ours to empty: stop at rmdir's EBUSY. */
	if (step == WALK_LEAVE || (walk->stat.stx_attributes & STATX_ATTR_MOUNT_ROOT))
		return unlinkat(walk->dir, walk->name, AT_REMOVEDIR);
	if (geteuid() && fchmodat(walk->dir, walk->name, 0700, 0))
		return -1;
	return walk_enter(walk);
}

int remove_contents(int dir)
{
	enum walk_step step;
	struct walk walk;
	int err = 0;

	if (fchmod(dir, 0700) || walk_start(&walk, dir))
		return -1;
	while (!err && (step = walk_next(&walk)) != WALK_END)
		err = remove_step(&walk, step);
	walk_end(&walk);
	return err;
}

int remove_entry(int dir, const char *name)
{
	int fd;

	if (!unlinkat(dir, name, 0))
		return 0;
	fd = errno == EISDIR ? openat(dir, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW) : -1;
	if (fd < 0 || close_and_return(fd, remove_contents(fd)))
		return -1;
	return unlinkat(dir, name, AT_REMOVEDIR);
}
