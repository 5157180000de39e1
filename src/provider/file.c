// SPDX-License-Identifier: GPL-2.0
/* The operations that all of a provider's files share, and the accessors of struct revfs_file. */
#include "provider/callback.h"

/* Accept or refuse the open of a node that has more to check than its mode. */
noinline int revfs_file_open_checked(struct revfs_file *file)
{
	const struct revfs_kind *kind = revfs_kind_of(file->node);
	int err;

	/*
	 * An open through /proc/self/fd makes no lookup. If it has the generation that
	 * began under a new tag, it must see that tag; pairs with revfs_begin_generation().
	 */
	smp_rmb();
	if (!revfs_is_shown(file_inode(file->filp)))
		return -ENODEV;
	/* Under lockdown debugfs opens only a file that is read-only, and only for reading. */
	if (file->node->debug && ((READ_ONCE(file->node->mode) & S_IALLUGO & ~0444) ||
				  (revfs_file_mode(file) & FMODE_WRITE))) {
		err = security_locked_down(LOCKDOWN_DEBUGFS);
		if (err)
			return err;
	}
	return kind->open ? kind->open(file) : revfs_file_check_mode(file);
}

int revfs_fop_open(struct inode *inode, struct file *filp)
{
	struct revfs_open *open = revfs_open_get(inode, filp);
	int err;

	if (!open)
		return -ENOMEM;
	err = revfs_file_open(&open->file);
	if (unlikely(err))
		revfs_open_put(open);
	else
		filp->private_data = open;
	return err;
}

int revfs_fop_release(struct inode *inode, struct file *filp)
{
	struct revfs_open *open = filp->private_data;

	revfs_file_close(&open->file);
	revfs_open_put(open);
	return 0;
}

/* The length of the longest write that the file takes, or a negative errno if it takes none. */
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

/* Hand one write to the provider as one whole value. */
ssize_t revfs_write_whole(struct kiocb *iocb, struct iov_iter *from)
{
	struct revfs_file *file = revfs_file_of(iocb->ki_filp);
	ssize_t ret = revfs_file_max_write(file);
	size_t len = iov_iter_count(from);
	struct revfs_call call;
	char *buf;

	if (ret < 0 || !len)
		return min_t(ssize_t, ret, 0);
	if (len > ret)
		return -EFBIG;
	buf = revfs_copy_in(from, len);
	if (IS_ERR(buf))
		return PTR_ERR(buf);
	ret = -ENODEV;
	if (revfs_enter(&call, file->node, file->gen)) {
		call.file = file;
		ret = revfs_kind_of(file->node)->store(file, buf, len);
		revfs_exit(&call);
	}
	kvfree(buf);
	if (ret < 0)
		return ret;
	iocb->ki_pos += len;
	return len;
}

/* The provider never sees the poll_table: epoll would keep the provider's queue past rmmod. */
__poll_t revfs_fop_poll(struct file *filp, poll_table *wait)
{
	struct revfs_file *file = revfs_file_of(filp);
	const struct revfs_kind *kind = revfs_kind_of(file->node);
	__poll_t mask = DEFAULT_POLLMASK | revfs_poll_changed(filp, wait, &file->changes);
	struct revfs_call call;

	if (!revfs_enter(&call, file->node, file->gen))
		return REVFS_POLL_DEAD;
	if (kind->poll)
		mask = kind->poll(file, mask);
	revfs_exit(&call);
	return mask;
}

unsigned int __revfs_file_changes(const struct revfs_file *file)
{
	return revfs_changes(file->node);
}
EXPORT_SYMBOL_GPL(__revfs_file_changes);

/* Sleep where pollers do, until the change count is not @changes or the generation is over. */
int __revfs_file_sleep(struct revfs_file *file, unsigned int changes)
{
	int err = -EAGAIN;

	if (!revfs_file_nonblocking(file))
		err = wait_event_interruptible(REVFS_I(file_inode(file->filp))->pollers,
					       revfs_changes(file->node) != changes ||
					       revfs_is_gone(file));
	return revfs_is_gone(file) ? -ENODEV : err;
}
EXPORT_SYMBOL_GPL(__revfs_file_sleep);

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
	return file->scan || (data_race(file->filp->f_flags) & O_NONBLOCK);
}
EXPORT_SYMBOL_GPL(revfs_file_nonblocking);
