/* SPDX-License-Identifier: GPL-2.0 */
/* A handler is the shell that serve runs for one call. No function here waits for it. */
#ifndef REVFSCTL_HANDLER_H
#define REVFSCTL_HANDLER_H

#include <stdbool.h>
#include <sys/types.h>

#include <linux/revfs.h>

#include "lib/buffer.h"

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
/* Take its output. If it has ended, reply through @server, release it, and give true. */
bool handler_advance(struct handler *handler, int server);
/* Tell it to end, and release it without a reply. */
void handler_cancel(struct handler *handler);

#endif /* REVFSCTL_HANDLER_H */
