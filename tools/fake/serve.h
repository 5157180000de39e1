/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of serve: running the user's commands, and noticing files that it has lost. */
#ifndef REVFSCTL_SERVE_H
#define REVFSCTL_SERVE_H

#include <stdbool.h>
#include <sys/stat.h>

#include <linux/revfs.h>

#include "lib/buffer.h"

/* A handler is the shell that serve runs for one call. No function here waits for it. */
struct handler {
	const char *path;
	struct revfs_request request;
	pid_t pid;			/* also its process group; 0 if it did not start */
	int output;			/* a pipe from a read's command until that ends, or -1 */
	unsigned long long printed;	/* how many bytes have come from there */
	struct buffer reply;		/* a struct revfs_reply, and the bytes asked for */
};

/* A write's bytes follow @request. If the command cannot be run, the call will fail with EIO. */
void handler_start(struct handler *handler, const struct revfs_request *request,
		   const char *command, const char *path);
/* Read the shell's output. If it has ended, reply through @server, free it, and return true. */
bool handler_advance(struct handler *handler, int server);
/* Send the shell's process group SIGTERM, and free the handler without a reply. */
void handler_cancel(struct handler *handler);

enum path_state { PATH_SERVED, PATH_MISSING, PATH_REPLACED };

struct served_path {
	const char *path;
	dev_t device;
	ino_t ino;
	enum path_state state;
	unsigned int nr_calls;	/* its commands that are running; the caller keeps this count */
};

/*
 * A server has files, but programs use paths. A loss is a path that serve was given, and that
 * has stopped leading to its file, as after "sed -i".
 */
struct losses {
	int inotify;		/* readable when a path may have changed; or -1 */
	struct served_path *paths;
	size_t count;
	bool any_replaced;
};

/* Add the next path, which leads to the file that @stat describes. */
void losses_add(struct losses *losses, const char *path, const struct stat *stat);
/* Begin to watch all the paths. A failure is only a warning: the files can still be served. */
void losses_watch(struct losses *losses);
/* Report what has happened to one path, or to all, since it was last checked. */
void losses_check(struct losses *losses, struct served_path *served);
void losses_check_all(struct losses *losses);
/* Read the events that are waiting on ->inotify. Returns whether there were any. */
bool losses_take_events(const struct losses *losses);

#endif /* REVFSCTL_SERVE_H */
