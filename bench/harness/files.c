// SPDX-License-Identifier: GPL-2.0
/*
 * Checked file operations, and the making of trees. User space cannot create
 * files in sysfs or in a provider's tree, so there it asks the yardstick module.
 */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness.h"

#define DROP_CACHES	"/proc/sys/vm/drop_caches"

void *zalloc(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (!memory)
		err(1, "calloc");
	return memory;
}

/* @path has room for PATH_MAX bytes. */
void format_path(char *path, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (vsnprintf(path, PATH_MAX, format, args) >= PATH_MAX)
		errx(1, "%.60s...: the path is too long", path);
	va_end(args);
}

static bool is_line(const char *text, size_t len, const char *line)
{
	return len == strlen(line) + 1 && !memcmp(text, line, len - 1) && text[len - 1] == '\n';
}

/* What was read from @path must be the line @expect, unless that is NULL. */
void check_text(const char *path, const char *text, size_t len, const char *expect)
{
	if (expect && !is_line(text, len, expect))
		errx(1, "%s does not hold '%s'", path, expect);
}

/* One open, one read and one close. */
void read_value(const char *path, const char *expect)
{
	int fd = open(path, O_RDONLY);
	char text[4096];
	ssize_t len;

	if (fd < 0)
		err(1, "open %s", path);
	len = read(fd, text, sizeof(text));
	if (len < 0)
		err(1, "read %s", path);
	check_text(path, text, len, expect);
	if (close(fd))
		err(1, "close %s", path);
}

/* The file must be new. */
void write_value(int dir, const char *path)
{
	int fd = openat(dir, path, O_WRONLY | O_CREAT | O_EXCL, 0644);

	if (fd < 0)
		err(1, "create %s", path);
	if (write(fd, VALUE, VALUE_LEN) != VALUE_LEN || close(fd))
		err(1, "write %s", path);
}

void open_control(struct target *target)
{
	char path[PATH_MAX];

	target->control = -1;
	if (!opt.control)
		return;
	format_path(path, "%s/%s", opt.control, target->label);
	target->control = open(path, O_WRONLY | O_CLOEXEC);
	if (target->control < 0 && errno != ENOENT)
		err(1, "%s", path);
}

/* Give the yardstick a command. Returns 0, or -1 with errno set. */
int control(const struct target *target, char verb, const char *argument)
{
	char command[PATH_MAX];

	format_path(command, "%c %s", verb, argument);
	return write(target->control, command, strlen(command)) < 0 ? -1 : 0;
}

/* Its parent must exist; the directory itself may. */
void make_dir(const struct target *target, const char *relative)
{
	char path[PATH_MAX];

	format_path(path, "%s/%s", target->path, relative);
	if (!access(path, F_OK))
		return;
	if (target->control >= 0 ? control(target, 'd', relative) : mkdir(path, 0755))
		err(1, "mkdir %s", path);
}

/* Make what is missing of a directory and its parents, below the target. */
void make_dirs(const struct target *target, const char *relative)
{
	char prefix[PATH_MAX];

	for (const char *end = strchr(relative, '/'); end; end = strchr(end + 1, '/')) {
		format_path(prefix, "%.*s", (int)(end - relative), relative);
		make_dir(target, prefix);
	}
	make_dir(target, relative);
}

/* The file must be new. */
void make_file(const struct target *target, const char *relative)
{
	char path[PATH_MAX];

	if (target->control < 0) {
		format_path(path, "%s/%s", target->path, relative);
		write_value(AT_FDCWD, path);
	} else if (control(target, 'f', relative)) {
		err(1, "create %s/%s", target->path, relative);
	}
}

void make_file_if_missing(const struct target *target, const char *relative)
{
	char path[PATH_MAX];

	format_path(path, "%s/%s", target->path, relative);
	if (access(path, F_OK))
		make_file(target, relative);
}

void remove_file(const struct target *target, const char *relative)
{
	char path[PATH_MAX];

	if (target->control < 0) {
		format_path(path, "%s/%s", target->path, relative);
		if (unlink(path))
			err(1, "unlink %s", path);
	} else if (control(target, 'r', relative)) {
		err(1, "remove %s/%s", target->path, relative);
	}
}

void drop_caches(void)
{
	int fd = open(DROP_CACHES, O_WRONLY);

	/* The first pass only ages what was used lately. */
	for (int pass = 0; pass < 2; pass++)
		if (fd < 0 || pwrite(fd, "2", 1, 0) != 1)
			err(1, DROP_CACHES);
	close(fd);
	/* Most of it is freed after an RCU grace period, which is no part of the round. */
	usleep(100000);
}

void become_user(void)
{
	if (opt.user && (setgroups(0, NULL) || setgid(opt.user) || setuid(opt.user)))
		err(1, "cannot become user %ld", opt.user);
}
