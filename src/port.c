// SPDX-License-Identifier: GPL-2.0
/* Publishing code that was written for debugfs or sysfs, without changing it. */
#include "compat/sysfs.h"
#include "create.h"
#include "values/adapter.h"

/*
 * debugfs's root is closed to all but root, so the modes that drivers give their files
 * there say nothing of who should read them. Nor does anything read those files unasked.
 */
static struct revfs_node *revfs_create_debug(struct revfs_node *parent, const char *name,
					     unsigned int mode, const struct revfs_file_ops *ops,
					     struct revfs_adapter *adapter)
{
	struct revfs_desc desc = { .name = name, .ops = ops, .priv = adapter };

	desc.mode = mode & REVFS_PUBLIC ? mode : mode & ~0077;
	adapter->debug = true;
	adapter->no_dump = !(mode & REVFS_PUBLIC);
	return revfs_create_adapted(parent, &desc);
}

/**
 * revfs_create_show() - create a file from a DEFINE_SHOW_ATTRIBUTE()-style function
 * @parent: the directory to put it in
 * @name: its name
 * @mode: permission bits, perhaps with REVFS_PUBLIC
 * @show: prints the text. It has a page of room at its first call.
 * @data: what @show finds in ``m->private``
 *
 * The file keeps debugfs's protections. Unless @mode has REVFS_PUBLIC, only its owner's
 * bits count and scans leave it alone. Kernel lockdown refuses it unless it is read-only.
 *
 * Context: As revfs_create().
 * Return: As revfs_create().
 */
struct revfs_node *revfs_create_show(struct revfs_node *parent, const char *name, unsigned int mode,
				     int (*show)(struct seq_file *m, void *unused), void *data)
{
	struct revfs_show_adapter wrapped = { { sizeof(wrapped), show, data }, show };

	if (!show)
		return revfs_refuse(parent, name, "it has no show function");
	return revfs_create_debug(parent, name, mode, &revfs_show_adapter_ops, &wrapped.adapter);
}
EXPORT_SYMBOL_GPL(revfs_create_show);

/**
 * revfs_create_get_set() - create a file from the parts of a DEFINE_DEBUGFS_ATTRIBUTE()
 * @parent: the directory to put it in
 * @name: its name
 * @mode: as for revfs_create_show(), whose protections the file has too
 * @get: gives the number; may be NULL
 * @set: takes a new one; may be NULL
 * @format: how to print the number, such as "%llu\\n". With "%lld" a write may be
 *	negative. It is not copied.
 * @data: the first argument of @get and @set
 *
 * As in debugfs, a number that starts with 0 is octal.
 *
 * Context: As revfs_create().
 * Return: As revfs_create().
 */
struct revfs_node *revfs_create_get_set(struct revfs_node *parent, const char *name,
					unsigned int mode, int (*get)(void *data, u64 *value),
					int (*set)(void *data, u64 value), const char *format,
					void *data)
{
	struct revfs_pair_adapter pair = {
		{ sizeof(pair), (void *)get ?: (void *)set, data }, get, set, format ?: "%llu\n"
	};
	bool locks_down = mode & S_IALLUGO & ~0444;

	if (!get && !set)
		return revfs_refuse(parent, name, "it has neither get nor set");
	return revfs_create_debug(parent, name, mode, &revfs_pair_adapter_ops[locks_down],
				  &pair.adapter);
}
EXPORT_SYMBOL_GPL(revfs_create_get_set);

/* A group's text attributes, and then its binary ones. */
struct revfs_device_table {
	struct device *dev;
	const struct attribute_group *group;
	size_t nr_text, nr_binary;
	struct revfs_device_adapter wrapped;	/* of the last one described */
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

static int revfs_add_attributes(struct revfs_node *dir, struct revfs_device_table *table)
{
	return revfs_check_dir(dir) ?:
	       revfs_create_all(dir, table->nr_text + table->nr_binary, revfs_describe_attribute,
				table, true);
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
	int err;

	if (!dev || !group || (!group->attrs && !group->bin_attrs))
		return PTR_ERR(revfs_refuse(parent, group ? group->name : NULL,
					    "it needs a device and attributes"));
	while (group->attrs && group->attrs[table.nr_text])
		table.nr_text++;
	while (group->bin_attrs && group->bin_attrs[table.nr_binary])
		table.nr_binary++;
	if (!group->name)
		return revfs_add_attributes(parent, &table);

	if (table.nr_text + table.nr_binary &&
	    (revfs_attribute_mode(&table, 0) & SYSFS_GROUP_INVISIBLE))
		return revfs_check_dir(parent);
	dir = revfs_create(parent,
			   &(struct revfs_desc){ group->name, 0755, .flags = REVFS_HIDDEN });
	err = revfs_add_attributes(dir, &table) ?: revfs_publish(dir);
	if (err)
		revfs_remove(dir);
	return err;
}
EXPORT_SYMBOL_GPL(revfs_create_device_group);
