// SPDX-License-Identifier: GPL-2.0
/* The filesystem type "releasedfs", whose tree has every member of struct revfs_tree_ops. */
#include <linux/fs_context.h>
#include <linux/module.h>

#include "released.h"

static struct revfs_tree *tree;
static u32 weight = 100;

static int hook_mkdir(struct revfs_node *parent, struct revfs_node *dir, const char *name)
{
	if (parent != revfs_tree_root(tree))
		return -EMLINK;
	if (!strcmp(name, "pinned"))
		revfs_set_priv(dir, &weight);
	return PTR_ERR_OR_ZERO(revfs_create_u32(dir, "weight", 0444, revfs_tree_priv(dir)));
}

static int hook_rmdir(struct revfs_node *dir)
{
	return revfs_priv(dir) ? -EBUSY : 0;
}

static int hook_rename(struct revfs_node *dir, struct revfs_node *new_parent, const char *new_name)
{
	if (revfs_priv(dir))
		return -EBUSY;
	return new_parent == revfs_tree_root(tree) && strcmp(new_name, "refused") ? 0 : -EDOM;
}

static const struct revfs_tree_ops tree_ops = {
	.mkdir	= hook_mkdir,
	.rmdir	= hook_rmdir,
	.rename	= hook_rename,
	.magic	= 0x72656c64,
	.flags	= REVFS_TREE_USER_XATTRS,
};

static int released_init_fs_context(struct fs_context *fc)
{
	return revfs_init_fs_context(fc, tree);
}

static struct file_system_type type = {
	.owner		= THIS_MODULE,
	.name		= "releasedfs",
	.init_fs_context = released_init_fs_context,
	.kill_sb	= revfs_kill_sb,
	.fs_flags	= REVFS_FS_FLAGS,
};

int released_register_type(void)
{
	int err;

	tree = revfs_tree_create(NULL, &tree_ops, &weight);
	err = PTR_ERR_OR_ZERO(tree) ?: register_filesystem(&type);
	if (err)
		revfs_tree_destroy(tree);
	return err;
}

void released_unregister_type(void)
{
	unregister_filesystem(&type);
	revfs_tree_destroy(tree);
}
