// SPDX-License-Identifier: GPL-2.0
/*
 * An open stored value. A private tree has one superblock, so the inode's
 * i_rwsem is what orders the writers. They copy their data before taking it.
 */
#include <linux/fsnotify.h>
#include <linux/slab.h>

#include "values/stored.h"
#include "vfs/file.h"

/*
 * A shell opens with O_TRUNC and writes later. To show nobody an empty file in
 * between, the truncation waits for this file's first write.
 */
enum revfs_truncation {
	REVFS_TRUNC_NONE,
	REVFS_TRUNC_PENDING,	/* ... or for its last close, if nothing is written */
	REVFS_TRUNC_FAILED,	/* a write was refused, so closing keeps the old value */
};

struct revfs_stored_open {
	unsigned int changes;		/* revfs_changes() when the value was last read */
	unsigned int trunc_changes;	/* ... and when O_TRUNC was asked for */
	enum revfs_truncation trunc;
	struct revfs_snapshot snapshot;
};

/* Whether the file is empty to this opener, though not yet to others. */
static bool revfs_looks_empty(const struct revfs_stored_open *open, const struct revfs_node *node)
{
	return READ_ONCE(open->trunc) && revfs_changes(node) == open->trunc_changes;
}

static int revfs_stored_open(struct inode *inode, struct file *filp)
{
	struct revfs_stored_open *open = kzalloc(sizeof(*open), GFP_KERNEL);

	if (!open)
		return -ENOMEM;
	open->changes = revfs_changes(revfs_node_of(inode));
	spin_lock_init(&open->snapshot.lock);
	filp->private_data = open;
	return 0;
}

static void revfs_truncate_at_close(struct inode *inode, struct file *filp)
{
	struct revfs_node *node = revfs_node_of(inode);
	bool truncate;

	inode_lock(inode);
	truncate = revfs_looks_empty(filp->private_data, node);
	if (truncate)
		revfs_stored_resize(node, 0, true);
	inode_unlock(inode);
	if (truncate)
		fsnotify_modify(filp);
}

/* By ->release(), IN_CLOSE_WRITE has been sent and flocks are free: that is only a fallback. */
static int revfs_stored_flush(struct file *filp, fl_owner_t id)
{
	struct revfs_stored_open *open = filp->private_data;

	if (unlikely(READ_ONCE(open->trunc) == REVFS_TRUNC_PENDING) && file_count(filp) == 1)
		revfs_truncate_at_close(file_inode(filp), filp);
	return 0;
}

static int revfs_stored_release(struct inode *inode, struct file *filp)
{
	struct revfs_stored_open *open = filp->private_data;

	if (unlikely(open->trunc == REVFS_TRUNC_PENDING))
		revfs_truncate_at_close(inode, filp);
	revfs_version_put(&open->snapshot.version);
	kfree(open);
	return 0;
}

/* Move @version on to the present one, if that only adds to it. */
static void revfs_stored_advance(struct revfs_stored_open *open, struct revfs_node *node,
				 struct revfs_version *version)
{
	unsigned int changes = revfs_changes(node);
	struct revfs_version longer;

	revfs_stored_read(node, &longer);
	if (longer.epoch == version->epoch) {
		revfs_version_put(version);
		revfs_version_copy(version, &longer);
		revfs_snapshot_set(&open->snapshot, version);
		WRITE_ONCE(open->changes, changes);
	}
	revfs_version_put(&longer);
}

static ssize_t revfs_stored_read_iter(struct kiocb *iocb, struct iov_iter *to)
{
	struct revfs_stored_open *open = iocb->ki_filp->private_data;
	struct revfs_node *node = revfs_node_of(file_inode(iocb->ki_filp));
	int fault = READ_ONCE(revfs_as_stored(node)->read_errno);
	struct revfs_version version;

	if (unlikely(fault)) {
		WRITE_ONCE(open->changes, revfs_changes(node));
		return -fault;
	}
	if (unlikely(revfs_looks_empty(open, node)) || !iov_iter_count(to))
		return 0;
	if (!iocb->ki_pos || !revfs_snapshot_get(&open->snapshot, &version)) {
		WRITE_ONCE(open->changes, revfs_changes(node));
		revfs_stored_read(node, &version);
		revfs_snapshot_set(&open->snapshot, &version);
	} else if (revfs_stored_has_grown(node, &version)) {
		revfs_stored_advance(open, node, &version);
	}
	return revfs_serve(iocb, to, &version);
}

static loff_t revfs_size_for(struct file *filp)
{
	struct inode *inode = file_inode(filp);

	return revfs_looks_empty(filp->private_data, revfs_node_of(inode)) ? 0 : i_size_read(inode);
}

static int revfs_check_size(struct inode *inode, u64 size)
{
	if (size > READ_ONCE(revfs_super_of(inode->i_sb)->max_value))
		return -EFBIG;
	return inode_newsize_ok(inode, size);
}

