// SPDX-License-Identifier: GPL-2.0
/*
 * A fake file that is open in a view, where it behaves as an attribute of sysfs.
 * selftests/like_sysfs.c makes the same calls on both, and compares.
 */
#include "serve/serve.h"
#include "vfs/file.h"

static int revfs_view_open(struct inode *inode, struct file *filp)
{
	struct revfs_node *node = revfs_node_of(inode);
	umode_t mode = READ_ONCE(node->mode);
	struct revfs_open *open;

	/* These bind root too. */
	if (((filp->f_mode & FMODE_READ) && !(mode & 0444)) ||
	    ((filp->f_mode & FMODE_WRITE) && !(mode & 0222)))
		return -EACCES;
	if (unlikely(!revfs_is_visible(node)))
		return -ENODEV;
	open = revfs_open_get(inode, filp);
	if (!open)
		return -ENOMEM;
	/* Until its first read, an attribute polls as changed. */
	open->file.changes -= REVFS_CHANGE_STEP;
	filp->private_data = open;
	/*
	 * A server may take the file at any time. A call that waited for it under
	 * f_pos_lock would leave all who share the descriptor waiting unkillably.
	 */
	filp->f_mode &= ~FMODE_ATOMIC_POS;
	/* On sysfs, pwrite() of a file that is open only for reading gives ESPIPE. */
	if (!(filp->f_mode & FMODE_WRITE))
		filp->f_mode &= ~FMODE_PWRITE;
	return 0;
}

static size_t revfs_view_clip(struct kiocb *iocb, size_t len)
{
	return revfs_clip(iocb, i_size_read(file_inode(iocb->ki_filp)), len);
}

static noinline ssize_t revfs_view_read_binary(struct kiocb *iocb, struct iov_iter *to,
					       struct revfs_node *node)
{
	size_t len = revfs_view_clip(iocb, min_t(size_t, iov_iter_count(to), REVFS_VIEW_IO_MAX));
	int ret = revfs_chosen_error(node, REVFS_READS) ?: REVFS_NOT_SERVED;
	struct revfs_version version;

	if (!len)
		return 0;
	if (ret == REVFS_NOT_SERVED && revfs_is_served(node, REVFS_READS))
		ret = revfs_ask_read(iocb, to, node, true, len, &version);
	if (ret == REVFS_NOT_SERVED)
		return revfs_region_read(node, &iocb->ki_pos, len, to);
	if (ret)
		return ret;
	return revfs_serve_blob(iocb, to, version.blob, 0, version.len);
}

/* Take a new version of a text file. */
static __always_inline int revfs_view_take(struct kiocb *iocb, struct iov_iter *to,
					   struct revfs_node *node, struct revfs_version *version)
{
	int ret;

	if (unlikely(revfs_is_served(node, REVFS_READS))) {
		ret = revfs_ask_read(iocb, to, node, false, REVFS_REPLY_MAX, version);
		if (ret != REVFS_NOT_SERVED)
			return ret;
	}
	revfs_stored_read(node, version);
	return 0;
}

/* Read the file as having @form. */
static __always_inline ssize_t revfs_view_read_anew(struct kiocb *iocb, struct iov_iter *to,
						    struct revfs_open *open, unsigned int form)
{
	struct revfs_version version compat_uninitialized;
	struct revfs_node *node = open->file.node;
	ssize_t ret;

	revfs_file_catch_up(&open->file);
	WRITE_ONCE(open->next_pos, 0);
	if (unlikely(revfs_form_is_binary(form)))
		return revfs_view_read_binary(iocb, to, node);
	ret = revfs_chosen_error(node, REVFS_READS) ?:
	      revfs_view_take(iocb, to, node, &version);
	if (unlikely(ret))
		return ret;
	revfs_snapshot_set(&open->snapshot, &version);
	ret = revfs_serve(iocb, to, open, &version);
	/* On sysfs, even a read that began past the end is continued by the next one there. */
	if (unlikely(!ret))
		WRITE_ONCE(open->next_pos, iocb->ki_pos);
	return ret;
}

static ssize_t revfs_view_read_iter(struct kiocb *iocb, struct iov_iter *to)
{
	struct revfs_open *open = iocb->ki_filp->private_data;
	struct revfs_version version compat_uninitialized;
	struct revfs_node *node = open->file.node;
	unsigned int form;
	ssize_t ret;

	if (revfs_is_gone(&open->file))
		return -ENODEV;
	if (unlikely(!iov_iter_count(to))) {
		/* Even this ends a binary attribute's POLLPRI. */
		if (revfs_is_binary(node))
			revfs_file_catch_up(&open->file);
		return 0;
	}
	if (revfs_continue(open, iocb, &version))
		return revfs_serve(iocb, to, open, &version);
	do {
		form = revfs_fake_form(node);
		ret = revfs_view_read_anew(iocb, to, open, form);
	} while (unlikely(!ret) && revfs_form_is_over(node, form));
	return ret;
}

