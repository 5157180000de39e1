// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <linux/limits.h>
#include <stdio.h>
#include <sys/xattr.h>

#include <linux/revfs.h>

#include "entry.h"

/* A text attribute of sysfs is shorter than this. */
#define TEXT_LIMIT 4096
/*
 * Outside a control mount, a missing mark is guessed. This attribute forbids that. It is not
 * named user.revfs.*, or a control mount would refuse it when "cp -a" brings it there.
 */
#define NO_GUESS "user.revfsctl.no_guess"

/* These binary attributes often cannot be read, so only their names show what they are. */
static bool has_binary_name(const char *name)
{
	return !strcmp(name, "rom") || !strcmp(name, "vpd") || !strcmp(name, "eeprom") ||
	       !strcmp(name, "nvmem") || !fnmatch("resource[0-9]*", name, 0);
}

static bool looks_binary(const char *name, const char *value, size_t len)
{
	if (!len)
		return has_binary_name(name);
	return len >= TEXT_LIMIT || memchr(value, 0, len) || memchr(value, 0xff, len);
}

/* A write to uevent sends an event, and does not change what the file reads as. */
static bool looks_kept(const char *name)
{
	return !strcmp(name, "uevent");
}

void marks_guess(struct marks *marks, const char *name, const char *value, size_t len)
{
	if (marks->binary == MARK_UNKNOWN)
		marks->binary = looks_binary(name, value, len) ? MARK_YES : MARK_NO;
	if (marks->keep == MARK_UNKNOWN)
		marks->keep = looks_kept(name) ? MARK_YES : MARK_NO;
}

void marks_forget_obvious(struct marks *marks, const char *name, const char *value, size_t len)
{
	if (marks->binary == MARK_NO && !looks_binary(name, value, len))
		marks->binary = MARK_UNKNOWN;
	if (marks->keep == MARK_NO && !looks_kept(name))
		marks->keep = MARK_UNKNOWN;
}

bool marks_defy_guess(struct marks marks, const char *name, const char *value, size_t len)
{
	marks_forget_obvious(&marks, name, value, len);
	return marks.binary == MARK_NO || marks.keep == MARK_NO;
}

bool marks_any(const struct marks *marks)
{
	return marks->read_errno || marks->write_errno || marks->binary == MARK_YES ||
	       marks->keep == MARK_YES;
}

/* The number from 1 to @max that an attribute holds, or -1 and errno. */
static int read_number(int fd, const char *name, int max)
{
	char text[16] = "", *end;
	long number;

	if (fgetxattr(fd, name, text, sizeof(text) - 1) < 0 && errno != ERANGE)
		return -1;
	number = strtol(text, &end, 10);
	if (number >= 1 && number <= max && !end[strspn(end, " \t\r\n")])
		return number;
	errno = EINVAL;
	return -1;
}

static int read_mark(int fd, const char *name, struct marks *marks)
{
	if (!strcmp(name, REVFS_MARK_READ_ERRNO))
		return marks->read_errno = read_number(fd, name, EHWPOISON);
	if (!strcmp(name, REVFS_MARK_WRITE_ERRNO))
		return marks->write_errno = read_number(fd, name, EHWPOISON);
	if (!strcmp(name, REVFS_MARK_BINARY)) {
		marks->binary = MARK_YES;
		return read_number(fd, name, 1);
	}
	if (!strcmp(name, REVFS_MARK_KEEP)) {
		marks->keep = MARK_YES;
		return read_number(fd, name, 1);
	}
	if (!strcmp(name, NO_GUESS)) {
		marks->binary = marks->binary ?: MARK_NO;
		marks->keep = marks->keep ?: MARK_NO;
	}
	if (strncmp(name, REVFS_MARK_PREFIX, strlen(REVFS_MARK_PREFIX)))
		return 0;
	errno = EINVAL;
	return -1;
}

int marks_read(int fd, struct marks *marks)
{
	static char names[XATTR_LIST_MAX];
	ssize_t len = flistxattr(fd, names, sizeof(names));

	if (len < 0)
		return errno == EOPNOTSUPP ? 0 : -1;
	for (const char *name = names; name < names + len; name += strlen(name) + 1) {
		if (read_mark(fd, name, marks) < 0)
			return -1;
	}
	return 0;
}

static int write_number(int fd, const char *name, int number)
{
	char text[16];

	return number ? fsetxattr(fd, name, text, sprintf(text, "%d", number), 0) : 0;
}

int marks_write(int fd, const struct marks *marks)
{
	if (write_number(fd, REVFS_MARK_BINARY, marks->binary == MARK_YES) ||
	    write_number(fd, REVFS_MARK_KEEP, marks->keep == MARK_YES) ||
	    write_number(fd, REVFS_MARK_READ_ERRNO, marks->read_errno))
		return -1;
	return write_number(fd, REVFS_MARK_WRITE_ERRNO, marks->write_errno);
}

int marks_forbid_guess(int fd)
{
	return write_number(fd, NO_GUESS, 1);
}
