/* SPDX-License-Identifier: GPL-2.0 */
/* What the two ways to dump a tree share: dump.c walks it, and dump_scan.c scans it. */
#ifndef REVFSCTL_DUMP_H
#define REVFSCTL_DUMP_H

#include "real.h"
#include "source.h"

struct dump {
	struct source source;
	bool json, failed;
	char *place;			/* see real_place() */
	struct selection selection;	/* for --device; without it, its top is NULL */
	struct buffer udev;

	/* These serve a walk that leaves out what not everyone may read. */
	bool public_only;
	bool privileged;		/* the caller had capabilities, until they were dropped */
	unsigned long closed_levels;	/* how far the walk is inside a non-public directory */
	unsigned long long withheld;

	struct buffer path;	/* of the directory being scanned: empty, or with a final slash */
};

void dump_failed(struct dump *dump, const char *path, const char *cause);

bool may_scan(int dir);
void dump_by_scan(struct dump *dump, int dir);

/*
 * Printing, in print.c. A failure to write ends the program. @record's offsets and path_len are
 * not used: a walk has no buffer for them to point into. Of @more, which may be NULL, only the
 * marks and the extents are used.
 */
void print_entry(const struct revfs_record *record, const char *path, size_t path_len,
		 const char *value, const struct tree_entry *more, bool json);
/* Add to the JSON of the last entry, which is a uevent, what udev knows of its device. */
void print_device(const struct device *device);
/* Before the first entry. @place may be NULL. If @brief, inode numbers and times are left out. */
void print_begin(const char *place, bool brief);
/* Add "last":true, which says that the recording is complete. */
void print_last(void);
void print_flush(void);

#endif /* REVFSCTL_DUMP_H */
