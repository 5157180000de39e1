// SPDX-License-Identifier: GPL-2.0
/*
 * An open stored value, on a mount that edits. Writers are ordered by the inode's
 * i_rwsem and, if the file's kind has a lock, by that lock inside i_rwsem.
 * They copy their data before taking either.
 *
 * A shell opens with O_TRUNC and writes later. To show no reader an empty file in
 * between, the truncation is deferred. From the open on, the value is empty to
 * that opener and to whatever changes the file, through any descriptor; only
 * other readers are still given the old bytes. The first such change completes
 * the truncation, and so does the opener's last close. If the opener's write was
 * refused, its close withdraws the truncation instead, and the old value stays.
 *
 * Completing a truncation ends the value's epoch, which is how all the openers
 * that were waiting for it learn that it is over.
 */
#include <linux/sched/signal.h>

#include "store/stored.h"

static void revfs_lock_value(struct revfs_node *node)
{
	if (revfs_stored_kind_of(node)->lock)
		revfs_stored_kind_of(node)->lock(node);
}

static void revfs_unlock_value(struct revfs_node *node)
{
	if (revfs_stored_kind_of(node)->unlock)
		revfs_stored_kind_of(node)->unlock(node);
}

/* How many openers have a deferred O_TRUNC. Any change of epoch completes them all. */
static unsigned int revfs_truncators(struct inode *inode)
{
	const struct revfs_inode *ri = REVFS_I(inode);
	unsigned int count = READ_ONCE(ri->truncators);

	return count && READ_ONCE(ri->trunc_epoch) == revfs_stored_epoch(revfs_node_of(inode)) ?
	       count : 0;
}

/* Whether this file's O_TRUNC is still deferred. */
bool revfs_is_truncating(const struct revfs_open *open)
{
	return READ_ONCE(open->stored.truncating) &&
	       revfs_truncators(file_inode(open->file.filp)) &&
	       revfs_stored_epoch(open->file.node) == open->stored.trunc_epoch;
}

/* The size as writers see it, which is 0 while a truncation is deferred. */
static loff_t revfs_size_to_writers(struct inode *inode)
{
	return revfs_truncators(inode) ? 0 : i_size_read(inode);
}

static int revfs_resize(struct inode *inode, loff_t size)
{
	struct revfs_node *node = revfs_node_of(inode);
	int err;

	lockdep_assert_held_write(&inode->i_rwsem);

	err = revfs_stored_kind_of(node)->resize(node, size, revfs_truncators(inode));
	if (err)
		return err;
	WRITE_ONCE(REVFS_I(inode)->truncators, 0);
	return 0;
}

/* The VFS tells this mount's watchers of a write. Tell those of any other mounts. */
static void revfs_announce_write(struct inode *inode)
{
	if (revfs_super_of(inode->i_sb)->tree->announces)
		revfs_announce_unlocked(REVFS_EV_MODIFY, revfs_node_of(inode), revfs_origin(inode));
}

int revfs_stored_open(struct inode *inode, struct file *filp)
{
	struct revfs_open *open = revfs_open_get(inode, filp);

	if (!open)
		return -ENOMEM;
	/* The VFS does not truncate a file that it has just created, so look at the flag here. */
	open->stored = (struct revfs_stored_open){ .fresh = filp->f_flags & O_TRUNC };
	filp->private_data = open;
	return 0;
}

static noinline void revfs_end_truncation(struct inode *inode, struct file *filp)
{
	struct revfs_open *open = filp->private_data;
	struct revfs_inode *ri = REVFS_I(inode);
	bool emptied = false;

	inode_lock(inode);
	revfs_lock_value(open->file.node);
	if (revfs_is_truncating(open)) {
		if (READ_ONCE(open->stored.refused))
			WRITE_ONCE(ri->truncators, ri->truncators - 1);
		else
			emptied = !revfs_resize(inode, 0);
	}
	WRITE_ONCE(open->stored.truncating, false);
	revfs_unlock_value(open->file.node);
	inode_unlock(inode);
	if (emptied) {
		fsnotify_modify(filp);
		revfs_announce_write(inode);
	}
}

/*
 * Truncate here if this is the last close. By ->release(), IN_CLOSE_WRITE has
 * been sent and flocks are free, so someone waiting for either could read too early.
 */
int revfs_stored_flush(struct file *filp, fl_owner_t id)
{
	if (unlikely(revfs_is_truncating(filp->private_data)) && file_count(filp) == 1)
		revfs_end_truncation(file_inode(filp), filp);
	return 0;
}

int revfs_stored_release(struct inode *inode, struct file *filp)
{
	struct revfs_open *open = filp->private_data;

	if (unlikely(revfs_is_truncating(open)))
		revfs_end_truncation(inode, filp);
	if (unlikely(open->stored.buffer))
		revfs_blob_put(open->stored.buffer);
	revfs_open_put(open);
	return 0;
}

