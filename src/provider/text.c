// SPDX-License-Identifier: GPL-2.0
/* Text files, which are read and written one whole value at a time, and the call of ->show(). */
#include "provider/callback.h"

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
		/* revfs_field_read() in object/field.c, or revfs_text_read() for a ->show(). */
		err = revfs_kind_of(node)->read(&open->file, &version);
		/* Catch up even after an error, or poll would spin on a change it cannot read. */
		WRITE_ONCE(open->file.changes, changes);
		if (err)
			return err;
		revfs_begin_pass(open, &version);
	}
	return revfs_read_version(iocb, to, open, &version);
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

const struct file_operations revfs_text_fops = {
	.open		= revfs_fop_open,
	.release	= revfs_fop_release,
	.read_iter	= revfs_text_read_iter,
	.write_iter	= revfs_text_write_iter,
	.llseek		= no_seek_end_llseek,
	REVFS_PROVIDER_FOPS,
};

/*
 * Run ->show() into @m. Returns 0 when the value is there, the size of buffer
 * to try next if it did not fit, or an error.
 */
static __always_inline int revfs_try_show(struct revfs_file *file, struct seq_file *m)
{
	const struct revfs_file_ops *ops;
	struct revfs_call call compat_uninitialized;
	int ret;

	ops = revfs_enter_ops(&call, file);
	if (IS_ERR(ops))
		return PTR_ERR(ops);
	if (!ops->show) {
		/* The file can only be mapped, or a scan has come to a write-only file. */
		ret = file->node->readable ? -EINVAL : -EACCES;
	} else if (ops->show_size >= m->size) {
		ret = ops->show_size + 1;
	} else {
		ret = min(ops->show(m, file), 0);
		/* A show() that passes on seq_write()'s -1 has only run out of room. */
		if (seq_has_overflowed(m))
			ret = max(2 * m->size, PAGE_SIZE / 2);
	}
	__revfs_exit(&call);
	return ret;
}

/*
 * The seq_file here is only a buffer, so that providers have the seq_*()
 * printers, which work under spinlocks. A real one would cost each open two
 * allocations, one of them a page.
 */
int revfs_text_read(struct revfs_file *file, struct revfs_version *version)
{
	struct seq_file m = {
		.buf = version->small,
		.size = sizeof(version->small),
		.file = file->filp,
		.private = file,
	};
	int ret;

	version->blob = NULL;
	while ((ret = revfs_try_show(file, &m)) > 0) {
		ret = revfs_version_grow(version, &m, ret);
		if (ret)
			return ret;
	}
	if (ret)
		revfs_version_put(version);
	version->len = m.count;
	return ret;
}
