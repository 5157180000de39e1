/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the kinds of open file share.
 *
 * No file_operations here has an ->owner: that is one counter for the whole
 * module, written by every open, and the mount already pins the module.
 */
#ifndef _REVFS_OPEN_H
#define _REVFS_OPEN_H

#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uio.h>

#include "file/blob.h"
#include "vfs/vfs.h"

/* What poll reports for a file that can no longer be used. */
#define REVFS_POLL_DEAD		(DEFAULT_POLLMASK | EPOLLPRI | EPOLLERR)

/* Set up @file; the node's kind has yet to accept it. @scan is NULL for a real open. */
static __always_inline void revfs_file_init(struct revfs_file *file, struct revfs_node *node,
					    struct file *filp, const struct revfs_scope *scan)
{
	file->node = node;
	file->filp = filp;
	file->data = NULL;
	file->gen = revfs_visible_gen(node);
	file->scan = scan;
	file->tracked = false;
}

/* Call this just before reading the value: poll reports only the changes after it. */
static __always_inline void revfs_file_catch_up(struct revfs_file *file)
{
	WRITE_ONCE(file->changes, revfs_changes(file->node));
}

/* The version that an open file is reading. pread() and splice take no f_pos_lock. */
struct revfs_snapshot {
	spinlock_t lock;	/* protects the rest; never held over a copy to user space */
	bool taken;
	struct revfs_version version;
};

/* What an open stored value adds; see store/file.c. The first three are written under i_rwsem. */
struct revfs_stored_open {
	unsigned int trunc_epoch;	/* the value's epoch when @truncating was set */
	bool truncating;		/* its O_TRUNC was deferred */
	bool fresh;			/* it was opened with O_TRUNC, and has not written since */
	bool refused;			/* a write has failed */
	struct revfs_blob *buffer;	/* from the last write, for the next; taken by xchg() */
};

/* ->private_data of an open file, unless it is a seq_file. */
struct revfs_open {
	struct revfs_file file;
	struct revfs_snapshot snapshot;
	unsigned long next_pos;		/* where a read must begin to get the snapshot; or 0 */
	struct revfs_stored_open stored;
	bool charged;			/* constant: a cgroup pays for it, so it is never a spare */
};

static inline struct revfs_file *revfs_open_file(const struct file *filp)
{
	return &((struct revfs_open *)filp->private_data)->file;
}

DECLARE_PER_CPU(struct revfs_open *, revfs_spare_open);

struct revfs_open *revfs_open_alloc(struct inode *inode);

/*
 * Each CPU keeps the state of the last file that it closed for the next one that
 * it opens, so a loop of open, read and close allocates nothing. The state cannot
 * be left out for a file that is read in one go: a later read from the middle
 * must still get the same version.
 */
static __always_inline struct revfs_open *revfs_open_get(struct inode *inode, struct file *filp)
{
	struct revfs_open *open = this_cpu_xchg(revfs_spare_open, NULL);

	if (unlikely(!open)) {
		open = revfs_open_alloc(inode);
		if (!open)
			return NULL;
	}
	revfs_file_init(&open->file, revfs_node_of(inode), filp, NULL);
	revfs_file_catch_up(&open->file);
	open->snapshot.taken = false;
	open->snapshot.version.blob = NULL;
	return open;
}

static __always_inline void revfs_open_put(struct revfs_open *open)
{
	revfs_version_put(&open->snapshot.version);
	if (likely(!open->charged))
		open = this_cpu_xchg(revfs_spare_open, open);
	if (unlikely(open))
		kfree(open);
}

/* Make @version the snapshot, or clear it if @version is NULL. The caller keeps its reference. */
static __always_inline void revfs_snapshot_set(struct revfs_snapshot *snapshot,
					       const struct revfs_version *version)
{
	struct revfs_blob *old;

	spin_lock(&snapshot->lock);
	old = snapshot->version.blob;
	snapshot->version.blob = NULL;
	snapshot->taken = version;
	if (version)
		revfs_version_copy(&snapshot->version, version);
	spin_unlock(&snapshot->lock);
	if (old)
		revfs_blob_put(old);
}

/* Copy the snapshot to @version. Returns false if the file has no snapshot. */
static inline bool revfs_snapshot_get(struct revfs_snapshot *snapshot,
				      struct revfs_version *version)
{
	bool taken;

	spin_lock(&snapshot->lock);
	taken = snapshot->taken;
	if (taken)
		revfs_version_copy(version, &snapshot->version);
	spin_unlock(&snapshot->lock);
	return taken;
}

/*
 * A read that goes on where the last one ended gets the same version, so that a pass over
 * the file is whole. For any other read this is false, and the caller takes a new version.
 */
static __always_inline bool revfs_continue(struct revfs_open *open, const struct kiocb *iocb,
					   struct revfs_version *version)
{
	return unlikely(iocb->ki_pos) && iocb->ki_pos == READ_ONCE(open->next_pos) &&
	       revfs_snapshot_get(&open->snapshot, version);
}

/* Keep a newly taken @version. Reads can continue it only after its first read has succeeded. */
static __always_inline void revfs_begin_pass(struct revfs_open *open,
					     const struct revfs_version *version)
{
	WRITE_ONCE(open->next_pos, 0);
	revfs_snapshot_set(&open->snapshot, version);
}

/* How many of @len bytes at the position lie inside a binary file. A @size of 0 means no end. */
static inline size_t revfs_clip(const struct kiocb *iocb, loff_t size, size_t len)
{
	return size ? clamp_t(loff_t, size - iocb->ki_pos, 0, len) : len;
}

/* The result of a read that had @len bytes to give, and could copy @copied of them. */
static inline ssize_t revfs_read_result(struct kiocb *iocb, size_t len, size_t copied)
{
	if (unlikely(!copied))
		return len ? -EFAULT : 0;
	iocb->ki_pos += copied;
	return copied;
}

ssize_t revfs_read_blob(struct kiocb *iocb, struct iov_iter *to, struct revfs_blob *blob,
			size_t pos, size_t len);

/* Answer a read, which is not empty, from @version, and drop the caller's reference to it. */
static __always_inline ssize_t revfs_read_version(struct kiocb *iocb, struct iov_iter *to,
						  struct revfs_open *open,
						  struct revfs_version *version)
{
	size_t pos = min_t(u64, iocb->ki_pos, version->len), len = version->len - pos;
	ssize_t ret;

	/* The range is inside ->small, so the costly usercopy check has nothing to find. */
	if (likely(!version->blob))
		ret = revfs_read_result(iocb, len, _copy_to_iter(version->small + pos, len, to));
	else
		ret = revfs_read_blob(iocb, to, version->blob, pos, len);
	if (likely(ret > 0))
		WRITE_ONCE(open->next_pos, iocb->ki_pos);
	return ret;
}

/* open.c */
void *revfs_copy_in(struct iov_iter *from, size_t len);
__poll_t revfs_poll_changed(struct file *filp, poll_table *wait, const unsigned int *changes);
ssize_t revfs_no_copy_range(struct file *in, loff_t in_pos, struct file *out, loff_t out_pos,
			    size_t len, unsigned int flags);

/* symlink.c */
extern struct revfs_kind revfs_symlink_kind;
struct revfs_node *revfs_symlink_alloc(struct revfs_dir *dir, const struct revfs_desc *desc);

#endif /* _REVFS_OPEN_H */
