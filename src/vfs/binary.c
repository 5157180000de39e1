// SPDX-License-Identifier: GPL-2.0
/* A provider's open binary file. Data goes through a buffer, so no callback waits on a fault. */
#include <linux/sizes.h>
#include <linux/slab.h>

#include "vfs/file.h"

/* The most that one read() asks a provider for. */
#define REVFS_BINARY_CHUNK	SZ_128K

static ssize_t revfs_binary_read_iter(struct kiocb *iocb, struct iov_iter *to)
{
	struct revfs_open *open = iocb->ki_filp->private_data;
	struct revfs_node *node = open->file.node;
	size_t len = min_t(size_t, iov_iter_count(to), REVFS_BINARY_CHUNK);
	ssize_t ret;
	void *buf;

	len = revfs_clip(iocb, revfs_binary_size(node), len);
	if (!len)
		return revfs_is_gone(&open->file) ? -ENODEV : 0;
	buf = kvzalloc(len, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!buf)
		return -ENOMEM;
	revfs_file_catch_up(&open->file);
	ret = revfs_binary_read(&open->file, buf, len, iocb->ki_pos);
	if (ret > 0)
		ret = revfs_read_result(iocb, ret, copy_to_iter(buf, ret, to));
	kvfree(buf);
	return ret;
}

static ssize_t revfs_binary_write_iter(struct kiocb *iocb, struct iov_iter *from)
{
	struct revfs_open *open = iocb->ki_filp->private_data;
	ssize_t ret = revfs_file_max_write(&open->file);
	struct revfs_node *node = open->file.node;
	size_t len = iov_iter_count(from), taken;
	void *buf;

	if (ret < 0 || !len)
		return min_t(ssize_t, ret, 0);
	len = revfs_clip(iocb, revfs_binary_size(node), min_t(size_t, len, ret));
	if (!len)
		return -EFBIG;
	buf = revfs_copy_in(from, len);
	if (IS_ERR(buf))
		return PTR_ERR(buf);
	ret = revfs_binary_write(&open->file, buf, len, iocb->ki_pos);
	kvfree(buf);
	taken = max_t(ssize_t, ret, 0);
	iov_iter_revert(from, len - taken);
	iocb->ki_pos += taken;
	return ret;
}

static loff_t revfs_binary_llseek(struct file *filp, loff_t offset, int whence)
{
	if (revfs_binary_size(revfs_node_of(file_inode(filp))))
		return generic_file_llseek(filp, offset, whence);
	return no_seek_end_llseek(filp, offset, whence);
}

const struct file_operations revfs_binary_fops = {
	.open		= revfs_fop_open,
	.release	= revfs_fop_release,
	.read_iter	= revfs_binary_read_iter,
	.write_iter	= revfs_binary_write_iter,
	.llseek		= revfs_binary_llseek,
	REVFS_PROVIDER_FOPS,
};
