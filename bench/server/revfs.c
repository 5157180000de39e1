// SPDX-License-Identifier: GPL-2.0
/* Serve the reads of one file of a control tree. */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <linux/revfs.h>

#include "../harness/value.h"
#include "server.h"

static int take_over(const char *dir, char *path)
{
	struct revfs_serve serve = { .calls = REVFS_CALL_READ };
	int root = open(dir, O_RDONLY | O_DIRECTORY), server;

	if (root < 0)
		err(1, "%s", dir);
	server = ioctl(root, REVFS_IOC_OPEN_SERVER, &(struct revfs_open_server){});
	if (server < 0)
		err(1, "cannot open a server on %s", dir);
	serve.fd = openat(root, path, O_PATH);
	if (serve.fd < 0 || ioctl(server, REVFS_IOC_SERVE, &serve))
		err(1, "cannot serve %s/%s", dir, path);
	close(serve.fd);
	close(root);
	return server;
}

static void answer(int fd)
{
	static union {
		struct revfs_request request;
		char bytes[REVFS_REQUEST_MAX];
	} in;
	static struct {
		struct revfs_reply reply;
		char value[sizeof(VALUE)];
	} out = { .value = VALUE };
	ssize_t len = read(fd, &in, sizeof(in));

	/* The file has gone. */
	if (!len)
		exit(0);
	if (len < 0)
		err(1, "cannot read a request");
	out.reply.id = in.request.id;
	if (write(fd, &out, sizeof(out.reply) + VALUE_LEN) < 0)
		err(1, "cannot reply");
}

const struct protocol revfs_protocol = { .name = "revfs", .start = take_over, .answer = answer };
