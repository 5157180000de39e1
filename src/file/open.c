// SPDX-License-Identifier: GPL-2.0
/* The parts of open, read, write and poll that every kind of file uses. */
#include "file/open.h"

DEFINE_PER_CPU(struct revfs_open *, revfs_spare_open);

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

/* Answer a read from the @len bytes of @blob at @pos, and drop the caller's reference. */
ssize_t revfs_read_blob(struct kiocb *iocb, struct iov_iter *to, struct revfs_blob *blob,
			size_t pos, size_t len)
{
	ssize_t copied = revfs_blob_to_iter(blob, pos, len, to);

	revfs_blob_put(blob);
	return copied < 0 ? copied : revfs_read_result(iocb, len, copied);
}

/* Copy all @len bytes of a write, and add a NUL. Returns a buffer for kvfree(), or an ERR_PTR. */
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

/* Join the inode's poll queue, then report an event if the change count is not *@changes. */
__poll_t revfs_poll_changed(struct file *filp, poll_table *wait, const unsigned int *changes)
{
	struct inode *inode = file_inode(filp);

	poll_wait(filp, &REVFS_I(inode)->pollers, wait);
	/* Either revfs_on_wake() finds us queued, or we see its change. */
	smp_mb();
	return revfs_changes(revfs_node_of(inode)) != READ_ONCE(*changes) ? EPOLLPRI | EPOLLERR : 0;
}

/* copy_file_range() would trust st_size and cut the value short. Callers fall back on read(). */
ssize_t revfs_no_copy_range(struct file *in, loff_t in_pos, struct file *out, loff_t out_pos,
			    size_t len, unsigned int flags)
{
	return -EOPNOTSUPP;
}

static void revfs_files_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		kfree(per_cpu(revfs_spare_open, cpu));
	revfs_blobs_exit();
}

const struct revfs_feature revfs_file_feature __refconst = {
	.kinds	= { &revfs_symlink_kind },
	.init	= revfs_blobs_init,
	.exit	= revfs_files_exit,
};
