/* SPDX-License-Identifier: GPL-2.0 */
/* Scans read many values at once: sets, and the bulk read. This is what the two share. */
#ifndef _REVFS_SCAN_H
#define _REVFS_SCAN_H

#include "file/open.h"

/*
 * Only the files scan/object_*.c know what an object is. Without object/ they are not
 * built, and the compiler drops the calls of them, which all depend on this constant.
 */
#define REVFS_SCANS_OBJECTS	__is_defined(REVFS_HAS_OBJECTS)

struct revfs_class_entry;
struct revfs_modes;

static __always_inline bool revfs_is_field(const struct revfs_entry *entry)
{
	return REVFS_SCANS_OBJECTS && revfs_entry_is_lazy(entry);
}

static inline void revfs_scope_init(struct revfs_scope *scope, const struct file *dir)
{
	const struct revfs_super *super = revfs_super_of(file_inode(dir)->i_sb);

	*scope = (struct revfs_scope){ super->observer.tag, super->mount, super->type->like_sysfs };
}

/* Point a scan's @file at a node that was listed. False if it has gone to another tag since. */
static __always_inline bool revfs_scan_open(struct revfs_file *file, struct revfs_node *node)
{
	file->node = node;
	file->gen = revfs_visible_gen(node);
	if (likely(!node->has_tag))
		return true;
	/* A generation that began under a new tag shows it; pairs with revfs_begin_generation(). */
	smp_rmb();
	return revfs_tag_of(node) == file->scan->tag;
}

/* The status of a value whose read gave @err, in a generation that may be over by now. */
static inline u16 revfs_status_of(int err, bool gone)
{
	if (gone)
		return REVFS_STATUS_GONE;
	/* A set's read is not restarted for the sake of one value. */
	if (revfs_is_interruption(err))
		err = -EINTR;
	return min_t(unsigned int, -err, MAX_ERRNO);
}

/* What a scan keeps while it reads fields as text. */
struct revfs_field_scan {
	struct revfs_file *dir;		/* the fields' directory, or an ancestor in the object */
	const struct revfs_modes *modes;	/* the object's when a set found it, or NULL */
	struct revfs_node *last;	/* starts as NULL; put it at the end of the scan */
	/* Only for the bulk read: */
	u64 refreshed;			/* the inode number of the last object to be refreshed */
	int refresh_err;		/* and what came of that */
	bool no_dump;			/* of the node or field that is being output */
};

/* The field has been removed, hidden or left out. No callback can return this. */
#define REVFS_FIELD_GONE	1

/* object_text.c */
struct revfs_node *revfs_entry_node(struct revfs_node *top, const struct revfs_class_entry *entry);
int revfs_field_scan(struct revfs_field_scan *scan, const struct revfs_class_entry *entry,
		     bool refresh, struct revfs_version *version);
int revfs_bulk_field(struct revfs_field_scan *scan, struct revfs_dir *dir, u32 cookie,
		     struct revfs_version *version);
void revfs_field_stat(struct revfs_dir *dir, u32 cookie, struct revfs_stat *stat);

/* bulk.c */
long revfs_bulk_read(struct file *filp, void __user *arg, size_t size);

#endif /* _REVFS_SCAN_H */
