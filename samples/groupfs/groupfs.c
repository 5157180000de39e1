// SPDX-License-Identifier: GPL-2.0
/*
 * A filesystem like cgroupfs: mkdir makes a group with files in it.
 *
 *   mount -t groupfs none DIR
 */
#include <linux/cred.h>
#include <linux/module.h>
#include <linux/revfs.h>
#include <linux/slab.h>

struct group {
	u32 weight;
	struct list_head entry;
	struct group *parent;	/* NULL at the top */
	unsigned int children;
	bool dying;
};

static struct revfs_tree *groupfs_tree;
/* Hooks run at once in different directories and mounts. No file's callback takes this. */
static DEFINE_MUTEX(groupfs_mutex);
static LIST_HEAD(groupfs_groups);

static int path_show(struct seq_file *m, struct revfs_file *file)
{
	char buf[256], *path = revfs_path(revfs_file_priv(file), buf, sizeof(buf));

	if (IS_ERR(path))
		return PTR_ERR(path);
	seq_escape(m, path, "\n\\");
	seq_putc(m, '\n');
	return 0;
}

static const struct revfs_file_ops path_ops = { .show = path_show };

static int groupfs_add_files(struct revfs_node *dir, struct group *group)
{
	const struct revfs_desc files[] = {
		{ .name = "path", .mode = 0444, .ops = &path_ops },
		{ .name = "weight", .mode = 0644, .uid = current_fsuid(), .gid = current_fsgid(),
		  .value = &(struct revfs_value){ .u32 = &group->weight, .min = 1, .max = 10000 } },
		{ }
	};

	return revfs_create_group(dir, &(struct revfs_group){ .files = files }, dir);
}

static int groupfs_mkdir(struct revfs_node *parent, struct revfs_node *dir, const char *name)
{
	struct group *group = kzalloc(sizeof(*group), GFP_KERNEL_ACCOUNT);
	int err = -ENOENT;

	if (!group)
		return -ENOMEM;
	group->weight = 100;
	group->parent = revfs_priv(parent);
	mutex_lock(&groupfs_mutex);
	if (!group->parent || !group->parent->dying)
		err = groupfs_add_files(dir, group);
	if (!err) {
		revfs_set_priv(dir, group);
		list_add(&group->entry, &groupfs_groups);
		if (group->parent)
			group->parent->children++;
	}
	mutex_unlock(&groupfs_mutex);
	if (err)
		kfree(group);
	return err;
}

static int groupfs_rmdir(struct revfs_node *dir)
{
	struct group *group = revfs_priv(dir);
	int err;

	mutex_lock(&groupfs_mutex);
	err = group->dying ? -ENOENT : group->children ? -EBUSY : 0;
	if (!err)
		group->dying = true;
	mutex_unlock(&groupfs_mutex);
	/* Outside the mutex: this waits for other hooks on the group, which take it. */
	if (err || revfs_remove_self(dir))
		return err;

	mutex_lock(&groupfs_mutex);
	list_del(&group->entry);
	if (group->parent)
		group->parent->children--;
	mutex_unlock(&groupfs_mutex);
	kfree(group);
	return 0;
}

/* A group may change its name, but not its parent. */
static int groupfs_rename(struct revfs_node *node, struct revfs_node *new_parent, const char *name)
{
	struct revfs_node *parent = revfs_get_parent(node);
	bool same_parent = parent == new_parent;

	revfs_put(parent);
	return same_parent ? 0 : -EPERM;
}

static const struct revfs_tree_ops groupfs_ops = {
	.mkdir	= groupfs_mkdir,
	.rmdir	= groupfs_rmdir,
	.rename	= groupfs_rename,
	.magic	= 0x67727066,
};

static int groupfs_init_fs_context(struct fs_context *fc)
{
	return revfs_init_fs_context(fc, groupfs_tree);
}

static struct file_system_type groupfs_type = {
	.owner		= THIS_MODULE,
	.name		= "groupfs",
	.init_fs_context = groupfs_init_fs_context,
	.kill_sb	= revfs_kill_sb,
	.fs_flags	= REVFS_FS_FLAGS,
};

static int __init groupfs_init(void)
{
	int err;

	groupfs_tree = revfs_tree_create(NULL, &groupfs_ops, NULL);
	err = PTR_ERR_OR_ZERO(groupfs_tree) ?: register_filesystem(&groupfs_type);
	if (err)
		revfs_tree_destroy(groupfs_tree);
	return err;
}

static void __exit groupfs_exit(void)
{
	struct group *group, *next;

	unregister_filesystem(&groupfs_type);
	revfs_tree_destroy(groupfs_tree);
	list_for_each_entry_safe(group, next, &groupfs_groups, entry)
		kfree(group);
}

module_init(groupfs_init);
module_exit(groupfs_exit);
MODULE_ALIAS_FS("groupfs");
MODULE_DESCRIPTION("A cgroup-like filesystem built on revfs");
MODULE_LICENSE("GPL");