/* Consumes @data. */
static int revfs_stored_put_data(struct kiocb *iocb, struct revfs_blob *data)
{
	struct file *filp = iocb->ki_filp;
	struct revfs_stored_open *open = filp->private_data;
	struct inode *inode = file_inode(filp);
	struct revfs_node *node = revfs_node_of(inode);
	bool replace = revfs_looks_empty(open, node);
	loff_t pos = iocb->ki_pos, len = data->len;
	int err;

	lockdep_assert_held_write(&inode->i_rwsem);

	if (iocb->ki_flags & IOCB_APPEND)
		pos = replace ? 0 : i_size_read(inode);
	/* Of two shells that race to "echo >f", the later one's value is whole. */
	replace |= !pos && (READ_ONCE(open->trunc) || revfs_super_of(inode->i_sb)->emulate_sysfs);
	err = revfs_check_size(inode, (u64)pos + len) ?: file_remove_privs(filp);
	if (err) {
		kvfree(data);
		return err;
	}
	err = revfs_stored_write(node, data, pos, replace);
	if (err)
		return err;
	WRITE_ONCE(open->trunc, REVFS_TRUNC_NONE);
	revfs_snapshot_set(&open->snapshot, NULL);
	iocb->ki_pos = pos + len;
	return 0;
}

static int revfs_stored_try_write(struct kiocb *iocb, struct iov_iter *from, size_t len)
{
	struct inode *inode = file_inode(iocb->ki_filp);
	int err = -READ_ONCE(revfs_as_stored(revfs_node_of(inode))->write_errno);
	struct revfs_blob *data;

	if (err)
		return err;
	if (len > READ_ONCE(revfs_super_of(inode->i_sb)->max_value))
		return -EFBIG;
	data = revfs_blob_alloc(len);
	if (!data)
		return -ENOMEM;
	if (!copy_from_iter_full(data->data, len, from)) {
		kvfree(data);
		return -EFAULT;
	}
	inode_lock(inode);
	err = revfs_stored_put_data(iocb, data);
	inode_unlock(inode);
	return err;
}

static ssize_t revfs_stored_write_iter(struct kiocb *iocb, struct iov_iter *from)
{
	struct revfs_stored_open *open = iocb->ki_filp->private_data;
	size_t len = iov_iter_count(from);
	int err = len ? revfs_stored_try_write(iocb, from, len) : 0;

	if (err)
		cmpxchg(&open->trunc, REVFS_TRUNC_PENDING, REVFS_TRUNC_FAILED);
	return err ?: len;
}

/* truncate(), ftruncate() and O_TRUNC. */
int revfs_stored_set_size(struct inode *inode, const struct iattr *attr)
{
	struct file *filp = attr->ia_valid & ATTR_FILE ? attr->ia_file : NULL;
	struct revfs_node *node = revfs_node_of(inode);
	struct revfs_stored_open *open = NULL;
	bool was_empty = false;
	int err;

	lockdep_assert_held_write(&inode->i_rwsem);

	/* A stacked filesystem may pass a file of its own. */
	if (filp && filp->f_op == &revfs_stored_fops && (filp->f_mode & FMODE_WRITE)) {
		open = filp->private_data;
		was_empty = revfs_looks_empty(open, node);
	}
	if (open && (attr->ia_valid & ATTR_OPEN)) {
		open->trunc_changes = revfs_changes(node);
		open->trunc = REVFS_TRUNC_PENDING;
		return 0;
	}
	/* A value may shrink even if a remount has put the limit below it. */
	err = attr->ia_size > i_size_read(inode) ? revfs_check_size(inode, attr->ia_size) : 0;
	if (!err)
		err = revfs_stored_resize(node, attr->ia_size, was_empty);
	if (!err && open) {
		WRITE_ONCE(open->trunc, REVFS_TRUNC_NONE);
		revfs_snapshot_set(&open->snapshot, NULL);
	}
	return err;
}

static loff_t revfs_stored_llseek(struct file *filp, loff_t offset, int whence)
{
	return generic_file_llseek_size(filp, offset, whence, MAX_LFS_FILESIZE,
					revfs_size_for(filp));
}

static __poll_t revfs_stored_poll(struct file *filp, poll_table *wait)
{
	struct revfs_stored_open *open = filp->private_data;
	__poll_t mask = DEFAULT_POLLMASK | revfs_poll_changed(filp, wait, &open->changes);

	return revfs_is_visible(revfs_node_of(file_inode(filp))) ? mask : mask | EPOLLPRI | EPOLLERR;
}

const struct file_operations revfs_stored_fops = {
	.open		= revfs_stored_open,
	.flush		= revfs_stored_flush,
	.release	= revfs_stored_release,
	.read_iter	= revfs_stored_read_iter,
	.write_iter	= revfs_stored_write_iter,
	.llseek		= revfs_stored_llseek,
	.poll		= revfs_stored_poll,
	.fsync		= noop_fsync,
	.splice_read	= compat_copy_splice_read,
	.splice_write	= iter_file_splice_write,
	.setlease	= generic_setlease,
};
