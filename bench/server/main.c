// SPDX-License-Identifier: GPL-2.0
/*
 * revfs-bench-server: answer every read of one file with the harness's value.
 *
 *	revfs-bench-server revfs DIR PATH	DIR is a control mount, which has the file PATH
 *	revfs-bench-server fuse DIR PATH	mount on DIR a filesystem that has only PATH
 *
 * Once the file is served, it prints the server's process ID and returns.
 */
#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "server.h"

static const struct protocol *const protocols[] = { &revfs_protocol, &fuse_protocol, NULL };

static const struct protocol *find_protocol(const char *name)
{
	for (const struct protocol *const *protocol = protocols; *protocol; protocol++)
		if (!strcmp((*protocol)->name, name))
			return *protocol;
	return NULL;
}

/*
 * The harness pins its first worker to the first CPU that it may use. The plugin counts all that
 * runs on that CPU during an operation, so a server there is counted together with its client.
 */
static void join_first_worker(void)
{
	cpu_set_t cpus;
	int first = 0;

	if (sched_getaffinity(0, sizeof(cpus), &cpus))
		err(1, "sched_getaffinity");
	while (!CPU_ISSET(first, &cpus))
		first++;
	CPU_ZERO(&cpus);
	CPU_SET(first, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "cannot run on CPU %d", first);
}

int main(int argc, char **argv)
{
	const struct protocol *protocol = argc == 4 ? find_protocol(argv[1]) : NULL;
	pid_t server;
	int fd;

	if (!protocol) {
		fputs("usage: revfs-bench-server revfs|fuse DIR PATH\n", stderr);
		return 2;
	}
	join_first_worker();
	fd = protocol->start(argv[2], argv[3]);
	server = fork();
	if (server < 0)
		err(1, "fork");
	if (server) {
		printf("%d\n", server);
		return 0;
	}
	/* The shell that reads the process ID waits for the end of this stream. */
	close(STDOUT_FILENO);
	for (;;)
		protocol->answer(fd);
}
