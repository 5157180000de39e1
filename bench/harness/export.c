// SPDX-License-Identifier: GPL-2.0
/*
 * A whole scrape: one HTTP request to "revfsctl metrics --listen", and all of its reply. The
 * exporter shares the worker's CPU, so a count has both, and the kernel's part too.
 */
#include <errno.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

#define PORT		9590
#define REQUEST		"GET /metrics HTTP/1.0\r\n\r\n"
#define PIECE		(256 << 10)
/* Pages differ only in the digits of their sample's duration. */
#define PAGE_SLACK	32

static pid_t exporter;
static size_t page_size;

/* With a network of its own, the port is free whatever else runs on the machine. */
static void make_network(void)
{
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int fd = unshare(CLONE_NEWNET) ? -1 : socket(AF_INET, SOCK_DGRAM, 0);

	if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &loopback))
		err(1, "cannot make a network namespace");
	close(fd);
}

static _Noreturn void run_exporter(const struct target *target)
{
	char relative[PATH_MAX], dir[PATH_MAX], listen[PATH_MAX];
	cpu_set_t cpus;

	objects_directory(relative);
	format_path(dir, "%s/%s", target->path, relative);
	format_path(listen, "--listen=127.0.0.1:%d", PORT);
	CPU_ZERO(&cpus);
	CPU_SET(opt.cpus.item[0], &cpus);
	become_user();
	if (!sched_setaffinity(0, sizeof(cpus), &cpus) && !prctl(PR_SET_PDEATHSIG, SIGKILL))
		execlp("revfsctl", "revfsctl", "metrics", listen, dir, NULL);
	err(1, "cannot run revfsctl");
}

static void stop_exporter(void)
{
	kill(exporter, SIGKILL);
	waitpid(exporter, NULL, 0);
}

/* Returns a socket on which the page is coming, or -1 if nothing listens yet. */
static int ask(void)
{
	struct sockaddr_in to = { AF_INET, htons(PORT), { htonl(INADDR_LOOPBACK) }, { } };
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	/* Wake once for each piece. On one CPU, each wake-up costs two task switches. */
	setsockopt(fd, SOL_SOCKET, SO_RCVLOWAT, &(int){ PIECE }, sizeof(int));
	if (!connect(fd, (struct sockaddr *)&to, sizeof(to)) &&
	    write(fd, REQUEST, strlen(REQUEST)) > 0)
		return fd;
	if (errno != ECONNREFUSED)
		err(1, "cannot ask the exporter");
	close(fd);
	return -1;
}

/* Check each line of one page, and note its size for the pages that are measured. */
static void check_page(void)
{
	char line[PATH_MAX], *end;
	long series = 0;
	FILE *page;
	int fd;

	while ((fd = ask()) < 0) {
		if (waitpid(exporter, NULL, WNOHANG))
			errx(1, "the exporter has ended");
		usleep(100000);
	}
	page = fdopen(fd, "r");
	for (page_size = 0; page && fgets(line, sizeof(line), page); page_size += strlen(line)) {
		end = strchr(line, '}');
		series += end && !strcmp(end, "} " VALUE);
	}
	if (series != opt.values)
		errx(1, "the exporter gave %ld right series, not %ld", series, opt.values);
	fclose(page);
}

static void start_exporter(struct target *target, int workers)
{
	if (exporter)
		errx(1, "export takes one target");
	make_objects(target, workers);
	make_network();
	exporter = fork();
	if (exporter < 0)
		err(1, "fork");
	if (!exporter)
		run_exporter(target);
	atexit(stop_exporter);
	check_page();
}

static void make_buffer(struct worker *worker)
{
	worker->data = memset(zalloc(1, PIECE), 1, PIECE);
}

static void change_tree(struct worker *worker)
{
	if (opt.replace)
		replace_object(worker->target);
}

static long scrape(struct worker *worker)
{
	int fd = ask();
	size_t size = 0;
	ssize_t len;

	while ((len = read(fd, worker->data, PIECE)) > 0)
		size += len;
	close(fd);
	if (len || size + PAGE_SLACK < page_size || size > page_size + PAGE_SLACK)
		errx(1, "the exporter gave %zu bytes, not about %zu", size, page_size);
	return opt.values;
}

const struct workload export_workloads[] = {
	{
		.name = "export",
		.help = "DIR: scrape --objects through revfsctl metrics --listen, --loops times",
		.flags = BATCH | SOLO | EXPORTER,
		.loops = 3,
		.prepare = start_exporter,
		.enter = make_buffer,
		.next = change_tree,
		.op = scrape,
	},
	{}
};
