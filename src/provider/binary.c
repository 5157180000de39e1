// SPDX-License-Identifier: GPL-2.0
/*
 * Bytes at offsets, from a provider's ->read() and ->write(). The data goes through
 * a buffer, so that no callback waits for a page fault.
 */
#include "provider/callback.h"

/* The most that one read() asks a provider for. */
#define REVFS_BINARY_CHUNK	SZ_128K

static ssize_t revfs_binary_read_iter(struct kiocb *iocb, struct iov_iter *to)
{
	struct revfs_file *file = revfs_open_file(iocb->ki_filp);
	size_t len = min_t(size_t, iov_iter_count(to), REVFS_BINARY_CHUNK);
	const struct revfs_file_ops *ops;
	struct revfs_call call;
	ssize_t ret;
	void *buf;

	len = revfs_clip(iocb, revfs_as_rich(file->node)->size, len);
	if (!len)
		return revfs_is_gone(file) ? -ENODEV : 0;
	buf = kvzalloc(len, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!buf)
		return -ENOMEM;
	revfs_file_catch_up(file);
	ops = revfs_enter_ops(&call, file);
	ret = PTR_ERR_OR_ZERO(ops);
	if (!ret) {
		/* Reading a REVFS_BLOB() field runs a refresh hook, which may ask for the mount. */
		call.file = file;
		ret = ops->read ? ops->read(file, buf, len, iocb->ki_pos) : -EINVAL;
		revfs_exit(&call);
	}
	ret = min_t(ssize_t, ret, len);
	if (ret > 0)
		ret = revfs_read_result(iocb, ret, copy_to_iter(buf, ret, to));
	kvfree(buf);
	return ret;
}

static ssize_t revfs_binary_write_iter(struct kiocb *iocb, struct iov_iter *from)
{
	struct revfs_file *file = revfs_open_file(iocb->ki_filp);
	ssize_t ret = revfs_file_max_write(file);
	size_t len = iov_iter_count(from), taken;
	const struct revfs_file_ops *ops;
	struct revfs_call call;
	void *buf;

	if (ret < 0 || !len)
		return min_t(ssize_t, ret, 0);
	len = revfs_clip(iocb, revfs_as_rich(file->node)->size, min_t(size_t, len, ret));
	if (!len)
		return -EFBIG;
	buf = revfs_copy_in(from, len);
	if (IS_ERR(buf))
		return PTR_ERR(buf);
	ops = revfs_enter_ops(&call, file);
	ret = PTR_ERR_OR_ZERO(ops);
	if (!ret) {
		ret = min_t(ssize_t, ops->write(file, buf, len, iocb->ki_pos), len);
		revfs_exit(&call);
	}
	kvfree(buf);
	taken = max_t(ssize_t, ret, 0);
	iov_iter_revert(from, len - taken);
	iocb->ki_pos += taken;
	return ret;
}

static loff_t revfs_binary_llseek(struct file *filp, loff_t offset, int whence)
{
	if (revfs_as_rich(revfs_open_file(filp)->node)->size)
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
