// SPDX-License-Identifier: GPL-2.0
/* Text that a provider's ->show() prints, taken as one whole version. */
#include "values/callback.h"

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
		/* A file that can only be mapped, or a scan that open() would have refused. */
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
static int revfs_text_read(struct revfs_file *file, struct revfs_version *version)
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

const struct revfs_kind revfs_text_kind = {
	REVFS_CALLBACK_KIND,
	.access		= REVFS_AS_TEXT,
	.read		= revfs_text_read,
	.store		= revfs_callback_store,
};
