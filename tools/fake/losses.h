/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A server has files, but programs use paths. This notices when a path that serve was given
 * stops leading to its file, as after "sed -i", and reports that.
 */
#ifndef REVFSCTL_LOSSES_H
#define REVFSCTL_LOSSES_H

#include <stdbool.h>
#include <sys/stat.h>

enum path_state { PATH_SERVED, PATH_MISSING, PATH_REPLACED };

struct served_path {
	const char *path;
	dev_t device;
	ino_t ino;
	enum path_state state;
	unsigned int nr_calls;	/* its commands that are running; the caller keeps this count */
};

struct losses {
	int inotify;		/* readable when a path may have changed; or -1 */
	struct served_path *paths;
	size_t count;
	bool any_replaced;
};

/* Add the next path, which leads to the file that @stat describes. */
void losses_add(struct losses *losses, const char *path, const struct stat *stat);
/* Begin to watch them all. A failure is only warned of, since the files can still be served. */
void losses_watch(struct losses *losses);
/* Report what has happened to one path, or to all, since it was last checked. */
void losses_check(struct losses *losses, struct served_path *served);
void losses_check_all(struct losses *losses);
/* Whether @inotify had anything to read. */
bool losses_take_events(const struct losses *losses);

#endif /* REVFSCTL_LOSSES_H */
