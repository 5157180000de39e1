// SPDX-License-Identifier: GPL-2.0
#include <libgen.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "lib/buffer.h"
#include "lib/output.h"
#include "serve.h"

#define NAME_EVENTS (IN_CREATE | IN_DELETE | IN_MOVE | IN_MOVE_SELF)

void losses_add(struct losses *losses, const char *path, const struct stat *stat)
{
	losses->paths = resize(losses->paths, (losses->count + 1) * sizeof(*losses->paths));
	losses->paths[losses->count++] =
		(struct served_path){ .path = path, .device = stat->st_dev, .ino = stat->st_ino };
}

/* Watch the directory, since a watch on the file would need read permission. Frees @path. */
static bool watch_directory_of(int inotify, char *path)
{
	bool done = path && inotify_add_watch(inotify, dirname(path), NAME_EVENTS) >= 0;

	free(path);
	return done;
}

void losses_watch(struct losses *losses)
{
	losses->inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	for (size_t i = 0; i < losses->count; i++) {
		const char *path = losses->paths[i].path;

		/* If the path ends in a symlink, either that or the file can be replaced. */
		if (losses->inotify < 0 || !watch_directory_of(losses->inotify, strdup(path)) ||
		    !watch_directory_of(losses->inotify, realpath(path, NULL)))
			report(path, NULL, "warning: its loss will be reported late: inotify: %m");
	}
	losses_check_all(losses);
}

void losses_check(struct losses *losses, struct served_path *served)
{
	enum path_state state = PATH_SERVED;
	struct stat now;

	if (stat(served->path, &now))
		state = PATH_MISSING;
	else if (now.st_dev != served->device || now.st_ino != served->ino)
		state = PATH_REPLACED;
	if (state == served->state)
		return;
	served->state = state;
	if (state == PATH_REPLACED) {
		report(served->path, NULL, "replaced by a file that is not served");
		losses->any_replaced = true;
	}
	/* A command may remove its own file, as a write to a device's "remove" does. */
	if (state == PATH_MISSING && !served->nr_calls)
		report(served->path, NULL, "removed or renamed");
}

void losses_check_all(struct losses *losses)
{
	for (size_t i = 0; i < losses->count; i++)
		losses_check(losses, &losses->paths[i]);
}

bool losses_take_events(const struct losses *losses)
{
	char events[16384];

	return losses->inotify >= 0 && read(losses->inotify, events, sizeof(events)) > 0;
}
