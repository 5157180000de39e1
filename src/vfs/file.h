/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the kinds of open file share.
 *
 * No file_operations here has an ->owner: that is one counter for the whole
 * module, written by every open, and the mount already pins the module.
 */
#ifndef _REVFS_FILE_H
#define _REVFS_FILE_H

#include <linux/poll.h>
#include <linux/uio.h>

#include "guard/guard.h"
#include "vfs/vfs.h"

/* The version that an open file is being served. pread() and splice take no f_pos_lock. */
struct revfs_snapshot {
	spinlock_t lock;	/* the rest; never held over a copy to user space */
	bool taken;
	struct revfs_version version;
};

/* ->private_data of a provider's file; for a list, that seq_file's ->private. */
struct revfs_open {
	struct revfs_file file;
	unsigned int changes;	/* revfs_changes() when the value was last read */
	union {
		struct revfs_snapshot snapshot;	/* text */
		struct {			/* a list, under seq_file.lock */
			struct revfs_call call;
			bool in_call;
		};
	};
};

static inline struct revfs_open *revfs_open_of(const struct file *filp)
{
	if (unlikely(filp->f_op == &revfs_seq_fops))
		return ((struct seq_file *)filp->private_data)->private;
	return filp->private_data;
}

static inline bool revfs_is_gone(const struct revfs_file *file)
{
	return revfs_gen_is_over(file->node, file->gen);
}

/* Serve @version from now on, or with NULL forget it. The caller keeps its own reference. */
static inline void revfs_snapshot_set(struct revfs_snapshot *snapshot, struct revfs_node *node,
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
		revfs_blob_put(node, old);
}

/* False if there is none, and the caller must take one. */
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

/* Copy to the reader from @data, which starts at the file's position. */
static inline ssize_t revfs_copy_out(struct kiocb *iocb, struct iov_iter *to, const void *data,
				     size_t len)
{
	size_t copied = copy_to_iter(data, len, to);

	iocb->ki_pos += copied;
	return copied ?: len && iov_iter_count(to) ? -EFAULT : 0;
}

/* Serve a read from @version, and put that. */
static inline ssize_t revfs_serve(struct kiocb *iocb, struct iov_iter *to, struct revfs_node *node,
				  struct revfs_version *version)
{
	loff_t pos = iocb->ki_pos;
	ssize_t ret = 0;

	if (pos < version->len)
		ret = revfs_copy_out(iocb, to, revfs_version_data(version) + pos,
				     version->len - pos);
	revfs_version_put(node, version);
	return ret;
}

/* file.c */
struct revfs_open *revfs_open_alloc(struct inode *inode, struct file *filp);
void revfs_open_free(struct revfs_open *open);
int revfs_fop_open(struct inode *inode, struct file *filp);
int revfs_fop_release(struct inode *inode, struct file *filp);
void *revfs_copy_in(struct iov_iter *from, size_t len);
ssize_t revfs_text_write(struct kiocb *iocb, struct iov_iter *from);
__poll_t revfs_poll_changed(struct file *filp, poll_table *wait, const unsigned int *changes);
__poll_t revfs_fop_poll(struct file *filp, poll_table *wait);
ssize_t revfs_no_copy_range(struct file *in, loff_t in_pos, struct file *out, loff_t out_pos,
			    size_t len, unsigned int flags);

/* mmap.c */
int revfs_fop_mmap(struct file *filp, struct vm_area_struct *vma);

/* The operations that all of a provider's files have. */
#define REVFS_PROVIDER_FOPS				\
	.poll		= revfs_fop_poll,		\
	.mmap		= revfs_fop_mmap,		\
	.fsync		= noop_fsync,			\
	.splice_read	= compat_copy_splice_read,	\
	.splice_write	= iter_file_splice_write,	\
	.copy_file_range = revfs_no_copy_range

#endif /* _REVFS_FILE_H */
