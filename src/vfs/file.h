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

#include "values/values.h"
#include "vfs/vfs.h"

/* The version that an open file is being served. pread() and splice take no f_pos_lock. */
struct revfs_snapshot {
	spinlock_t lock;	/* the rest; never held over a copy to user space */
	bool taken;
	struct revfs_version version;
};

/* ->private_data of an open file, unless it is a seq_file. */
struct revfs_open {
	struct revfs_file file;
	struct revfs_snapshot snapshot;
};

static inline struct revfs_file *revfs_file_of(const struct file *filp)
{
	if (unlikely(filp->f_op == &revfs_seq_fops))
		return ((struct seq_file *)filp->private_data)->private;
	return &((struct revfs_open *)filp->private_data)->file;
}

/* Serve @version from now on, or with NULL forget it. The caller keeps its own reference. */
static inline void revfs_snapshot_set(struct revfs_snapshot *snapshot,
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

/* Serve a read from @version, and drop the caller's reference to it. */
static inline ssize_t revfs_serve(struct kiocb *iocb, struct iov_iter *to,
				  struct revfs_version *version)
{
	loff_t pos = iocb->ki_pos;
	ssize_t ret = 0;

	if (pos < version->len)
		ret = revfs_copy_out(iocb, to, revfs_version_data(version) + pos,
				     version->len - pos);
	revfs_version_put(version);
	return ret;
}

/* file.c */
int revfs_fop_open(struct inode *inode, struct file *filp);
int revfs_fop_release(struct inode *inode, struct file *filp);
void *revfs_copy_in(struct iov_iter *from, size_t len);
ssize_t revfs_write_whole(struct kiocb *iocb, struct iov_iter *from);
__poll_t revfs_poll_changed(struct file *filp, poll_table *wait, const unsigned int *changes);
__poll_t revfs_fop_poll(struct file *filp, poll_table *wait);
int revfs_fop_mmap(struct file *filp, struct vm_area_struct *vma);
ssize_t revfs_no_copy_range(struct file *in, loff_t in_pos, struct file *out, loff_t out_pos,
			    size_t len, unsigned int flags);

/* The operations that all of a provider's files have. */
#define REVFS_PROVIDER_FOPS				\
	.poll		= revfs_fop_poll,		\
	.mmap		= revfs_fop_mmap,		\
	.fsync		= noop_fsync,			\
	.splice_read	= compat_copy_splice_read,	\
	.splice_write	= iter_file_splice_write,	\
	.copy_file_range = revfs_no_copy_range

#endif /* _REVFS_FILE_H */
