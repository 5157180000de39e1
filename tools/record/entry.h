/* SPDX-License-Identifier: GPL-2.0 */
/* What is known of one file, symlink or directory, whether from a walk or from a recording. */
#ifndef REVFSCTL_ENTRY_H
#define REVFSCTL_ENTRY_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include <linux/revfs.h>

#include "lib/buffer.h"

/* A recording's "format". Raise it for any new key, since load refuses those it does not know. */
#define RECORDING_FORMAT 2

/*
 * Some files must not be read, but programs may look for their names. So a copy has such a file,
 * and reading it fails with this, as sysfs's own resource0 of a PCI device does.
 */
#define ERRNO_OF_UNREAD EIO

/* Marks say how a file is to behave in a view. On a file they are extended attributes. */
enum mark_flag { MARK_UNKNOWN, MARK_NO, MARK_YES };

struct device_mark {
	mode_t type;			/* S_IFBLK or S_IFCHR; 0 for none */
	unsigned int major, minor;
};

struct marks {
	int read_errno, write_errno;	/* 0 for none */
	enum mark_flag binary, keep;
	struct device_mark device;
	/* A binary file's size, if it is longer than the value that comes with it; or 0. */
	unsigned long long size;
};

/*
 * Older dumps, umockdev's recordings and plain directories do not say which files are
 * binary or keep their value. marks_guess() decides what is MARK_UNKNOWN from a file's
 * name and value. marks_forget_obvious() undoes each MARK_NO that it would guess.
 */
void marks_guess(struct marks *marks, const char *name, const char *value, size_t len);
void marks_forget_obvious(struct marks *marks, const char *name, const char *value, size_t len);
/* Whether a flag is MARK_NO that marks_guess() would have made MARK_YES. */
bool marks_defy_guess(struct marks marks, const char *name, const char *value, size_t len);
bool marks_any(const struct marks *marks);
/* Whether the two give a file the same extended attributes. */
bool marks_equal(const struct marks *a, const struct marks *b);

static inline bool marks_device_is_valid(const struct device_mark *device)
{
	return device->major && device->major < 1 << 12 && device->minor < 1 << 20;
}

/* The value of the device mark, such as "b 8:0". It lasts until the next call. */
const char *marks_device_text(const struct device_mark *device);
/* Take in one extended attribute of a file. False if revfs would refuse it: see BAD_MARK. */
bool marks_take(struct marks *marks, const char *name, const char *value, size_t len);

#define BAD_MARK		"a user.revfs.* attribute has a bad name or value"
#define NO_SPECIAL_FILES	"revfs has no devices, FIFOs or sockets"

/* These return 0, or -1 and errno. Reading gives EINVAL for a mark that revfs would refuse. */
int marks_read(int fd, struct marks *marks);
/* Give these @marks to a file that has the @old ones. */
int marks_change(int fd, const struct marks *old, const struct marks *marks);
/* Make marks_read() take the flags that the file lacks as MARK_NO. */
int marks_forbid_guess(int fd);

/*
 * A large binary file may stand for a device's memory: huge, and mostly zeros. It is held as
 * a value, which is its first bytes, and extents, which are the pieces further on that are
 * not zero. The extents lie one after another in a buffer, by rising offset.
 */
struct extent {
	uint64_t offset, len;
	char bytes[];
};

void extent_add(struct buffer *extents, uint64_t offset, const char *bytes, size_t len);
/* The first extent if @previous is NULL, and NULL after the last. */
const struct extent *extent_next(const struct buffer *extents, const struct extent *previous);

#define NO_OWNER ((uid_t)-1)

struct tree_entry {
	mode_t mode;
	uid_t uid;			/* either may be NO_OWNER */
	gid_t gid;
	struct timespec times[2];	/* as for utimensat() */
	const char *value;		/* or a symlink's target, which a NUL follows */
	size_t len;
	struct buffer extents;		/* borrowed, as @value is */
	int error;			/* the errno from reading the original, or 0 */
	struct marks marks;
};

/* An entry whose owner and times will be those of any new file. */
static inline struct tree_entry entry_with_mode(mode_t mode)
{
	return (struct tree_entry){
		.mode = mode, .uid = NO_OWNER, .gid = NO_OWNER, .value = "",
		.times = { { .tv_nsec = UTIME_OMIT }, { .tv_nsec = UTIME_OMIT } },
	};
}

static inline struct tree_entry entry_from_stat(const struct statx *stat)
{
	return (struct tree_entry){
		.mode = stat->stx_mode, .uid = stat->stx_uid, .gid = stat->stx_gid, .value = "",
		.times = {
			{ stat->stx_atime.tv_sec, stat->stx_atime.tv_nsec },
			{ stat->stx_mtime.tv_sec, stat->stx_mtime.tv_nsec },
		},
	};
}

#endif /* REVFSCTL_ENTRY_H */
