/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _REVFS_STORED_H
#define _REVFS_STORED_H

#include "values/values.h"

/* The highest errno that user space may choose. The kernel's own would restart the call. */
#define REVFS_ERRNO_MAX		EHWPOISON

enum { REVFS_READS, REVFS_WRITES, REVFS_DIRECTIONS };

struct revfs_stored {
	struct revfs_node node;
	/* Written under node.lock, and read under RCU: */
	struct revfs_blob __rcu *blob;	/* NULL when empty */
	seqcount_spinlock_t epoch;	/* moves when the value is cut or replaced */
	bool large;			/* @blob is not small, and RCU does not keep it */
	/* Written under i_rwsem; read without a lock. */
	u8 errnos[REVFS_DIRECTIONS];
};

static inline struct revfs_stored *revfs_as_stored(const struct revfs_node *node)
{
	return container_of((struct revfs_node *)node, struct revfs_stored, node);
}

/* While the epoch stands, the bytes past the end of an earlier version have been appended. */
static inline unsigned int revfs_stored_epoch(const struct revfs_node *node)
{
	return raw_read_seqcount(&revfs_as_stored(node)->epoch);
}

/* The error that user space has chosen for the file's reads or writes, or 0. */
static inline int revfs_chosen_error(const struct revfs_node *node, int direction)
{
	return -READ_ONCE(revfs_as_stored(node)->errnos[direction]);
}

/* Whether a scan has got an empty version only because the file was removed under it. */
static inline bool revfs_found_vacated(const struct revfs_node *node,
				       const struct revfs_version *version)
{
	return unlikely(!version->len) && revfs_has_flag(node, REVFS_NODE_VACATED);
}

struct revfs_node *revfs_stored_alloc(struct revfs_dir *dir, const struct revfs_desc *desc);
void revfs_stored_read(struct revfs_node *node, struct revfs_version *version);
void revfs_stored_set_errno(struct revfs_node *node, int direction, u8 code);

/* For the kind that is built on this one; see fake.h. */
loff_t revfs_stored_size(const struct revfs_node *node);
void revfs_stored_vacate(struct revfs_node *node);
void revfs_stored_drop(struct revfs_node *node);

/* Writers exclude each other by a lock of the caller's. Readers do not take it. */
int revfs_stored_write(struct revfs_node *node, struct revfs_blob *data, size_t pos, bool replace);
int revfs_stored_resize(struct revfs_node *node, size_t len, bool replace);
void revfs_stored_changed(struct revfs_node *node, bool new_epoch);

#endif /* _REVFS_STORED_H */
