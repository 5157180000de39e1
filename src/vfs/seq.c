// SPDX-License-Identifier: GPL-2.0
/*
 * A provider's long list, streamed by a real seq_file. One call spans each
 * start to stop, and seq_file copies to user space only after the stop.
 */
#include "vfs/file.h"

static const struct seq_operations *revfs_seq_ops(struct seq_file *m)
{
	return ((struct revfs_open *)m->private)->file.node->ops->seq_ops;
}

static void *revfs_seq_start(struct seq_file *m, loff_t *pos)
{
	struct revfs_open *open = m->private;
	int err;

	lockdep_assert_held(&m->lock);

	if (!*pos)
		WRITE_ONCE(open->changes, revfs_changes(open->file.node));
	err = revfs_file_enter(&open->call, &open->file);
	open->in_call = !err;
	return err ? ERR_PTR(err) : revfs_seq_ops(m)->start(m, pos);
}

static void *revfs_seq_next(struct seq_file *m, void *item, loff_t *pos)
{
	return revfs_seq_ops(m)->next(m, item, pos);
}

static int revfs_seq_show(struct seq_file *m, void *item)
{
	return revfs_seq_ops(m)->show(m, item);
}

/* seq_file calls this after a start that failed, too. */
static void revfs_seq_stop(struct seq_file *m, void *item)
{
	struct revfs_open *open = m->private;

	lockdep_assert_held(&m->lock);

	if (!open->in_call)
		return;
	if (revfs_seq_ops(m)->stop)
		revfs_seq_ops(m)->stop(m, item);
	revfs_exit(&open->call);
}

static const struct seq_operations revfs_guarded_seq_ops = {
	.start	= revfs_seq_start,
	.next	= revfs_seq_next,
	.show	= revfs_seq_show,
	.stop	= revfs_seq_stop,
};

/* To the provider, m->private is the struct revfs_file. */
static_assert(offsetof(struct revfs_open, file) == 0);

static int revfs_seq_open(struct inode *inode, struct file *filp)
{
	int err = seq_open(filp, &revfs_guarded_seq_ops);
	struct revfs_open *open;

	if (err)
		return err;
	open = revfs_open_alloc(inode, filp);
	if (IS_ERR(open)) {
		seq_release(inode, filp);
		return PTR_ERR(open);
	}
	((struct seq_file *)filp->private_data)->private = open;
	return 0;
}

static int revfs_seq_release(struct inode *inode, struct file *filp)
{
	revfs_open_free(revfs_open_of(filp));
	return seq_release(inode, filp);
}

static ssize_t revfs_seq_read(struct kiocb *iocb, struct iov_iter *to)
{
	/* seq_file would serve what it has buffered. */
	if (revfs_is_gone(&revfs_open_of(iocb->ki_filp)->file))
		return -ENODEV;
	return seq_read_iter(iocb, to);
}

const struct file_operations revfs_seq_fops = {
	.open		= revfs_seq_open,
	.release	= revfs_seq_release,
	.read_iter	= revfs_seq_read,
	.write_iter	= revfs_text_write,
	.llseek		= seq_lseek,
	REVFS_PROVIDER_FOPS,
};
