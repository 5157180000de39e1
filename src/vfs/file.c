// SPDX-License-Identifier: GPL-2.0
/* A provider's text file, and the operations that its other kinds share with it. */
#include <linux/slab.h>

#include "values/typed.h"
#include "vfs/file.h"

/* Not charged to a cgroup: it is small, and there is one for each struct file, which is. */
static __always_inline struct revfs_open *__revfs_open_alloc(struct inode *inode, struct file *filp)
{
	struct revfs_open *open = kzalloc(sizeof(*open), GFP_KERNEL);
	struct revfs_node *node = revfs_node_of(inode);
	int err;

	if (!open)
		return ERR_PTR(-ENOMEM);
	open->changes = revfs_changes(node);
	err = revfs_file_open(&open->file, node, filp);
	if (!err)
		return open;
	kfree(open);
	return ERR_PTR(err);
}

struct revfs_open *revfs_open_alloc(struct inode *inode, struct file *filp)
{
	return __revfs_open_alloc(inode, filp);
}

void revfs_open_free(struct revfs_open *open)
{
	revfs_file_close(&open->file);
	kfree(open);
}

int revfs_fop_open(struct inode *inode, struct file *filp)
{
	struct revfs_open *open = __revfs_open_alloc(inode, filp);

	if (IS_ERR(open))
		return PTR_ERR(open);
	spin_lock_init(&open->snapshot.lock);
	filp->private_data = open;
	return 0;
}

int revfs_fop_release(struct inode *inode, struct file *filp)
{
	struct revfs_open *open = filp->private_data;

	revfs_version_put(open->file.node, &open->snapshot.version);
	revfs_open_free(open);
	return 0;
}

static ssize_t revfs_text_read(struct kiocb *iocb, struct iov_iter *to)
{
	struct revfs_open *open = iocb->ki_filp->private_data;
	struct revfs_node *node = open->file.node;
	struct revfs_version version;
	unsigned int changes;
	int err;

	if (revfs_is_gone(&open->file))
		return -ENODEV;
	if (!iov_iter_count(to))
		return 0;
	if (!iocb->ki_pos || !revfs_snapshot_get(&open->snapshot, &version)) {
		changes = revfs_changes(node);
		err = revfs_value_show(&open->file, &version);
		/* Even after an error, or a poller would spin on a change it cannot read. */
		WRITE_ONCE(open->changes, changes);
		if (err)
			return err;
		revfs_snapshot_set(&open->snapshot, node, &version);
	}
	return revfs_serve(iocb, to, node, &version);
}

/* All @len bytes of a write, with a NUL after them, for kvfree(). */
void *revfs_copy_in(struct iov_iter *from, size_t len)
{
	char *buf = kvmalloc(len + 1, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);

	if (!buf)
		return ERR_PTR(-ENOMEM);
	if (!copy_from_iter_full(buf, len, from)) {
		kvfree(buf);
		return ERR_PTR(-EFAULT);
	}
	buf[len] = '\0';
	return buf;
}

ssize_t revfs_text_write(struct kiocb *iocb, struct iov_iter *from)
{
	struct revfs_open *open = revfs_open_of(iocb->ki_filp);
	struct revfs_node *node = open->file.node;
	ssize_t ret = revfs_file_max_write(&open->file);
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
	ret = revfs_file_enter(&call, &open->file);
	if (!ret) {
		ret = node->ops->store(&open->file, buf, len);
		revfs_exit(&call);
	}
	kvfree(buf);
	if (ret < 0)
		return ret;
	/* The file's own write shows at once. */
	if (!node->streams)
		revfs_snapshot_set(&open->snapshot, node, NULL);
	iocb->ki_pos += len;
	return len;
}

/* Join the inode's queue, then say whether the value has moved on from *@changes. */
__poll_t revfs_poll_changed(struct file *filp, poll_table *wait, const unsigned int *changes)
{
	struct inode *inode = file_inode(filp);

	poll_wait(filp, &REVFS_I(inode)->pollers, wait);
	/* Either revfs_on_wake() finds us queued, or we see its change. */
	smp_mb();
	return revfs_changes(revfs_node_of(inode)) != READ_ONCE(*changes) ? EPOLLPRI | EPOLLERR : 0;
}

/* The provider never sees the poll_table: epoll would keep its queue past rmmod. */
__poll_t revfs_fop_poll(struct file *filp, poll_table *wait)
{
	struct revfs_open *open = revfs_open_of(filp);
	__poll_t mask = revfs_poll_changed(filp, wait, &open->changes);
	const struct revfs_file_ops *ops = open->file.node->ops;
	struct revfs_call call;

	if (revfs_file_enter(&call, &open->file))
		return DEFAULT_POLLMASK | EPOLLPRI | EPOLLERR;
	mask = ops->poll ? ops->poll(&open->file) : mask | DEFAULT_POLLMASK;
	revfs_exit(&call);
	return mask;
}

/* It would trust st_size, and copy a value cut short. Callers fall back on read(). */
ssize_t revfs_no_copy_range(struct file *in, loff_t in_pos, struct file *out, loff_t out_pos,
			    size_t len, unsigned int flags)
{
	return -EOPNOTSUPP;
}

const struct file_operations revfs_text_fops = {
	.open		= revfs_fop_open,
	.release	= revfs_fop_release,
	.read_iter	= revfs_text_read,
	.write_iter	= revfs_text_write,
	.llseek		= no_seek_end_llseek,
	REVFS_PROVIDER_FOPS,
};
