// SPDX-License-Identifier: GPL-2.0
/* A provider's open text file, and the operations that its other files share with it. */
#include <linux/security.h>
#include <linux/slab.h>

#include "vfs/file.h"

DEFINE_PER_CPU(struct revfs_open *, revfs_spare_open);

void revfs_files_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		kfree(per_cpu(revfs_spare_open, cpu));
}

/*
 * A spare passes from one opener to the next, so it cannot be charged to a cgroup.
 * It is small, and its struct file is charged. In a user namespace's mount, whose
 * owner is to pay for everything, the state is charged and never becomes a spare.
 */
struct revfs_open *revfs_open_alloc(struct inode *inode)
{
	bool charged = inode->i_sb->s_user_ns != &init_user_ns;
	struct revfs_open *open = kmalloc(sizeof(*open), charged ? GFP_KERNEL_ACCOUNT : GFP_KERNEL);

	if (open) {
		open->charged = charged;
		open->next_pos = 0;
		spin_lock_init(&open->snapshot.lock);
	}
	return open;
}

/* Under lockdown debugfs opens only a file that is read-only, and only for reading. */
static int revfs_check_debug_open(const struct revfs_file *file)
{
	if (!(READ_ONCE(file->node->mode) & S_IALLUGO & ~0444) &&
	    !(revfs_file_mode(file) & FMODE_WRITE))
		return 0;
	return security_locked_down(LOCKDOWN_DEBUGFS);
}

/* The rest of revfs_file_open(), for a node that has more to check than its mode. */
int revfs_file_open_checked(struct revfs_file *file)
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
	err = file->node->debug ? revfs_check_debug_open(file) : 0;
	if (err)
		return err;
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

/* Serve a read from the @len bytes of @blob at @pos, and drop the caller's reference. */
ssize_t revfs_serve_blob(struct kiocb *iocb, struct iov_iter *to, struct revfs_blob *blob,
			 size_t pos, size_t len)
{
	ssize_t copied = revfs_blob_to_iter(blob, pos, len, to);

	revfs_blob_put(blob);
	return copied < 0 ? copied : revfs_read_result(iocb, len, copied);
}

static ssize_t revfs_text_read_iter(struct kiocb *iocb, struct iov_iter *to)
{
	struct revfs_open *open = iocb->ki_filp->private_data;
	struct revfs_node *node = open->file.node;
	struct revfs_version version compat_uninitialized;
	unsigned int changes;
	int err;

	if (revfs_is_gone(&open->file))
		return -ENODEV;
	if (!iov_iter_count(to))
		return 0;
	if (!revfs_continue(open, iocb, &version)) {
		changes = revfs_changes(node);
		err = revfs_kind_of(node)->read(&open->file, &version);
		/* Even after an error, or a poller would spin on a change it cannot read. */
		WRITE_ONCE(open->file.changes, changes);
		if (err)
			return err;
		revfs_begin_pass(open, &version);
	}
	return revfs_serve(iocb, to, open, &version);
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

/* Hand one write to the provider as one whole value. */
ssize_t revfs_write_whole(struct kiocb *iocb, struct iov_iter *from)
{
	struct revfs_file *file = revfs_file_of(iocb->ki_filp);
	ssize_t ret = revfs_file_max_write(file);
	size_t len = iov_iter_count(from);
	char *buf;

	if (ret < 0 || !len)
		return min_t(ssize_t, ret, 0);
	if (len > ret)
		return -EFBIG;
	buf = revfs_copy_in(from, len);
	if (IS_ERR(buf))
		return PTR_ERR(buf);
	ret = revfs_file_store(file, buf, len);
	kvfree(buf);
	if (ret)
		return ret;
	iocb->ki_pos += len;
	return len;
}

static ssize_t revfs_text_write_iter(struct kiocb *iocb, struct iov_iter *from)
{
	struct revfs_open *open = iocb->ki_filp->private_data;
	ssize_t ret = revfs_write_whole(iocb, from);

	/* Forget the version that was being read, so that the file's own write shows at once. */
	if (ret > 0)
		revfs_snapshot_set(&open->snapshot, NULL);
	return ret;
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

__poll_t revfs_fop_poll(struct file *filp, poll_table *wait)
{
	struct revfs_file *file = revfs_file_of(filp);
	__poll_t mask = DEFAULT_POLLMASK | revfs_poll_changed(filp, wait, &file->changes);

	return revfs_file_poll(file, mask);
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

static vm_fault_t revfs_fault(struct vm_fault *vmf)
{
	return revfs_map_fault(revfs_file_of(vmf->vma->vm_file), vmf);
}

static const struct vm_operations_struct revfs_vm_ops = {
	.fault	= revfs_fault,
};

int revfs_fop_mmap(struct file *filp, struct vm_area_struct *vma)
{
	int err = revfs_map_prepare(revfs_file_of(filp), vma);

	if (!err)
		vma->vm_ops = &revfs_vm_ops;
	return err;
}

/* copy_file_range() would trust st_size and cut the value short. Callers fall back on read(). */
ssize_t revfs_no_copy_range(struct file *in, loff_t in_pos, struct file *out, loff_t out_pos,
			    size_t len, unsigned int flags)
{
	return -EOPNOTSUPP;
}

const struct file_operations revfs_text_fops = {
	.open		= revfs_fop_open,
	.release	= revfs_fop_release,
	.read_iter	= revfs_text_read_iter,
	.write_iter	= revfs_text_write_iter,
	.llseek		= no_seek_end_llseek,
	REVFS_PROVIDER_FOPS,
};
