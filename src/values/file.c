// SPDX-License-Identifier: GPL-2.0
/* A provider's open file of any kind: the calls that all share, and the callbacks' handle. */
#include <linux/cred.h>
#include <linux/poll.h>

#include "values/values.h"

loff_t revfs_text_size(const struct revfs_node *node)
{
	return REVFS_TEXT_SIZE;
}

/* The longest write that the file takes, or why it takes none. */
ssize_t revfs_file_max_write(struct revfs_file *file)
{
	struct revfs_call call;
	ssize_t ret;

	if (!revfs_enter(&call, file->node, file->gen))
		return -ENODEV;
	ret = revfs_kind_of(file->node)->max_write(file);
	revfs_exit(&call);
	return ret;
}

/* Give the file one whole value. revfs_file_max_write() has allowed its length. */
int revfs_file_store(struct revfs_file *file, char *buf, size_t len)
{
	struct revfs_call call;
	int ret;

	if (!revfs_enter(&call, file->node, file->gen))
		return -ENODEV;
	call.file = file;
	ret = revfs_kind_of(file->node)->store(file, buf, len);
	revfs_exit(&call);
	return min(ret, 0);
}

/* The provider never sees the poll_table: epoll would keep the provider's queue past rmmod. */
__poll_t revfs_file_poll(struct revfs_file *file, __poll_t mask)
{
	const struct revfs_kind *kind = revfs_kind_of(file->node);
	struct revfs_call call;

	if (!revfs_enter(&call, file->node, file->gen))
		return REVFS_POLL_DEAD;
	if (kind->poll)
		mask = kind->poll(file, mask);
	revfs_exit(&call);
	return mask;
}

/**
 * revfs_file_node() - the node that an open file belongs to
 * @file: a callback's argument
 *
 * Context: A callback of @file.
 * Return: The node, valid for the length of the callback.
 */
struct revfs_node *revfs_file_node(const struct revfs_file *file)
{
	return file->node;
}
EXPORT_SYMBOL_GPL(revfs_file_node);

/**
 * revfs_file_priv() - the pointer that the file was created with
 * @file: a callback's argument
 *
 * Context: A callback of @file.
 * Return: The ``priv`` of its descriptor or group.
 */
void *revfs_file_priv(const struct revfs_file *file)
{
	return revfs_priv(file->node);
}
EXPORT_SYMBOL_GPL(revfs_file_priv);

/**
 * revfs_file_data() - this open's own pointer
 * @file: a callback's argument
 *
 * Context: A callback of @file.
 * Return: What revfs_file_set_data() was given, or NULL.
 */
void *revfs_file_data(const struct revfs_file *file)
{
	return file->data;
}
EXPORT_SYMBOL_GPL(revfs_file_data);

/**
 * revfs_file_set_data() - attach a pointer to this open
 * @file: the argument of the open callback
 * @data: the pointer, for the release callback to free
 *
 * Context: The open callback.
 */
void revfs_file_set_data(struct revfs_file *file, void *data)
{
	file->data = data;
}
EXPORT_SYMBOL_GPL(revfs_file_set_data);

/**
 * revfs_file_mode() - how the file was opened
 * @file: a callback's argument
 *
 * Context: A callback of @file.
 * Return: FMODE_READ, FMODE_WRITE or both.
 */
fmode_t revfs_file_mode(const struct revfs_file *file)
{
	/* Other bits of f_mode can change; these two cannot. */
	return data_race(file->filp->f_mode) & (FMODE_READ | FMODE_WRITE);
}
EXPORT_SYMBOL_GPL(revfs_file_mode);

/**
 * revfs_file_cred() - who opened the file
 * @file: a callback's argument
 *
 * Check rights against this and not against the caller, who may have been
 * handed the file by someone with fewer.
 *
 * Context: A callback of @file.
 * Return: The opener's credentials.
 */
const struct cred *revfs_file_cred(const struct revfs_file *file)
{
	return file->filp->f_cred;
}
EXPORT_SYMBOL_GPL(revfs_file_cred);

/**
 * revfs_file_nonblocking() - whether a callback must not wait for data
 * @file: a callback's argument
 *
 * Context: A callback of @file.
 * Return: True if the file has O_NONBLOCK, and in a bulk read or a set.
 */
bool revfs_file_nonblocking(const struct revfs_file *file)
{
	/* fcntl() may be changing the flags, and then either answer is right. */
	return file->in_scan || (data_race(file->filp->f_flags) & O_NONBLOCK);
}
EXPORT_SYMBOL_GPL(revfs_file_nonblocking);
