/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hidden directory in which an import or a load is built, and the step that makes it
 * the destination. Functions that return -1 have reported why.
 */
#ifndef REVFSCTL_STAGE_H
#define REVFSCTL_STAGE_H

#include "lib/mount.h"
#include "lib/walk.h"

enum stage_kind {
	STAGE_NEW,	/* beside the destination, which does not exist; takes its name */
	STAGE_REPLACE,	/* beside an empty directory; takes its place */
	STAGE_INSIDE,	/* in an empty directory that cannot be replaced; its entries move up */
};

enum stage_place { STAGE_ON_REVFS, STAGE_ANYWHERE };

struct stage {
	const char *destination;	/* as the user gave it */
	enum stage_kind kind;
	struct statx existing;		/* of the destination; not set for STAGE_NEW */
	char *final_name;		/* the destination's name in @parent */
	enum stage_place place;
	int type;			/* from mount_type() */
	struct revfs_stats limits;	/* not set if @type is NOT_REVFS */
	int parent;
	char name[32];			/* the stage's, in @parent; empty if not to be removed */
	int fd;
	struct statx stat;
};

int stage_begin(struct stage *stage, const char *destination, enum stage_place place);
int stage_publish(struct stage *stage);
/* After stage_begin(), whatever it returned. Removes what was not published. */
void stage_end(struct stage *stage);

#endif /* REVFSCTL_STAGE_H */
