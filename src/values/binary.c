// SPDX-License-Identifier: GPL-2.0
/* Bytes at offsets, which a provider's ->read() and ->write() serve. */
#include "values/callback.h"

/* The size that the provider gave; 0 if the file has no end that revfs knows of. */
loff_t revfs_binary_size(const struct revfs_node *node)
{
	return revfs_as_rich(node)->size;
}

ssize_t revfs_binary_read(struct revfs_file *file, void *buf, size_t len, loff_t pos)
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
ssize_t revfs_binary_write(struct revfs_file *file, const void *buf, size_t len, loff_t pos)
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

const struct revfs_kind revfs_binary_kind = {
	REVFS_CALLBACK_KIND,
	.access		= REVFS_AS_BINARY,
};
