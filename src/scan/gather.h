/* SPDX-License-Identifier: GPL-2.0 */
/* A set that is being built, perhaps from a "base": an earlier set of the same directory. */
#ifndef _REVFS_GATHER_H
#define _REVFS_GATHER_H

#include "scan/set.h"
#include "scan/walk.h"

/* What the base has in one directory and the walk has not passed yet. Zero for nothing. */
struct revfs_inheritance {
	u32 dir, end_dir;		/* indexes of the base's listed directories */
	u32 item, end_item;		/* and of its items */
	bool same_access;		/* the directory's change count is as it was */
};

/* A directory that the walk is in, at one depth. */
struct revfs_gather_level {
	u32 listed;			/* its index in the set */
	struct revfs_inheritance rest;
	struct revfs_item item;		/* if an object begins here: all but its plan */
	struct revfs_gather_level *owner;	/* its object's top directory, or NULL */
	DECLARE_BITMAP(wanted, REVFS_CLASS_MAX_FIELDS);	/* in the owner: by entry number */
};

struct revfs_gather {
	struct revfs_set *set;
	const struct revfs_set *base;	/* or NULL */
	bool privileged;
	struct revfs_prober prober;
	struct revfs_scan scan;
	struct revfs_gather_level levels[REVFS_BULK_DEPTH];
	struct revfs_plan *file_plans[REVFS_SORTS];
	struct rb_root object_plans;
	struct revfs_plan *heirs[];	/* by the index of a plan of the base: the set's own */
};

/* gather.c */
struct revfs_plan *revfs_file_plan(struct revfs_gather *gather, const struct revfs_node *node);
int revfs_add_item(struct revfs_set *set, const struct revfs_item *item, const char *path,
		   size_t path_len);
struct revfs_listed *revfs_add_listed(struct revfs_set *set, const struct revfs_listed *listed);

/* renew.c */
bool revfs_is_unchanged(const struct revfs_set *set, const struct revfs_listed *top);
void revfs_inheritance_init(struct revfs_inheritance *rest, const struct revfs_set *base,
			    const struct revfs_listed *old, unsigned int changes);
int revfs_inherit(struct revfs_gather *gather, const struct revfs_entry *entry,
		  const struct revfs_listed **old);
void revfs_retire_moved(struct revfs_set *set);

#endif /* _REVFS_GATHER_H */
