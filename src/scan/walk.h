/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The walk that every scan makes: a subtree's entries, straight from the tree,
 * depth first and in cookie order, with no lock held while one is visited.
 *
 * The cursor holds the cookie of each directory entered and, last, the next cookie
 * to list. A walk that resumes follows it down from the top, so no cursor can name
 * a place outside the subtree.
 *
 * The functions are inline so that the call of the visitor is a direct one.
 */
#ifndef _REVFS_SCAN_WALK_H
#define _REVFS_SCAN_WALK_H

#include <linux/sched/signal.h>

#include "scan/scan.h"

#define REVFS_SCAN_PATH_MAX	(REVFS_BULK_DEPTH * (NAME_MAX + 1))

/* A visitor's answer for a directory that the walk is not to enter. */
#define REVFS_SCAN_SKIP		1

struct revfs_scan {
	const void *tag;		/* of the mount that the scan came through */
	u32 depth;
	u32 cursor[REVFS_BULK_DEPTH];
	/* For each level down to @depth: its directory, held unless it is the top, ... */
	struct revfs_dir *dirs[REVFS_BULK_DEPTH];
	u16 prefix[REVFS_BULK_DEPTH];	/* ... and the length of its path with the slash */
	struct revfs_listing listing;
	char path[REVFS_SCAN_PATH_MAX];	/* of the entry being visited, with no NUL */
};

struct revfs_visitor {
	/* An entry of the directory at scan->depth. Returns 0, REVFS_SCAN_SKIP or an error. */
	int (*visit)(struct revfs_scan *scan, const struct revfs_entry *entry, size_t path_len);
	/* Optional: the directory at scan->depth has no more entries. */
	int (*leave)(struct revfs_scan *scan);
};

/* The directory that is being listed. */
static inline struct revfs_dir *revfs_scan_dir(const struct revfs_scan *scan)
{
	return scan->dirs[scan->depth];
}

static inline bool revfs_scan_is_deepest(const struct revfs_scan *scan)
{
	return scan->depth == REVFS_BULK_DEPTH - 1;
}

/* Put the entry's name at the end of the path, and return the path's length. */
static __always_inline size_t revfs_scan_extend(struct revfs_scan *scan,
						const struct revfs_entry *entry)
{
	size_t prefix = scan->prefix[scan->depth];

	memcpy(scan->path + prefix, scan->listing.names + entry->name_offset, entry->name_len);
	return prefix + entry->name_len;
}

static inline bool revfs_scan_can_descend(const struct revfs_scan *scan,
					  const struct revfs_entry *entry)
{
	return entry->type == DT_DIR && !revfs_scan_is_deepest(scan);
}

static inline void revfs_scan_descend(struct revfs_scan *scan, const struct revfs_entry *entry,
				      size_t path_len)
{
	scan->cursor[scan->depth++] = entry->cookie;
	scan->dirs[scan->depth] = revfs_as_dir(revfs_hold(entry->node));
	scan->prefix[scan->depth] = path_len + 1;
	scan->path[path_len] = '/';
}

static inline void revfs_scan_list(struct revfs_scan *scan)
{
	revfs_copy_entries(scan->dirs[scan->depth], scan->tag, scan->cursor[scan->depth],
			   &scan->listing, true);
}

static inline void revfs_scan_put_listing(struct revfs_scan *scan)
{
	for (unsigned int i = 0; i < scan->listing.count; i++)
		revfs_put(scan->listing.entries[i].node);
}

/* Follow the cursor down. Where a directory has gone, go on with what follows it. */
static inline void revfs_scan_resume(struct revfs_scan *scan)
{
	const struct revfs_entry *entry = &scan->listing.entries[0];
	u32 depth = scan->depth;
	bool found = true;

	for (scan->depth = 0; found && scan->depth < depth; ) {
		revfs_scan_list(scan);
		found = scan->listing.count && entry->cookie == scan->cursor[scan->depth] &&
			revfs_scan_can_descend(scan, entry);
		if (found)
			revfs_scan_descend(scan, entry, revfs_scan_extend(scan, entry));
		revfs_scan_put_listing(scan);
	}
}

/* Visit one listing of the present level. A directory is always the last of a listing. */
static __always_inline int revfs_scan_listing(struct revfs_scan *scan,
					      const struct revfs_visitor *visitor)
{
	for (unsigned int i = 0; i < scan->listing.count; i++) {
		const struct revfs_entry *entry = &scan->listing.entries[i];
		size_t path_len = revfs_scan_extend(scan, entry);
		int ret = fatal_signal_pending(current) ? -EINTR :
			  visitor->visit(scan, entry, path_len);

		if (ret < 0)
			return ret;
		if (revfs_scan_can_descend(scan, entry) && ret != REVFS_SCAN_SKIP) {
			revfs_scan_descend(scan, entry, path_len);
			scan->cursor[scan->depth] = 0;
		} else {
			scan->cursor[scan->depth] = entry->cookie + 1;
		}
	}
	return 0;
}

/*
 * Walk below @top from the cursor, to the end or to the first error. After an
 * error the cursor stands at the entry that gave it.
 */
static __always_inline int revfs_scan_walk(struct revfs_scan *scan, struct revfs_dir *top,
					   const struct revfs_visitor *visitor)
{
	int err = 0;

	scan->dirs[0] = top;
	revfs_scan_resume(scan);
	while (!err) {
		revfs_scan_list(scan);
		if (scan->listing.count) {
			err = revfs_scan_listing(scan, visitor);
			revfs_scan_put_listing(scan);
		} else {
			err = visitor->leave ? visitor->leave(scan) : 0;
			if (!scan->depth)
				break;
			revfs_put(&scan->dirs[scan->depth--]->node);
			scan->cursor[scan->depth]++;
		}
		cond_resched();
	}
	for (u32 depth = scan->depth; depth; depth--)
		revfs_put(&scan->dirs[depth]->node);
	return err;
}

#endif /* _REVFS_SCAN_WALK_H */
