// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <sys/resource.h>
#include <unistd.h>

#include "walk.h"

/* One open directory. These are on the heap, so that no depth of tree overflows the stack. */
struct walk_level {
	struct walk_level *parent;
	DIR *stream;
	size_t path_len;
	struct statx stat;
	bool failed;
	/* A sorted walk reads the whole listing when it is first asked for a name. */
	struct dirent **entries;
	int nr_entries, next_entry;
};

int stat_at(int dir, const char *name, struct statx *stat)
{
	return statx(dir, name, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_EMPTY_PATH,
		     STATX_BASIC_STATS, stat);
}

static bool same_filesystem(const struct statx *a, const struct statx *b)
{
	return a->stx_dev_major == b->stx_dev_major && a->stx_dev_minor == b->stx_dev_minor;
}

bool same_file(const struct statx *a, const struct statx *b)
{
	return same_filesystem(a, b) && a->stx_ino == b->stx_ino;
}

/* A file of overlayfs may have the device of its layer, though nothing is mounted on it. */
bool walk_left_filesystem(const struct walk *walk)
{
	return !same_filesystem(&walk->stat, &walk->top) &&
	       (S_ISDIR(walk->stat.stx_mode) ||
		(walk->stat.stx_attributes & STATX_ATTR_MOUNT_ROOT));
}

bool walk_entry_is_gone(const struct walk *walk)
{
	struct statx now;

	return stat_at(walk->dir, walk->name, &now) ? errno == ENOENT :
						      !same_file(&now, &walk->stat);
}

int walk_enter(struct walk *walk)
{
	int fd = openat(walk->dir, walk->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
	struct walk_level *level;
	DIR *stream;

	if (fd < 0)
		return -1;
	stream = fdopendir(fd);
	if (!stream) {
		close(fd);
		return -1;
	}
	level = resize(NULL, sizeof(*level));
	*level = (struct walk_level){
		.parent = walk->level, .stream = stream, .path_len = walk->path.len,
		.stat = walk->stat,
	};
	walk->level = level;
	return 0;
}

int walk_start(struct walk *walk, int top)
{
	*walk = (struct walk){ .dir = top, .name = "." };
	if (stat_at(top, "", &walk->top))
		return -1;
	return walk_enter(walk);
}

static void pop_level(struct walk *walk)
{
	struct walk_level *level = walk->level;

	walk->level = level->parent;
	closedir(level->stream);
	for (int i = 0; i < level->nr_entries; i++)
		free(level->entries[i]);
	free(level->entries);
	free(level);
}

void walk_end(struct walk *walk)
{
	while (walk->level)
		pop_level(walk);
	free(walk->path.data);
}

/* Set ->dir and ->name for the path's last name, which is in the innermost open directory. */
static void locate(struct walk *walk)
{
	size_t prefix = walk->level->path_len;

	walk->dir = dirfd(walk->level->stream);
	walk->name = buffer_string(&walk->path) + prefix + !!prefix;
}

static enum walk_step leave(struct walk *walk)
{
	if (!walk->level->parent)
		return WALK_END;
	walk->stat = walk->level->stat;
	pop_level(walk);
	locate(walk);
	return WALK_LEAVE;
}

/* Like readdir(). revfsctl sets no locale, so the order is that of the bytes. */
static struct dirent *read_sorted(struct walk_level *level)
{
	if (!level->entries) {
		level->nr_entries = scandirat(dirfd(level->stream), ".", &level->entries, NULL,
					      alphasort);
		if (level->nr_entries < 0)
			return NULL;
		errno = 0;
	}
	return level->next_entry < level->nr_entries ? level->entries[level->next_entry++] : NULL;
}

/* The next name. At the end it is NULL, with errno 0 if all went well. */
static const char *next_name(struct walk_level *level, bool sorted)
{
	struct dirent *entry;

	do {
		errno = 0;
		entry = level->failed ? NULL : sorted ? read_sorted(level) : readdir(level->stream);
	} while (entry && (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")));
	level->failed = errno;
	return entry ? entry->d_name : NULL;
}

enum walk_step walk_next(struct walk *walk)
{
	do {
		const char *name;

		walk->path.len = walk->level->path_len;
		buffer_string(&walk->path);
		name = next_name(walk->level, walk->sorted);
		if (!name)
			return errno ? WALK_ERROR : leave(walk);
		if (walk->path.len)
			buffer_add_string(&walk->path, "/");
		buffer_add_string(&walk->path, name);
		locate(walk);
		if (!stat_at(walk->dir, walk->name, &walk->stat))
			return WALK_ENTRY;
	} while (errno == ENOENT);
	return WALK_ERROR;
}

int read_link(int dir, const char *name, struct buffer *target)
{
	ssize_t len;

	target->len = 0;
	len = readlinkat(dir, name, buffer_reserve(target, PATH_MAX + 1), PATH_MAX + 1);
	if (len < 0)
		return errno;
	target->len = len;
	return len > PATH_MAX ? ENAMETOOLONG : 0;
}

static struct rlimit file_limit;

void raise_file_limit(void)
{
	if (!getrlimit(RLIMIT_NOFILE, &file_limit))
		setrlimit(RLIMIT_NOFILE,
			  &(struct rlimit){ file_limit.rlim_max, file_limit.rlim_max });
}

void restore_file_limit(void)
{
	if (file_limit.rlim_max)
		setrlimit(RLIMIT_NOFILE, &file_limit);
}
