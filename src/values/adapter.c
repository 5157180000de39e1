// SPDX-License-Identifier: GPL-2.0
/* Each of these gives the code that it wraps what debugfs or sysfs would. */
#include "compat/sysfs.h"
#include "values/adapter.h"
#include "values/callback.h"

#define revfs_adapter_as(type, file) container_of(revfs_adapter_of((file)->node), type, adapter)

static int revfs_adapt_show(struct seq_file *m, struct revfs_file *file)
{
	struct revfs_show_adapter *wrapped = revfs_adapter_as(struct revfs_show_adapter, file);
	int ret;

	m->private = wrapped->adapter.priv;
	ret = wrapped->show(m, SEQ_START_TOKEN);
	/* SEQ_SKIP drops what was printed. */
	if (ret > 0)
		m->count = 0;
	return ret;
}

const struct revfs_file_ops revfs_show_adapter_ops = {
	.show		= revfs_adapt_show,
	.show_size	= PAGE_SIZE,
};

static int revfs_adapt_get(struct seq_file *m, struct revfs_file *file)
{
	struct revfs_pair_adapter *pair = revfs_adapter_as(struct revfs_pair_adapter, file);
	u64 value = 0;
	int err = pair->get ? pair->get(pair->adapter.priv, &value) : -EACCES;

	if (!err)
		seq_printf(m, pair->format, value);
	return err;
}

static int revfs_adapt_set(struct revfs_file *file, char *buf, size_t len)
{
	struct revfs_pair_adapter *pair = revfs_adapter_as(struct revfs_pair_adapter, file);
	bool is_signed = strstr(pair->format, "lld") || strstr(pair->format, "lli");
	u64 value;
	int err;

	if (!pair->set)
		return -EACCES;
	buf = strim(buf);
	err = is_signed ? kstrtos64(buf, 0, (s64 *)&value) : kstrtou64(buf, 0, &value);
	return err ?: pair->set(pair->adapter.priv, value);
}

/* The second is for a file that debugfs would refuse under lockdown. */
const struct revfs_file_ops revfs_pair_adapter_ops[2] = {
	{ .show = revfs_adapt_get, .store = revfs_adapt_set },
	{ .show = revfs_adapt_get, .store = revfs_adapt_set, .flags = REVFS_FILE_LOCKDOWN },
};

static int revfs_adapt_device_show(struct seq_file *m, struct revfs_file *file)
{
	struct revfs_device_adapter *wrapped = revfs_adapter_as(struct revfs_device_adapter, file);
	/* sysfs_emit() insists on the start of a page. */
	char *page = (char *)get_zeroed_page(GFP_KERNEL_ACCOUNT);
	ssize_t len;

	if (!page)
		return -ENOMEM;
	len = compat_device_attr_show(wrapped->adapter.priv, wrapped->attribute, page);
	if (len > 0)
		seq_write(m, page, min_t(size_t, len, PAGE_SIZE - 1));
	free_page((unsigned long)page);
	return min_t(ssize_t, len, 0);
}

static int revfs_adapt_device_store(struct revfs_file *file, char *buf, size_t len)
{
	struct revfs_device_adapter *wrapped = revfs_adapter_as(struct revfs_device_adapter, file);

	return min_t(ssize_t, compat_device_attr_store(wrapped->adapter.priv, wrapped->attribute,
						       buf, len), 0);
}

/* Of these and of the binary ones, the first is for an attribute that may not be read. */
const struct revfs_file_ops revfs_device_adapter_ops[2] = {
	{ .store = revfs_adapt_device_store, .max_write = PAGE_SIZE },
	{ .store = revfs_adapt_device_store, .max_write = PAGE_SIZE,
	  .show = revfs_adapt_device_show, .show_size = PAGE_SIZE },
};

/* sysfs never asks a binary attribute for more than a page. */
static ssize_t revfs_adapt_bin(struct revfs_file *file, bool write, void *buf, size_t len,
			       loff_t pos)
{
	struct revfs_device_adapter *wrapped = revfs_adapter_as(struct revfs_device_adapter, file);
	struct device *dev = wrapped->adapter.priv;

	return compat_bin_attr_call(file->filp, &dev->kobj, wrapped->attribute, write, buf, pos,
				    min_t(size_t, len, PAGE_SIZE));
}

static ssize_t revfs_adapt_bin_read(struct revfs_file *file, void *buf, size_t len, loff_t pos)
{
	return revfs_adapt_bin(file, false, buf, len, pos);
}

/* The buffer is revfs's own copy of the user's bytes, so the attribute may modify it. */
static ssize_t revfs_adapt_bin_write(struct revfs_file *file, const void *buf, size_t len,
				     loff_t pos)
{
	return revfs_adapt_bin(file, true, (void *)buf, len, pos);
}

const struct revfs_file_ops revfs_bin_adapter_ops[2] = {
	{ .write = revfs_adapt_bin_write, .max_write = PAGE_SIZE },
	{ .write = revfs_adapt_bin_write, .max_write = PAGE_SIZE, .read = revfs_adapt_bin_read },
};