/*
 * A reader has come to the end of its version. Go on with the present one, if
 * that has more bytes and they were appended. The tail of a value that has
 * replaced the reader's is never given: even after a read has returned 0, the
 * next may belong to the same pass, as in a loop of sendfile() calls.
 */
static noinline ssize_t revfs_read_appended(struct kiocb *iocb, struct iov_iter *to,
					    unsigned int epoch)
{
	struct revfs_open *open = iocb->ki_filp->private_data;
	unsigned int changes = revfs_changes(open->file.node);
	struct revfs_version present;

	revfs_stored_read(open->file.node, &present);
	if (present.epoch != epoch) {
		revfs_version_put(&present);
		return 0;
	}
	revfs_snapshot_set(&open->snapshot, &present);
	WRITE_ONCE(open->file.changes, changes);
	return revfs_read_version(iocb, to, open, &present);
}

ssize_t revfs_stored_read_iter(struct kiocb *iocb, struct iov_iter *to)
{
	struct revfs_open *open = iocb->ki_filp->private_data;
	struct revfs_version version compat_uninitialized;
	struct revfs_node *node = open->file.node;
	ssize_t ret, more;

	if (unlikely(revfs_is_truncating(open)) || !iov_iter_count(to))
		return 0;
	if (!revfs_continue(open, iocb, &version)) {
		revfs_file_catch_up(&open->file);
		revfs_stored_read(node, &version);
		revfs_begin_pass(open, &version);
		return revfs_read_version(iocb, to, open, &version);
	}
	ret = revfs_read_version(iocb, to, open, &version);
	if (iocb->ki_pos < version.len || !iov_iter_count(to) ||
	    iocb->ki_pos >= i_size_read(file_inode(iocb->ki_filp)))
		return ret;
	more = revfs_read_appended(iocb, to, version.epoch);
	return ret ? ret + max_t(ssize_t, more, 0) : more;
}

static u64 revfs_max_size(const struct inode *inode)
{
	const struct revfs_node *node = revfs_node_of(inode);

	if (revfs_stored_kind_of(node)->max_size)
		return revfs_stored_kind_of(node)->max_size(node);
	return READ_ONCE(revfs_super_of(inode->i_sb)->tree->max_value);
}

/* Whether the caller may write up to @end, or grow a file to that size. */
static int revfs_check_limits(u64 end, u64 max)
{
	unsigned long limit = rlimit(RLIMIT_FSIZE);

	/* inode_newsize_ok() would skip this test for a range inside the old size. */
	if (limit != RLIM_INFINITY && end > limit) {
		send_sig(SIGXFSZ, current, 0);
		return -EFBIG;
	}
	return end > max ? -EFBIG : 0;
}

/* This file has changed the value, and reads its own change from now on. */
static void revfs_note_own_change(struct revfs_open *open)
{
	open->stored.fresh = false;
	WRITE_ONCE(open->stored.truncating, false);
	revfs_snapshot_set(&open->snapshot, NULL);
}

static int revfs_write_locked(struct kiocb *iocb, struct revfs_blob *data)
{
	struct file *filp = iocb->ki_filp;
	struct revfs_open *open = filp->private_data;
	struct inode *inode = file_inode(filp);
	loff_t pos = iocb->ki_flags & IOCB_APPEND ? revfs_size_to_writers(inode) : iocb->ki_pos;
	bool replace = revfs_truncators(inode);
	struct revfs_node *node = open->file.node;
	int err;

	lockdep_assert_held_write(&inode->i_rwsem);

	/* Of two shells that race to "echo >f", the later one's value is whole. */
	replace |= !pos && open->stored.fresh;
	err = revfs_check_limits((u64)pos + data->len, revfs_max_size(inode));
	if (err)
		return err;
	err = file_remove_privs(filp);
	if (err)
		return err;
	err = revfs_stored_kind_of(node)->write(node, data, pos, replace);
	if (err)
		return err;
	WRITE_ONCE(REVFS_I(inode)->truncators, 0);
	revfs_note_own_change(open);
	iocb->ki_pos = pos + data->len;
	return 0;
}

