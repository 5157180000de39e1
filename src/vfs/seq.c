// SPDX-License-Identifier: GPL-2.0
/* A provider's open list. */
#include <linux/slab.h>

#include "vfs/file.h"

/* seq_release_private() frees ->private, which is also the provider's handle. */
static_assert(offsetof(struct revfs_seq, file) == 0);

static int revfs_seq_open(struct inode *inode, struct file *filp)
{
	struct revfs_seq *seq = __seq_open_private(filp, &revfs_seq_ops, sizeof(*seq));
	int err;

	if (!seq)
		return -ENOMEM;
	revfs_file_init(&seq->file, revfs_node_of(inode), filp, false);
	revfs_file_catch_up(&seq->file);
	err = revfs_file_open(&seq->file);
	if (err)
		seq_release_private(inode, filp);
	return err;
}

static int revfs_seq_release(struct inode *inode, struct file *filp)
{
	revfs_file_close(revfs_file_of(filp));
	return seq_release_private(inode, filp);
}

static ssize_t revfs_seq_read_iter(struct kiocb *iocb, struct iov_iter *to)
{
	/* seq_file would serve what it has buffered. */
	if (revfs_is_gone(revfs_file_of(iocb->ki_filp)))
		return -ENODEV;
	return seq_read_iter(iocb, to);
}

const struct file_operations revfs_seq_fops = {
	.open		= revfs_seq_open,
	.release	= revfs_seq_release,
	.read_iter	= revfs_seq_read_iter,
	.write_iter	= revfs_write_whole,
	.llseek		= seq_lseek,
	REVFS_PROVIDER_FOPS,
};
