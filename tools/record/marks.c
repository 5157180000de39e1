// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <linux/limits.h>
#include <stdio.h>
#include <sys/xattr.h>

#include "lib/paths.h"
#include "entry.h"

/* A text attribute of sysfs is shorter than this. */
#define TEXT_LIMIT	4096
#define MARK_SIZE	32
#define USUAL_NAMES_SIZE 192
#define BLANKS		" \t\r\n"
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
	       marks->keep == MARK_YES || marks->device.type;
}

bool marks_equal(const struct marks *a, const struct marks *b)
{
	return a->read_errno == b->read_errno && a->write_errno == b->write_errno &&
	       (a->binary == MARK_YES) == (b->binary == MARK_YES) &&
	       (a->keep == MARK_YES) == (b->keep == MARK_YES) &&
	       !memcmp(&a->device, &b->device, sizeof(a->device));
}

/* The number from 1 to @max that @text is, or 0. */
static int parse_number(const char *text, int max)
{
	char *end;
	long number = strtol(text, &end, 10);

	return number >= 1 && number <= max && !end[strspn(end, BLANKS)] ? number : 0;
}

static bool parse_errno(const char *text, int *error)
{
	*error = parse_number(text, EHWPOISON);
	return *error;
}

static bool parse_device(const char *text, struct device_mark *device)
{
	char letter;
	int len = 0;

	if (sscanf(text, " %c %9u:%9u %n", &letter, &device->major, &device->minor, &len) != 3)
		return false;
	device->type = letter == 'b' ? S_IFBLK : S_IFCHR;
	return !text[len] && strchr("bc", letter) && marks_device_is_valid(device);
}

const char *marks_device_text(const struct device_mark *device)
{
	static char text[MARK_SIZE];

	sprintf(text, "%c %u:%u", S_ISBLK(device->type) ? 'b' : 'c', device->major, device->minor);
	return text;
}

bool marks_take(struct marks *marks, const char *name, const char *value, size_t len)
{
	char text[MARK_SIZE] = "";

	if (len && len < sizeof(text))
		memcpy(text, value, len);
	if (!strcmp(name, REVFS_MARK_READ_ERRNO))
		return parse_errno(text, &marks->read_errno);
	if (!strcmp(name, REVFS_MARK_WRITE_ERRNO))
		return parse_errno(text, &marks->write_errno);
	if (!strcmp(name, REVFS_MARK_DEVICE))
		return parse_device(text, &marks->device);
	if (!strcmp(name, REVFS_MARK_BINARY)) {
		marks->binary = MARK_YES;
		return parse_number(text, 1);
	}
	if (!strcmp(name, REVFS_MARK_KEEP)) {
		marks->keep = MARK_YES;
		return parse_number(text, 1);
	}
	if (!strcmp(name, NO_GUESS)) {
		marks->binary = marks->binary ?: MARK_NO;
		marks->keep = marks->keep ?: MARK_NO;
	}
	return !skip_prefix(name, REVFS_MARK_PREFIX);
}

int marks_read(int fd, struct marks *marks)
{
	static char names[XATTR_LIST_MAX];
	/* The kernel allocates and clears as much as it is offered, so offer little at first. */
	ssize_t size = flistxattr(fd, names, USUAL_NAMES_SIZE);
	char value[MARK_SIZE];

	if (size < 0 && errno == ERANGE)
		size = flistxattr(fd, names, sizeof(names));
	if (size < 0)
		return errno == EOPNOTSUPP ? 0 : -1;
	for (const char *name = names; name < names + size; name += strlen(name) + 1) {
		bool is_mark = skip_prefix(name, REVFS_MARK_PREFIX);
		ssize_t len = is_mark ? fgetxattr(fd, name, value, sizeof(value)) : 0;

		if (len < 0 && errno != ERANGE)
			return -1;
		if (!marks_take(marks, name, value, len < 0 ? 0 : len)) {
			errno = EINVAL;
			return -1;
		}
	}
	return 0;
}

/* Set the attribute to @value, or remove it if that is empty. */
static int write_mark(int fd, const char *name, const char *value)
{
	return *value ? fsetxattr(fd, name, value, strlen(value), 0) : fremovexattr(fd, name);
}

static int change_number(int fd, const char *name, int old, int number)
{
	char text[MARK_SIZE];

	if (number == old)
		return 0;
	sprintf(text, "%d", number);
	return write_mark(fd, name, number ? text : "");
}

int marks_change(int fd, const struct marks *old, const struct marks *marks)
{
	const struct device_mark *device = &marks->device;

	if (memcmp(&old->device, device, sizeof(*device)) &&
	    write_mark(fd, REVFS_MARK_DEVICE, device->type ? marks_device_text(device) : ""))
		return -1;
	if (change_number(fd, REVFS_MARK_BINARY, old->binary == MARK_YES,
			  marks->binary == MARK_YES) ||
	    change_number(fd, REVFS_MARK_KEEP, old->keep == MARK_YES, marks->keep == MARK_YES) ||
	    change_number(fd, REVFS_MARK_READ_ERRNO, old->read_errno, marks->read_errno))
		return -1;
	return change_number(fd, REVFS_MARK_WRITE_ERRNO, old->write_errno, marks->write_errno);
}

int marks_forbid_guess(int fd)
{
	return write_mark(fd, NO_GUESS, "1");
}
