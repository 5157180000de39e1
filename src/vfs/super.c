// SPDX-License-Identifier: GPL-2.0
/* Mounting and unmounting. Every mount() makes a superblock of its own. */
#include <linux/fs_context.h>
#include <linux/magic.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/statfs.h>

#include "vfs/vfs.h"

static int revfs_statfs(struct dentry *dentry, struct kstatfs *buf)
{
	struct revfs_super *super = revfs_super_of(dentry->d_sb);
	struct revfs_tree *tree = super->tree;
	s64 nodes = percpu_counter_sum_positive(&tree->nodes.used);
	s64 bytes = percpu_counter_sum_positive(&tree->bytes.used);
	s64 max_bytes = READ_ONCE(tree->bytes.limit);

	buf->f_type = super->emulate_sysfs ? SYSFS_MAGIC : tree->magic;
	buf->f_bsize = PAGE_SIZE;
	buf->f_namelen = NAME_MAX;
	buf->f_fsid = u64_to_fsid(huge_encode_dev(dentry->d_sb->s_dev));
	buf->f_blocks = DIV_ROUND_UP_ULL(max_bytes, PAGE_SIZE);
	buf->f_bfree = max_t(s64, max_bytes - bytes, 0) >> PAGE_SHIFT;
	buf->f_bavail = buf->f_bfree;
	buf->f_files = max(READ_ONCE(tree->nodes.limit), nodes);
	buf->f_ffree = buf->f_files - nodes;
	return 0;
}

/* No ->alloc_inode(): see revfs_new_inode(). Unhashed inodes go at their last iput(). */
static const struct super_operations revfs_super_ops = {
	.evict_inode	= revfs_evict_inode,
	.free_inode	= revfs_free_inode,
	.statfs		= revfs_statfs,
	.show_options	= revfs_show_options,
};

static void revfs_super_free(struct revfs_super *super)
{
	percpu_counter_destroy(&super->nr_negative);
	free_percpu(super->negatives);
	free_percpu(super->inodes);
	free_percpu(super->counters);
	kfree(super);
}

static struct revfs_super *revfs_super_alloc(struct super_block *sb)
{
	struct revfs_super *super = kzalloc(sizeof(*super), GFP_KERNEL_ACCOUNT);

	if (!super)
		return NULL;
	super->sb = sb;
	super->observer.ops = &revfs_super_observer_ops;
	INIT_WORK(&super->prune_work, revfs_negative_prune);
	spin_lock_init(&super->gates_lock);
	INIT_LIST_HEAD(&super->gates);
	init_waitqueue_head(&super->gate_queue);
	super->counters = alloc_percpu(struct revfs_counters);
	super->inodes = revfs_shards_alloc();
	super->negatives = revfs_shards_alloc();
	if (super->counters && super->inodes && super->negatives &&
	    !percpu_counter_init(&super->nr_negative, 0, GFP_KERNEL))
		return super;
	revfs_super_free(super);
	return NULL;
}

/* The tree for a new mount, with its root held. */
static struct revfs_tree *revfs_choose_tree(struct fs_context *fc)
{
	const struct revfs_options *options = fc->fs_private;
	const char *name = options->tree_name;
	struct revfs_tree *tree = options->tree ?: options->common ? revfs_common_tree : NULL;

	if (tree) {
		revfs_hold(&tree->root.node);
		return tree;
	}
	if (!name)
		return revfs_tree_create_private();
	return revfs_tree_get_by_name(name) ?:
	       ERR_PTR(invalfc(fc, "no module has registered a tree named '%*pE'",
			       (int)strlen(name), name));
}

static int revfs_fill_super(struct super_block *sb, struct fs_context *fc)
{
	struct revfs_super *super = revfs_super_alloc(sb);
	struct revfs_tree *tree = super ? revfs_choose_tree(fc) : ERR_PTR(-ENOMEM);
	struct inode *root;
	int err;

	if (IS_ERR(tree)) {
		if (super)
			revfs_super_free(super);
		return PTR_ERR(tree);
	}
	/*
	 * IMA's policies go by s_magic, and pass over sysfs because the kernel writes
	 * its files. The same holds for a provider's, which IMA's own read could
	 * disturb. It does not hold for a private tree, whatever statfs says of it.
	 */
	sb->s_magic = tree->editable ? REVFS_SUPER_MAGIC : SYSFS_MAGIC;
	sb->s_op = &revfs_super_ops;
	sb->s_xattr = revfs_xattr_handlers;
	compat_set_default_d_op(sb, &revfs_dentry_ops);
	sb->s_blocksize = PAGE_SIZE;
	sb->s_blocksize_bits = PAGE_SHIFT;
	sb->s_maxbytes = MAX_LFS_FILESIZE;
	sb->s_time_gran = 1;
	sb->s_time_max = KTIME_SEC_MAX - 1;
	sb->s_time_min = -sb->s_time_max;
	sb->s_iflags |= SB_I_NOEXEC | SB_I_NODEV;
	/* S_NOSEC caches that a file has no privileges, which another view could give it. */
	if (tree->single_super)
		sb->s_flags |= SB_NOSEC;

	/* From here on, revfs_kill_sb() cleans up. */
	super->tree = tree;
	sb->s_fs_info = super;
	revfs_observe(tree, &super->observer);
	err = revfs_apply_options(fc, super);
	if (err)
		return err;
	root = revfs_iget(super, &tree->root.node);
	if (IS_ERR(root))
		return PTR_ERR(root);
	sb->s_root = d_make_root(root);
	return sb->s_root ? 0 : -ENOMEM;
}