static int revfs_view_store(struct kiocb *iocb, struct iov_iter *from, bool binary, size_t len)
{
	struct inode *inode = file_inode(iocb->ki_filp);
	struct revfs_node *node = revfs_node_of(inode);
	char *buf = revfs_copy_in(from, len);
	int ret = REVFS_NOT_SERVED;
	size_t needed;

	if (IS_ERR(buf))
		return PTR_ERR(buf);
	/* Text counts whole, and with its newline. Check before a server can act on the write. */
	needed = binary ? len : max(len + iov_iter_count(from), revfs_line_len(buf, len) + 1);
	if (needed > READ_ONCE(revfs_tree_of(node)->max_value))
		ret = -EFBIG;
	else if (revfs_is_served(node, REVFS_WRITES))
		ret = revfs_ask_write(iocb, from, node, binary, buf, len);
	if (ret == REVFS_NOT_SERVED)
		ret = !revfs_is_visible(node) ? -ENODEV :
		      revfs_fake_store(node, buf, len, iocb->ki_pos, NULL, revfs_origin(inode));
	kvfree(buf);
	if (ret)
		iov_iter_revert(from, len);
	return ret;
}

static ssize_t revfs_view_write_iter(struct kiocb *iocb, struct iov_iter *from)
{
	struct revfs_file *file = revfs_file_of(iocb->ki_filp);
	size_t len = min_t(size_t, iov_iter_count(from), REVFS_VIEW_IO_MAX);
	bool binary = revfs_is_binary(file->node);
	int err;

	if (revfs_is_gone(file))
		return -ENODEV;
	if (binary && !revfs_view_clip(iocb, 1))
		return -EFBIG;
	if (binary)
		len = revfs_view_clip(iocb, len);
	if (!len)
		return 0;
	err = revfs_chosen_error(file->node, REVFS_WRITES) ?:
	      revfs_view_store(iocb, from, binary, len);
	if (err)
		return err;
	iocb->ki_pos += len;
	return len;
}

static loff_t revfs_view_llseek(struct file *filp, loff_t offset, int whence)
{
	struct revfs_file *file = revfs_file_of(filp);
	struct revfs_node *node = file->node;

	/* A copier skips the holes, and so would miss a server's bytes, or an error. */
	if (revfs_is_binary(node) && !revfs_is_gone(file) && !revfs_is_served(node, REVFS_READS) &&
	    !revfs_chosen_error(node, REVFS_READS) && revfs_region_seek(node, &offset, &whence))
		return -ENXIO;
	return generic_file_llseek(filp, offset, whence);
}

static vm_fault_t revfs_fake_fault(struct vm_fault *vmf)
{
	struct file *filp = vmf->vma->vm_file;
	struct revfs_file *file = revfs_file_of(filp);
	vm_fault_t ret;

	/* On the control mount, a file that has been unlinked can still be used. */
	if (filp->f_op != &revfs_view_fops)
		return revfs_region_fault(file->node, vmf);
	if (revfs_is_gone(file))
		return VM_FAULT_SIGBUS;
	ret = revfs_region_fault(file->node, vmf);
	/* Either the removal's unmapping finds the new page, or we find the removal. */
	smp_mb();
	if (revfs_is_gone(file))
		unmap_mapping_range(filp->f_mapping, 0, 0, 1);
	return ret;
}

static const struct vm_operations_struct revfs_fake_vm_ops = {
	.fault	= revfs_fake_fault,
};

/* For a control mount and for its views. */
int revfs_fake_mmap(struct file *filp, struct vm_area_struct *vma)
{
	struct revfs_file *file = revfs_file_of(filp);
	int err;

	if (!revfs_is_binary(file->node) || (filp->f_op == &revfs_view_fops && revfs_is_gone(file)))
		return -ENODEV;
	err = revfs_map_frames(vma, i_size_read(file_inode(filp)));
	if (!err)
		vma->vm_ops = &revfs_fake_vm_ops;
	return err;
}

const struct file_operations revfs_view_fops = {
	.open		= revfs_view_open,
	.release	= revfs_fop_release,
	.read_iter	= revfs_view_read_iter,
	.write_iter	= revfs_view_write_iter,
	.llseek		= revfs_view_llseek,
	.poll		= revfs_stored_poll,
	.mmap		= revfs_fake_mmap,
	.fsync		= noop_fsync,
	.splice_read	= compat_copy_splice_read,
	.splice_write	= iter_file_splice_write,
	.copy_file_range = revfs_no_copy_range,
};
