// SPDX-License-Identifier: GPL-2.0
/* Removals beside sleeping callbacks, and of files that are open; see yardstick/drains.c. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "harness.h"

#define SLEEPER_STACK	(64 * 1024)

static void command(const struct target *target, char verb, long count)
{
	char argument[PATH_MAX];

	format_path(argument, "%ld", count);
	if (control(target, verb, argument))
		err(1, "'%c %ld' for %s", verb, count, target->label);
}

static int open_in(int dir, const char *path)
{
	int fd = openat(dir, path, O_RDONLY);

	if (fd < 0)
		err(1, "open %s", path);
	return fd;
}

static void *sleep_in(void *fd)
{
	char byte;

	/* Only the end of the program ends this read. */
	errx(1, "a sleeper's read gave %zd", read((long)fd, &byte, 1));
}

static long count_asleep(const struct target *target)
{
	char path[PATH_MAX], text[32] = "";
	int fd;

	format_path(path, "%s/asleep", target->path);
	fd = open_in(AT_FDCWD, path);
	if (read(fd, text, sizeof(text) - 1) < 0)
		err(1, "read %s", path);
	close(fd);
	return atol(text);
}

/* Each sleeper has an object of its own, in the tree from which others will be removed. */
static void start_sleepers(struct target *target, int workers)
{
	long files = opt.objects + opt.sleepers + 100;
	char path[PATH_MAX];
	pthread_attr_t attr;
	pthread_t thread;

	(void)workers;
	if (!opt.objects || target->control < 0)
		errx(1, "%s needs --objects, and --control for %s", opt.workload->name,
		     target->label);
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files, files }))
		err(1, "cannot open %ld files", files);
	command(target, 's', opt.sleepers);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, SLEEPER_STACK);
	for (long i = 0; i < opt.sleepers; i++) {
		format_path(path, "%s/sleepers/%ld/wait", target->path, i);
		errno = pthread_create(&thread, &attr, sleep_in,
				       (void *)(long)open_in(AT_FDCWD, path));
		if (errno)
			err(1, "cannot start sleeper %ld", i);
	}
	while (count_asleep(target) < opt.sleepers)
		usleep(10000);
}

static void make_plain(struct worker *worker)
{
	command(worker->target, 'o', opt.objects);
}

static void make_open(struct worker *worker)
{
	int *fds = worker->data = zalloc(opt.objects, sizeof(*fds));

	command(worker->target, 'o', opt.objects);
	for (long i = 0; i < opt.objects; i++) {
		format_path(worker->path, "%s/top/%ld/held", worker->target->path, i);
		fds[i] = open_in(AT_FDCWD, worker->path);
	}
}

static void make_chain(struct worker *worker)
{
	int dir, *fds = worker->data = zalloc(opt.objects, sizeof(*fds));

	command(worker->target, 'c', opt.objects);
	format_path(worker->path, "%s/top", worker->target->path);
	dir = open_in(AT_FDCWD, worker->path);
	for (long i = 0; i < opt.objects; i++) {
		int below = open_in(dir, "0");

		close(dir);
		dir = below;
		fds[i] = open_in(dir, "held");
	}
	close(dir);
}

static long remove_each(struct worker *worker)
{
	command(worker->target, 'r', opt.objects);
	return opt.objects;
}

static long remove_async(struct worker *worker)
{
	command(worker->target, 'a', opt.objects);
	return opt.objects;
}

static long remove_top(struct worker *worker)
{
	command(worker->target, 't', 0);
	return opt.objects;
}

/* The objects must be gone, their open files dead, and the sleepers still asleep. */
static void check_gone(struct worker *worker)
{
	const int *fds = worker->data;
	char byte;

	format_path(worker->path, "%s/top/0", worker->target->path);
	if (!access(worker->path, F_OK) || count_asleep(worker->target) != opt.sleepers)
		errx(1, "%s is still there, or a sleeper has woken", worker->path);
	for (long i = 0; fds && i < opt.objects; i++) {
		if (read(fds[i], &byte, 1) >= 0 || errno != ENODEV)
			errx(1, "an open file has outlived its removal");
		close(fds[i]);
	}
}

#define DRAIN_WORKLOAD(_name, _help, _enter, _op) {					\
	.name = _name, .help = _help, .flags = COLD | ONCE | BATCH | SOLO, .loops = 1,	\
	.prepare = start_sleepers, .enter = _enter, .op = _op, .leave = check_gone }

const struct workload drain_workloads[] = {
	DRAIN_WORKLOAD("drain-plain", "DIR: remove --objects objects, beside --sleepers",
		       make_plain, remove_each),
	DRAIN_WORKLOAD("drain-async", "DIR: remove them asynchronously, with an open file each",
		       make_open, remove_async),
	DRAIN_WORKLOAD("drain-chain", "DIR: remove a chain of them, with an open file each",
		       make_chain, remove_top),
	{}
};
