// SPDX-License-Identifier: GPL-2.0
/*
 * Serve FILE, in the control mount CTL, as a counter. In a view each read gives the next
 * number, and a write sets it. A write of anything but a number fails with EINVAL.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <linux/revfs.h>

static long counter;
static int server;

/* A server that just ends is taken to have crashed, and its file's calls go on failing. */
static void give_back(int signal __attribute__((unused)))
{
	ioctl(server, REVFS_IOC_GIVE_BACK);
}

static void answer(const struct revfs_request *request)
{
	struct {
		struct revfs_reply reply;
		char text[32];
	} out = { .reply.id = request->id };
	size_t len = 0;
	char *end;

	if (request->type == REVFS_CALL_READ) {
		len = sprintf(out.text, "%ld\n", counter++);
	} else {
		const char *bytes = (const char *)request + request->data_offset;
		int whole = snprintf(out.text, sizeof(out.text), "%.*s", (int)request->len, bytes);
		long number = strtol(out.text, &end, 10);

		if (whole >= (int)sizeof(out.text) || end == out.text || (*end && *end != '\n'))
			out.reply.error = EINVAL;
		else
			counter = number;
	}
	/* ENOENT: the caller was killed while it waited. */
	if (write(server, &out, sizeof(out.reply) + len) < 0 && errno != ENOENT)
		err(1, "reply");
}

int main(int argc, char **argv)
{
	struct revfs_serve file = { .calls = REVFS_CALL_READ | REVFS_CALL_WRITE };
	union {
		struct revfs_request request;
		char bytes[REVFS_REQUEST_MAX];
	} in;
	int control;
	ssize_t len;

	if (argc != 3)
		errx(2, "usage: server CTL FILE");
	control = open(argv[1], O_RDONLY | O_DIRECTORY);
	server = control < 0 ? -1 : ioctl(control, REVFS_IOC_OPEN_SERVER,
					  &(struct revfs_open_server){ 0 });
	if (server < 0)
		err(1, "%s", argv[1]);
	file.fd = openat(control, argv[2], O_RDONLY);
	if (file.fd < 0 || ioctl(server, REVFS_IOC_SERVE, &file))
		err(1, "%s", argv[2]);
	signal(SIGINT, give_back);
	signal(SIGTERM, give_back);
	puts("ready");
	fflush(stdout);

	/* The read gives 0 once the file has been removed or given back. */
	while ((len = read(server, &in, sizeof(in))) > 0)
		answer(&in.request);
	if (len < 0)
		err(1, "request");
	return 0;
}