static int revfs_try_write(struct kiocb *iocb, struct iov_iter *from, size_t len)
{
	struct revfs_open *open = iocb->ki_filp->private_data;
	struct inode *inode = file_inode(iocb->ki_filp);
	int err = revfs_check_limits(len, READ_ONCE(revfs_super_of(inode->i_sb)->tree->max_value));
	struct revfs_blob *data;

	if (err)
		return err;
	revfs_defer_throttle();
	data = revfs_blob_refill(xchg(&open->stored.buffer, NULL), from, len);
	if (IS_ERR(data))
		return PTR_ERR(data);
	inode_lock(inode);
	revfs_lock_value(revfs_node_of(inode));
	err = revfs_write_locked(iocb, data);
	/* A write in place has only copied @data. Keep it: a new buffer costs more than a write. */
	if (revfs_blob_can_refill(data))
		data = xchg(&open->stored.buffer, data);
	/* Drop @data under the lock: if it is now a small value, the next writer may free it. */
	revfs_blob_put(data);
	revfs_unlock_value(revfs_node_of(inode));
	inode_unlock(inode);
	if (!err)
		revfs_announce_write(inode);
	return err;
}

ssize_t revfs_stored_write_iter(struct kiocb *iocb, struct iov_iter *from)
{
	struct revfs_open *open = iocb->ki_filp->private_data;
	size_t len = iov_iter_count(from);
	int err = len ? revfs_try_write(iocb, from, len) : 0;

	if (!err)
		return len;
	WRITE_ONCE(open->stored.refused, true);
	return err;
}

/* Carry out truncate() or ftruncate(), or defer an O_TRUNC. */
static int revfs_set_size(struct inode *inode, const struct iattr *attr)
{
	struct file *filp = attr->ia_valid & ATTR_FILE ? attr->ia_file : NULL;
	struct revfs_inode *ri = REVFS_I(inode);
	struct revfs_open *open = NULL;
	int err = 0;

	/* A stacked filesystem may pass a file of its own. */
	if (filp && filp->f_op == inode->i_fop && (filp->f_mode & FMODE_WRITE))
		open = filp->private_data;
	if (open && (attr->ia_valid & ATTR_OPEN)) {
		open->stored.trunc_epoch = revfs_stored_epoch(open->file.node);
		open->stored.truncating = true;
		WRITE_ONCE(ri->truncators, revfs_truncators(inode) + 1);
		WRITE_ONCE(ri->trunc_epoch, open->stored.trunc_epoch);
		return 0;
	}
	revfs_defer_throttle();
	/* A value may shrink even if a remount has put the limit below it. */
	if (attr->ia_size > revfs_size_to_writers(inode))
		err = revfs_check_limits(attr->ia_size, revfs_max_size(inode));
	if (!err)
		err = revfs_resize(inode, attr->ia_size);
	if (err)
		return err;
	if (open)
		revfs_note_own_change(open);
	revfs_announce_write(inode);
	return 0;
}

/* Complete a deferred truncation now, if there is one. The caller has the value locked. */
void revfs_complete_truncation(struct dentry *dentry)
{
	if (!revfs_truncators(d_inode(dentry)))
		return;
	revfs_resize(d_inode(dentry), 0);
	fsnotify_change(dentry, ATTR_SIZE);
	revfs_announce_write(d_inode(dentry));
}

/* The part of ->setattr() that concerns the value. */
int revfs_stored_setattr(struct dentry *dentry, const struct iattr *attr)
{
	struct inode *inode = d_inode(dentry);
	int err = 0;

	lockdep_assert_held_write(&inode->i_rwsem);

	/* A write that drops the setuid bit comes here with the value locked. */
	if (!(attr->ia_valid & (ATTR_SIZE | ATTR_MTIME)))
		return 0;
	revfs_lock_value(revfs_node_of(inode));
	if (attr->ia_valid & ATTR_SIZE)
		err = revfs_set_size(inode, attr);
	else	/* A truncation that was completed later would overwrite the new mtime. */
		revfs_complete_truncation(dentry);
	revfs_unlock_value(revfs_node_of(inode));
	return err;
}

/* The size for SEEK_END. A writer may seek there to append, so it gets the writers' size. */
loff_t revfs_size_for_seek(struct file *filp)
{
	struct inode *inode = file_inode(filp);

	return filp->f_mode & FMODE_WRITE ? revfs_size_to_writers(inode) : i_size_read(inode);
}

static loff_t revfs_stored_llseek(struct file *filp, loff_t offset, int whence)
{
	return generic_file_llseek_size(filp, offset, whence, MAX_LFS_FILESIZE,
					revfs_size_for_seek(filp));
}

__poll_t revfs_stored_poll(struct file *filp, poll_table *wait)
{
	struct revfs_open *open = filp->private_data;
	__poll_t mask = DEFAULT_POLLMASK | revfs_poll_changed(filp, wait, &open->file.changes);

	return revfs_is_visible(open->file.node) ? mask : REVFS_POLL_DEAD;
}

const struct file_operations revfs_stored_fops = {
	REVFS_STORED_FOPS,
	.read_iter	= revfs_stored_read_iter,
	.llseek		= revfs_stored_llseek,
};