/**
 * revfs_kill_sb() - the ->kill_sb() of a provider's own filesystem type
 * @sb: the superblock
 *
 * Context: Called by the VFS.
 */
void revfs_kill_sb(struct super_block *sb)
{
	struct revfs_super *super = revfs_super_of(sb);

	if (!super) {
		kill_anon_super(sb);
		return;
	}
	/* After these two, only fsnotify and Landlock can reach our dentries and inodes. */
	revfs_unobserve(super->tree, &super->observer);
	cancel_work_sync(&super->prune_work);
	revfs_hand_over_inodes(super);
	/* This waits for both to let go, so that no inode is left. */
	kill_anon_super(sb);

	if (super->tree->single_super)
		revfs_tree_destroy(super->tree);
	else
		revfs_put(&super->tree->root.node);
	revfs_super_free(super);
}
EXPORT_SYMBOL_GPL(revfs_kill_sb);

static int revfs_get_tree(struct fs_context *fc)
{
	return get_tree_nodev(fc, revfs_fill_super);
}

static int revfs_reconfigure(struct fs_context *fc)
{
	struct revfs_super *super = revfs_super_of(fc->root->d_sb);
	unsigned long max_negative = super->max_negative;
	int err = revfs_apply_options(fc, super);

	if (super->max_negative < max_negative)
		queue_work(revfs_wq, &super->prune_work);
	return err;
}

static void revfs_free_context(struct fs_context *fc)
{
	struct revfs_options *options = fc->fs_private;

	if (options->tree)
		revfs_put(&options->tree->root.node);
	kfree(options->tree_name);
	kfree(options);
}

static const struct fs_context_operations revfs_context_ops = {
	.parse_param	= revfs_parse_param,
	.get_tree	= revfs_get_tree,
	.reconfigure	= revfs_reconfigure,
	.free		= revfs_free_context,
};

static int revfs_new_context(struct fs_context *fc)
{
	struct revfs_options *options = kmalloc(sizeof(*options), GFP_KERNEL_ACCOUNT);

	if (!options)
		return -ENOMEM;
	revfs_options_init(options);
	fc->fs_private = options;
	fc->ops = &revfs_context_ops;
	return 0;
}

/**
 * revfs_init_fs_context() - mount a tree as a provider's own filesystem type
 * @fc: the argument of that type's ->init_fs_context()
 * @tree: the tree that its mounts show
 *
 * The type needs ``.owner``, ``.kill_sb = revfs_kill_sb``, and
 * ``.fs_flags = REVFS_FS_FLAGS``.
 *
 * Context: Called from ->init_fs_context().
 * Return: 0 or an error, for that function to return.
 */
int revfs_init_fs_context(struct fs_context *fc, struct revfs_tree *tree)
{
	struct revfs_node *root = revfs_tree_root(tree);
	int err = PTR_ERR_OR_ZERO(root);

	if (!err && (fc->fs_type->fs_flags & (REVFS_FS_FLAGS | FS_ALLOW_IDMAP)) != REVFS_FS_FLAGS)
		err = invalfc(fc, "the filesystem type needs .fs_flags = REVFS_FS_FLAGS");
	if (!err)
		err = revfs_new_context(fc);
	if (err)
		return err;
	revfs_hold(root);
	((struct revfs_options *)fc->fs_private)->tree = tree;
	return 0;
}
EXPORT_SYMBOL_GPL(revfs_init_fs_context);

/* Without FS_USERNS_MOUNT, mounting takes CAP_SYS_ADMIN in the initial user namespace. */
struct file_system_type revfs_fs_type = {
	.owner		= THIS_MODULE,
	.name		= KBUILD_MODNAME,
	.init_fs_context = revfs_new_context,
	.parameters	= revfs_parameters,
	.kill_sb	= revfs_kill_sb,
	.fs_flags	= REVFS_FS_FLAGS,
};
