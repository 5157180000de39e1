/* SPDX-License-Identifier: GPL-2.0 */
/* A depth-first walk that follows no symlink and builds no path for the kernel to resolve. */
#ifndef REVFSCTL_WALK_H
#define REVFSCTL_WALK_H

#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "buffer.h"

/* A file may have become a symlink, a FIFO or a terminal since the walk saw it. */
#define OPEN_TO_READ (O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY)

enum walk_step {
	WALK_ENTRY,
	WALK_LEAVE,	/* the end of a directory that walk_enter() was called for */
	WALK_ERROR,	/* errno says what failed at the path; the walk can go on */
	WALK_END,
};

struct walk {
	/* The entry that the walk is at. After WALK_ERROR, only its path is valid. */
	struct buffer path;	/* relative to the top, and NUL-terminated */
	int dir;
	const char *name;
	struct statx stat;

	bool sorted;		/* set it after walk_start() to get each directory by name */
	struct statx top;
	struct walk_level *level;
};

/* These two return 0, or -1 and errno. The caller still has to close @top. */
int walk_start(struct walk *walk, int top);
int walk_enter(struct walk *walk);
/* Entries that vanish under the walk are passed over. */
enum walk_step walk_next(struct walk *walk);
void walk_end(struct walk *walk);

bool walk_left_filesystem(const struct walk *walk);
/* Whether the entry has been removed or replaced. A file that exists can give ENOENT too. */
bool walk_entry_is_gone(const struct walk *walk);
bool same_file(const struct statx *a, const struct statx *b);
/* statx() that follows no symlink. With an empty @name, it describes @dir. */
int stat_at(int dir, const char *name, struct statx *stat);
/* Returns 0 or an errno. */
int read_link(int dir, const char *name, struct buffer *target);

/* A walk keeps a directory open for each level, so revfsctl raises its limit on open files. */
void raise_file_limit(void);
/* Call this before running a user's command, which must get the user's own limit. */
void restore_file_limit(void);

#endif /* REVFSCTL_WALK_H */
