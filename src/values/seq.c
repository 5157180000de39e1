// SPDX-License-Identifier: GPL-2.0
/*
 * A provider's long list, streamed by a real seq_file. One call spans each
 * ->start() to its ->stop(). seq_file copies to user space only after ->stop(),
 * so a reader that stalls in a page fault delays no removal.
 */
#include "values/callback.h"

static const struct seq_operations *revfs_provider_seq_ops(struct seq_file *m)
{
	return revfs_ops_of(m->private)->seq_ops;
}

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
	return revfs_provider_seq_ops(m)->next(m, item, pos);
}

static int revfs_seq_show(struct seq_file *m, void *item)
{
	return revfs_provider_seq_ops(m)->show(m, item);
}

/* seq_file calls this after a ->start() that failed, too. */
static void revfs_seq_stop(struct seq_file *m, void *item)
{
	struct revfs_seq *seq = container_of(m->private, struct revfs_seq, file);

	lockdep_assert_held(&m->lock);

	if (!seq->in_call)
		return;
	if (revfs_provider_seq_ops(m)->stop)
		revfs_provider_seq_ops(m)->stop(m, item);
	revfs_exit(&seq->call);
}

const struct seq_operations revfs_seq_ops = {
	.start	= revfs_seq_start,
	.next	= revfs_seq_next,
	.show	= revfs_seq_show,
	.stop	= revfs_seq_stop,
};

const struct revfs_kind revfs_seq_kind = {
	REVFS_CALLBACK_KIND,
	.access		= REVFS_AS_SEQ,
	.store		= revfs_callback_store,
};
