/* SPDX-License-Identifier: GPL-2.0 */
/* What the two ways to dump a tree share: dump.c walks it, and dump_scan.c uses the bulk ioctl. */
#ifndef REVFSCTL_DUMP_H
#define REVFSCTL_DUMP_H

#include "source.h"

struct dump {
	struct source source;
	bool json, failed;

	/* For a walk that leaves out what not everyone may read. */
	bool public_only;
	bool privileged;		/* the caller had capabilities, until they were dropped */
	unsigned long closed_levels;	/* the walk's depth in a directory that is not public */
	unsigned long long withheld;

	struct buffer path;	/* of the directory being scanned: empty, or with a final slash */
};

void dump_failed(struct dump *dump, const char *path, const char *cause);

bool may_scan(int dir);
void dump_by_ioctl(struct dump *dump, int dir);

#endif /* REVFSCTL_DUMP_H */
