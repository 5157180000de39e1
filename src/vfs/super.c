// SPDX-License-Identifier: GPL-2.0
/* The life of a superblock. share.c decides which mounts get a new one. */
#include <linux/fs_context.h>
#include <linux/magic.h>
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
	/* As on sysfs, there is no room to tell of. */
	if (super->type == REVFS_MOUNT_VIEW)
		return 0;
	buf->f_blocks = DIV_ROUND_UP_ULL(max_bytes, PAGE_SIZE);
	buf->f_bfree = max_t(s64, max_bytes - bytes, 0) >> PAGE_SHIFT;
	buf->f_bavail = buf->f_bfree;
	buf->f_files = max(READ_ONCE(tree->nodes.limit), nodes);
	buf->f_ffree = buf->f_files - nodes;
	return 0;
}

/* No ->alloc_inode(): see revfs_new_inode(). Unhashed inodes go at their last iput(). */
const struct super_operations revfs_super_ops = {
	.evict_inode	= revfs_evict_inode,
	.free_inode	= revfs_free_inode,
	.statfs		= revfs_statfs,
	.show_options	= revfs_show_options,
};

void revfs_super_free(struct revfs_super *super)
{
	revfs_mount_put(super->mount);
	revfs_tree_unuse(super->tree);
	percpu_counter_destroy(&super->nr_negative);
	free_percpu(super->negatives);
	free_percpu(super->inodes);
	free_percpu(super->counters);
	kfree(super->view);
	/* An RCU walk holds no mount, and may still read the tag in ->get_link(). */
	kfree_rcu(super, rcu);
}

static u8 revfs_mount_type(const struct revfs_options *options)
{
	if (!options->tree->editable)
		return REVFS_MOUNT_PROVIDER;
	if (!options->tree->control)
		return REVFS_MOUNT_PRIVATE;
	return options->view ? REVFS_MOUNT_VIEW : REVFS_MOUNT_CONTROL;
}

/* All of a superblock that follows from the options, so that it can be compared with others. */
struct revfs_super *revfs_super_alloc(struct fs_context *fc)
{
	struct revfs_super *super = kzalloc(sizeof(*super), GFP_KERNEL_ACCOUNT);
	struct revfs_options *options = fc->fs_private;
	int err = -ENOMEM;

	if (!super)
		return ERR_PTR(-ENOMEM);
	super->type = revfs_mount_type(options);
	super->tree = revfs_tree_use(options->tree);
	super->mount = revfs_mount_get(options->draft);
	super->observer.ops = &revfs_super_observer_ops;
	super->observer.tag = revfs_mount_tag(super->mount);
	INIT_WORK(&super->prune_work, revfs_negative_prune);
	spin_lock_init(&super->gates_lock);
	INIT_LIST_HEAD(&super->gates);
	init_waitqueue_head(&super->gate_queue);
	super->view = kstrdup(options->view, GFP_KERNEL_ACCOUNT);
	super->counters = alloc_percpu_gfp(struct revfs_counters, GFP_KERNEL_ACCOUNT);
	super->inodes = revfs_shards_alloc();
	super->negatives = revfs_shards_alloc();
	if ((super->view || !options->view) && super->counters && super->inodes && super->negatives)
		err = percpu_counter_init(&super->nr_negative, 0, GFP_KERNEL_ACCOUNT);
	if (!err)
		err = revfs_apply_options(fc, super);
	if (!err)
		return super;
	revfs_super_free(super);
	return ERR_PTR(err);
}

/* Set up a new superblock, which has its revfs_super. After a failure, only kill it. */
int revfs_fill_super(struct super_block *sb)
{
	struct revfs_super *super = revfs_super_of(sb);
	struct revfs_tree *tree = super->tree;
	struct inode *root;

	super->sb = sb;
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
	/* S_NOSEC caches that a file has no privileges, which another mount could give it. */
	if (super->type == REVFS_MOUNT_PRIVATE)
		sb->s_flags |= SB_NOSEC;
	if (revfs_may_edit(super) || (tree->flags & REVFS_TREE_HANDLES))
		sb->s_export_op = &revfs_export_ops;

	revfs_observe(tree, &super->observer);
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

	/* After these two, only fsnotify and Landlock can reach our dentries and inodes. */
	revfs_unobserve(super->tree, &super->observer);
	cancel_work_sync(&super->prune_work);
	revfs_hand_over_inodes(super);
	/* This waits for both to let go, so that no inode is left. */
	kill_anon_super(sb);
	revfs_super_free(super);
}
EXPORT_SYMBOL_GPL(revfs_kill_sb);
