// SPDX-License-Identifier: GPL-2.0
/* One number, published as a driver would: in sysfs, in debugfs, and in revfs. */
#include <linux/debugfs.h>
#include <linux/kobject.h>
#include <linux/revfs.h>
#include <linux/sysfs.h>

#include "yardstick.h"

static u32 value __read_mostly = YARDSTICK_VALUE;

static ssize_t sys_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", value);
}

/*
 * sysfs copies a file's name, so one attribute serves them all, and the memory
 * that is measured is sysfs's alone.
 */
static struct kobj_attribute sys_attribute = { .attr.mode = 0444, .show = sys_show };

static void *sys_make_dir(void *parent, const char *name)
{
	return kobject_create_and_add(name, parent) ?: ERR_PTR(-ENOMEM);
}

static void *sys_make_root(void)
{
	return sys_make_dir(kernel_kobj, KBUILD_MODNAME);
}

static int sys_make_file(void *dir, const char *name)
{
	sys_attribute.attr.name = name;
	return sysfs_create_file(dir, &sys_attribute.attr);
}

static int sys_remove_file(void *dir, const char *name)
{
	sys_attribute.attr.name = name;
	sysfs_remove_file(dir, &sys_attribute.attr);
	return 0;
}

static void sys_remove_dir(void *dir)
{
	kobject_put(dir);
}

static void *debug_make_dir(void *parent, const char *name)
{
	return debugfs_create_dir(name, parent);
}

static void *debug_make_root(void)
{
	return debug_make_dir(NULL, KBUILD_MODNAME);
}

static int debug_make_file(void *dir, const char *name)
{
	debugfs_create_u32(name, 0444, dir, &value);
	return 0;
}

static int debug_remove_file(void *dir, const char *name)
{
	debugfs_lookup_and_remove(name, dir);
	return 0;
}

static void debug_remove_dir(void *dir)
{
	debugfs_remove(dir);
}

static struct revfs_tree *callback_tree, *typed_tree, *field_tree;

static int callback_show(struct seq_file *m, struct revfs_file *file)
{
	seq_printf(m, "%u\n", value);
	return 0;
}

static const struct revfs_file_ops callback_ops = { .show = callback_show };

static void *callback_make_root(void)
{
	callback_tree = revfs_tree_create("yardstick-callback", NULL, NULL);
	return revfs_tree_root(callback_tree);
}

static int callback_make_file(void *dir, const char *name)
{
	return PTR_ERR_OR_ZERO(revfs_create_file(dir, name, 0444, &callback_ops, NULL));
}

static void callback_remove_root(void *root)
{
	revfs_tree_destroy(callback_tree);
}

static void *typed_make_root(void)
{
	typed_tree = revfs_tree_create("yardstick-typed", NULL, NULL);
	return revfs_tree_root(typed_tree);
}

static int typed_make_file(void *dir, const char *name)
{
	return PTR_ERR_OR_ZERO(revfs_create_u32(dir, name, 0444, &value));
}

static void typed_remove_root(void *root)
{
	revfs_tree_destroy(typed_tree);
}

static void *field_make_root(void)
{
	field_tree = revfs_tree_create("yardstick-field", NULL, NULL);
	return revfs_tree_root(field_tree);
}

/* This contestant's files come only with its objects. */
static int field_make_file(void *dir, const char *name)
{
	return -EOPNOTSUPP;
}

static void field_remove_root(void *root)
{
	revfs_tree_destroy(field_tree);
}

static void *rev_make_dir(void *parent, const char *name)
{
	return revfs_create_dir(parent, name, 0755);
}

static int rev_remove_file(void *dir, const char *name)
{
	return revfs_remove_by_name(dir, name);
}

static void rev_remove_dir(void *dir)
{
	revfs_remove(dir);
}

const struct yardstick_kind yardstick_kinds[YARDSTICK_KINDS] = {
	{
		.name = "sysfs",
		.make_root = sys_make_root,
		.make_dir = sys_make_dir,
		.make_object = yardstick_sysfs_object,
		.make_file = sys_make_file,
		.remove_file = sys_remove_file,
		.remove_dir = sys_remove_dir,
		.remove_root = sys_remove_dir,
	}, {
		.name = "debugfs",
		.make_root = debug_make_root,
		.make_dir = debug_make_dir,
		.make_file = debug_make_file,
		.remove_file = debug_remove_file,
		.remove_dir = debug_remove_dir,
		.remove_root = debug_remove_dir,
	}, {
		.name = "callback",
		.make_root = callback_make_root,
		.make_dir = rev_make_dir,
		.make_file = callback_make_file,
		.remove_file = rev_remove_file,
		.remove_dir = rev_remove_dir,
		.remove_root = callback_remove_root,
	}, {
		.name = "typed",
		.make_root = typed_make_root,
		.make_dir = rev_make_dir,
		.make_file = typed_make_file,
		.remove_file = rev_remove_file,
		.remove_dir = rev_remove_dir,
		.remove_root = typed_remove_root,
	}, {
		.name = "field",
		.make_root = field_make_root,
		.make_dir = rev_make_dir,
		.make_topology = yardstick_revfs_topology,
		.make_object = yardstick_revfs_object,
		.make_file = field_make_file,
		.remove_file = rev_remove_file,
		.remove_dir = rev_remove_dir,
		.remove_root = field_remove_root,
	},
};
