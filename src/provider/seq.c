// SPDX-License-Identifier: GPL-2.0
/*
 * A provider's long list, streamed by a real seq_file. One call spans each
 * ->start() to its ->stop(). seq_file copies to user space only after ->stop(),
 * so a reader that stalls in a page fault delays no removal.
 */
#include "provider/callback.h"

/* The seq_file's ->private points to this. The provider sees only the first member. */
struct revfs_seq {
	struct revfs_file file;
	/* Under seq_file.lock: */
	struct revfs_call call;		/* spans each ->start() to its ->stop() */
	bool in_call;
};

static void *revfs_seq_start(struct seq_file *m, loff_t *pos)
{
	struct revfs_seq *seq = container_of(m->private, struct revfs_seq, file);
	const struct revfs_file_ops *ops;

	lockdep_assert_held(&m->lock);

	if (!*pos)
		revfs_file_catch_up(&seq->file);
	ops = revfs_enter_ops(&seq->call, &seq->file);
	seq->in_call = !IS_ERR(ops);
	return seq->in_call ? ops->seq_ops->start(m, pos) : ERR_CAST(ops);
}

static void *revfs_seq_next(struct seq_file *m, void *item, loff_t *pos)
{
	return revfs_ops_of(m->private)->seq_ops->next(m, item, pos);
}

static int revfs_seq_show(struct seq_file *m, void *item)
{
	return revfs_ops_of(m->private)->seq_ops->show(m, item);
}

/* seq_file calls this after a ->start() that failed, too. */
static void revfs_seq_stop(struct seq_file *m, void *item)
{
	struct revfs_seq *seq = container_of(m->private, struct revfs_seq, file);

	lockdep_assert_held(&m->lock);

	if (!seq->in_call)
		return;
	if (revfs_ops_of(m->private)->seq_ops->stop)
		revfs_ops_of(m->private)->seq_ops->stop(m, item);
	revfs_exit(&seq->call);
}

static const struct seq_operations revfs_seq_ops = {
	.start	= revfs_seq_start,
	.next	= revfs_seq_next,
	.show	= revfs_seq_show,
	.stop	= revfs_seq_stop,
};

/* seq_release_private() frees ->private, which is also the provider's handle. */
static_assert(offsetof(struct revfs_seq, file) == 0);

static int revfs_seq_open(struct inode *inode, struct file *filp)
{
	struct revfs_seq *seq = __seq_open_private(filp, &revfs_seq_ops, sizeof(*seq));
	int err;

	if (!seq)
		return -ENOMEM;
	revfs_file_init(&seq->file, revfs_node_of(inode), filp, NULL);
	revfs_file_catch_up(&seq->file);
	err = revfs_file_open(&seq->file);
	if (err)
		seq_release_private(inode, filp);
	return err;
}

static int revfs_seq_release(struct inode *inode, struct file *filp)
{
	revfs_file_close(revfs_file_of(filp));
	return seq_release_private(inode, filp);
}

static ssize_t revfs_seq_read_iter(struct kiocb *iocb, struct iov_iter *to)
{
	/* seq_file would return what it has buffered, even from a file that has gone. */
	if (revfs_is_gone(revfs_file_of(iocb->ki_filp)))
		return -ENODEV;
	return seq_read_iter(iocb, to);
}

const struct file_operations revfs_seq_fops = {
	.open		= revfs_seq_open,
	.release	= revfs_seq_release,
	.read_iter	= revfs_seq_read_iter,
	.write_iter	= revfs_write_whole,
	.llseek		= seq_lseek,
	REVFS_PROVIDER_FOPS,
};
