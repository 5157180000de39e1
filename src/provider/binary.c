// SPDX-License-Identifier: GPL-2.0
/*
 * Bytes at offsets, from a provider's ->read() and ->write(). The data goes through
 * a buffer, so that no callback waits for a page fault.
 */
#include "provider/callback.h"

/* The most that one read() asks a provider for. */
#define REVFS_BINARY_CHUNK	SZ_128K

/* The size that the provider gave; 0 if the file has no end that revfs knows of. */
static loff_t revfs_binary_size(const struct revfs_node *node)
{
	return revfs_as_rich(node)->size;
}

static ssize_t revfs_binary_read(struct revfs_file *file, void *buf, size_t len, loff_t pos)
{
	const struct revfs_file_ops *ops;
	struct revfs_call call;
	ssize_t ret;

	ops = revfs_enter_ops(&call, file);
	if (IS_ERR(ops))
		return PTR_ERR(ops);
	/* A blob's read runs its class's refresh hook, which may ask for the mount. */
	call.file = file;
	ret = ops->read ? ops->read(file, buf, len, pos) : -EINVAL;
	revfs_exit(&call);
	return min_t(ssize_t, ret, len);
}

/* revfs_file_max_write() has allowed @len. */
static ssize_t revfs_binary_write(struct revfs_file *file, const void *buf, size_t len, loff_t pos)
{
	const struct revfs_file_ops *ops;
	struct revfs_call call;
	ssize_t ret;

	ops = revfs_enter_ops(&call, file);
	if (IS_ERR(ops))
		return PTR_ERR(ops);
	ret = ops->write(file, buf, len, pos);
	revfs_exit(&call);
	return min_t(ssize_t, ret, len);
}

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

static const struct file_operations revfs_binary_fops = {
	.open		= revfs_fop_open,
	.release	= revfs_fop_release,
	.read_iter	= revfs_binary_read_iter,
	.write_iter	= revfs_binary_write_iter,
	.llseek		= revfs_binary_llseek,
	REVFS_PROVIDER_FOPS,
};

struct revfs_kind revfs_binary_kind __ro_after_init = {
	REVFS_CALLBACK_KIND,
	.fops		= &revfs_binary_fops,
};
