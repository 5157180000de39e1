// SPDX-License-Identifier: GPL-2.0
/* Publishing a device's attributes. Their adapter gives them what sysfs would. */
#include "compat/sysfs.h"
#include "provider/callback.h"

struct revfs_device_adapter {
	struct revfs_adapter adapter;	/* its priv is the struct device */
	void *attribute;		/* a struct device_attribute or struct bin_attribute */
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

/* Here and in revfs_bin_adapter_ops[], the index says whether the attribute may be read. */
static const struct revfs_file_ops revfs_device_adapter_ops[2] = {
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

static const struct revfs_file_ops revfs_bin_adapter_ops[2] = {
	{ .write = revfs_adapt_bin_write, .max_write = PAGE_SIZE },
	{ .write = revfs_adapt_bin_write, .max_write = PAGE_SIZE, .read = revfs_adapt_bin_read },
};

/* A group as a table for revfs_create_all(): its text attributes, and then its binary ones. */
struct revfs_device_table {
	struct device *dev;
	const struct attribute_group *group;
	size_t nr_text;
	struct revfs_device_adapter wrapped;	/* for the attribute that was described last */
};

/* The mode that sysfs would give an attribute, with SYSFS_GROUP_INVISIBLE if the hook sets it. */
static umode_t revfs_attribute_mode(struct revfs_device_table *table, size_t index)
{
	const struct attribute_group *group = table->group;

	if (index < table->nr_text)
		return compat_attr_mode(group, &table->dev->kobj, index);
	index -= table->nr_text;
	if (group->is_bin_visible)
		return group->is_bin_visible(&table->dev->kobj, group->bin_attrs[index], index);
	return group->bin_attrs[index]->attr.mode;
}

/*
 * Use the lockdep key that sysfs would: the attribute's own, or the one that
 * sysfs_attr_init() gave an attribute that is not static.
 */
static const void *revfs_attribute_key(const struct attribute *attr)
{
#ifdef CONFIG_DEBUG_LOCK_ALLOC
	return attr->key ?: &attr->skey;
#else
	return NULL;
#endif
}

static bool revfs_describe_attribute(void *arg, size_t index, struct revfs_desc *desc)
{
	struct revfs_device_table *table = arg;
	const struct attribute_group *group = table->group;
	/* sysfs allows no other bits, and lets not even root read a file that has no read bit. */
	umode_t mode = revfs_attribute_mode(table, index) & 0664;
	bool readable = mode & 0444;
	const struct attribute *attr;

	if (index < table->nr_text) {
		attr = group->attrs[index];
		desc->ops = &revfs_device_adapter_ops[readable];
	} else {
		attr = &group->bin_attrs[index - table->nr_text]->attr;
		desc->ops = &revfs_bin_adapter_ops[readable];
		desc->size = compat_bin_attr_size(group, &table->dev->kobj, index - table->nr_text);
	}
	/* Both sorts of attribute begin with their struct attribute. */
	table->wrapped = (struct revfs_device_adapter){
		{ sizeof(table->wrapped), revfs_attribute_key(attr), table->dev },
		(void *)attr
	};
	desc->name = attr->name;
	desc->mode = mode;
	desc->priv = &table->wrapped;
	return mode;
}

/**
 * revfs_create_device_group() - publish a device's sysfs attribute group
 * @parent: the directory to put its files in, or its directory if it has a name
 * @dev: the device that the attributes are called with
 * @group: device attributes and binary attributes; it is not copied
 *
 * The files appear together or not at all, and go with @parent. The group's
 * visibility hooks are asked once. Binary attributes cannot be mapped.
 *
 * Context: As revfs_create().
 * Return: 0, or the first error that revfs_create() would give.
 */
int revfs_create_device_group(struct revfs_node *parent, struct device *dev,
			      const struct attribute_group *group)
{
	struct revfs_device_table table = { dev, group };
	struct revfs_node *dir;
	size_t total;
	int err;

	if (!dev || !group || (!group->attrs && !group->bin_attrs))
		return PTR_ERR(revfs_refuse(parent, group ? group->name : NULL,
					    "it needs a device and attributes"));
	while (group->attrs && group->attrs[table.nr_text])
		table.nr_text++;
	total = table.nr_text;
	while (group->bin_attrs && group->bin_attrs[total - table.nr_text])
		total++;
	if (!group->name)
		return revfs_create_all(parent, total, revfs_describe_attribute, &table, true);

	if (total && (revfs_attribute_mode(&table, 0) & SYSFS_GROUP_INVISIBLE))
		return revfs_check_dir(parent);
	dir = revfs_create(parent,
			   &(struct revfs_desc){ group->name, 0755, .flags = REVFS_HIDDEN });
	err = revfs_create_all(dir, total, revfs_describe_attribute, &table, true);
	if (!err)
		err = revfs_publish(dir);
	if (err)
		revfs_remove(dir);
	return err;
}
EXPORT_SYMBOL_GPL(revfs_create_device_group);
