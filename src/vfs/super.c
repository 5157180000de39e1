// SPDX-License-Identifier: GPL-2.0
/*
 * The life of a superblock.
 *
 * Mounts that would show the same thing in the same way share one, as kernfs's do. File
 * locks then hold across them, they have one cache, and a change to the tree is told to
 * all of them at once.
 */
#include <linux/security.h>
#include <linux/statfs.h>
#include <linux/uaccess.h>

#include "vfs/vfs.h"

static int revfs_statfs(struct dentry *dentry, struct kstatfs *buf)
{
	struct revfs_super *super = revfs_super_of(dentry->d_sb);
	struct revfs_tree *tree = super->tree;
	s64 nodes = percpu_counter_sum_positive(&tree->nodes.used);
	s64 bytes = percpu_counter_sum_positive(&tree->bytes.used);
	s64 max_bytes = READ_ONCE(tree->bytes.limit);

	revfs_notice_stacking(super);
	buf->f_type = super->magic;
	buf->f_bsize = PAGE_SIZE;
	buf->f_namelen = NAME_MAX;
	buf->f_fsid = u64_to_fsid(huge_encode_dev(dentry->d_sb->s_dev));
	if (super->type->like_sysfs)
		return 0;
	buf->f_blocks = DIV_ROUND_UP_ULL(max_bytes, PAGE_SIZE);
	buf->f_bfree = max_t(s64, max_bytes - bytes, 0) >> PAGE_SHIFT;
	buf->f_bavail = buf->f_bfree;
	buf->f_files = max(READ_ONCE(tree->nodes.limit), nodes);
	buf->f_ffree = buf->f_files - nodes;
	return 0;
}

static long revfs_get_stats(struct file *dir, void __user *arg, size_t size)
{
	struct revfs_super *super = revfs_super_of(file_inode(dir)->i_sb);
	struct revfs_tree *tree = super->tree;
	struct revfs_stats stats = {
		.size = sizeof(stats),
		.nodes = percpu_counter_sum_positive(&tree->nodes.used),
		.bytes = percpu_counter_sum_positive(&tree->bytes.used),
		.negatives = percpu_counter_sum_positive(&super->nr_negative),
		.max_nodes = READ_ONCE(tree->nodes.limit),
		.max_bytes = READ_ONCE(tree->bytes.limit),
		.max_value = READ_ONCE(tree->max_value),
		.max_negatives = READ_ONCE(super->max_negative),
	};
	size_t known = min(size, sizeof(stats));
	int cpu;

	for_each_possible_cpu(cpu) {
		stats.lookups += READ_ONCE(per_cpu_ptr(super->counters, cpu)->lookups);
		stats.restamps += READ_ONCE(per_cpu_ptr(super->counters, cpu)->restamps);
	}
	if (copy_to_user(arg, &stats, known) || clear_user(arg + known, size - known))
		return -EFAULT;
	return 0;
}

static int revfs_show_options(struct seq_file *m, struct dentry *root)
{
	struct revfs_super *super = revfs_super_of(root->d_sb);

	super->type->show_options(m, super);
	return 0;
}

/* No ->alloc_inode(): see revfs_new_inode(). Unhashed inodes go at their last iput(). */
const struct super_operations revfs_super_ops = {
	.evict_inode	= revfs_evict_inode,
	.free_inode	= revfs_free_inode,
	.statfs		= revfs_statfs,
	.show_options	= revfs_show_options,
};

static void revfs_super_free(struct revfs_super *super)
{
	if (super->mount)
		super->type->put_mount(super->mount);
	revfs_tree_unuse(super->tree);
	percpu_counter_destroy(&super->nr_negative);
	free_percpu(super->negatives);
	free_percpu(super->inodes);
	free_percpu(super->counters);
	kfree(super->view);
	/* An RCU walk holds no mount, and may still read the tag in ->get_link(). */
	kfree_rcu(super, rcu);
}

/* Build the revfs_super from the options first, so that sget_fc() can compare it with others. */
static struct revfs_super *revfs_super_alloc(struct fs_context *fc)
{
	struct revfs_super *super = kzalloc(sizeof(*super), GFP_KERNEL_ACCOUNT);
	struct revfs_options *options = fc->fs_private;
	int err = -ENOMEM;

	if (!super)
		return ERR_PTR(-ENOMEM);
	super->type = options->type;
	super->tree = revfs_tree_use(options->tree);
	super->magic = super->tree->magic;
	super->max_negative = options->max_negative;
	super->exempts = revfs_exempts_dentries;
	mutex_init(&super->exempts_lock);
	super->observer.ops = &revfs_super_observer_ops;
	INIT_WORK(&super->prune_work, revfs_negative_prune);
	spin_lock_init(&super->gates_lock);
	INIT_LIST_HEAD(&super->gates);
	init_waitqueue_head(&super->gate_queue);
	super->counters = alloc_percpu_gfp(struct revfs_counters, GFP_KERNEL_ACCOUNT);
	super->inodes = revfs_shards_alloc();
	super->negatives = revfs_shards_alloc();
	if (super->counters && super->inodes && super->negatives)
		err = percpu_counter_init(&super->nr_negative, 0, GFP_KERNEL_ACCOUNT);
	if (!err)
		err = super->type->configure(fc, super);
	if (!err)
		return super;
	revfs_super_free(super);
	return ERR_PTR(err);
}

/* Set up a superblock that sget_fc() has just made. On failure the caller must kill it. */
static int revfs_fill_super(struct super_block *sb)
{
	struct revfs_super *super = revfs_super_of(sb);
	struct revfs_tree *tree = super->tree;
	struct inode *root;

	super->sb = sb;
	sb->s_magic = super->type->s_magic;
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
	sb->s_flags |= super->type->s_flags;
	if (super->type->edits || (tree->flags & REVFS_TREE_HANDLES))
		sb->s_export_op = &revfs_export_ops;

	revfs_observe(tree, &super->observer);
	root = revfs_iget(super, &tree->root.node);
	if (IS_ERR(root))
		return PTR_ERR(root);
	sb->s_root = d_make_root(root);
	return sb->s_root ? 0 : -ENOMEM;
}

/* The superblock's flags that the mounter chooses. Equal mounts must agree on them. */
#define REVFS_CHOSEN_FLAGS (SB_RDONLY | SB_SYNCHRONOUS | SB_DIRSYNC | SB_MANDLOCK | SB_LAZYTIME)

/* Under sb_lock, so @sb may be half made or dying. Its revfs_super is there all that time. */
static int revfs_is_equal_super(struct super_block *sb, struct fs_context *fc)
{
	struct revfs_super *old = revfs_super_of(sb), *new = fc->s_fs_info;

	return old->tree == new->tree && old->type == new->type && sb->s_user_ns == fc->user_ns &&
	       !((READ_ONCE(sb->s_flags) ^ fc->sb_flags) & REVFS_CHOSEN_FLAGS) &&
	       READ_ONCE(old->max_negative) == new->max_negative &&
	       old->magic == new->magic && old->others == new->others &&
	       (!old->mount || old->type->mounts_are_equal(old->mount, new->mount)) &&
	       !security_sb_mnt_opts_compat(sb, fc->security);
}

/* Find or make the superblock for options->tree, and set fc->root. */
int revfs_get_super(struct fs_context *fc)
{
	struct revfs_super *super = revfs_super_alloc(fc);
	struct super_block *sb;
	int err;

	if (IS_ERR(super))
		return PTR_ERR(super);
	fc->s_fs_info = super;
	/* A mount that edits has just made its tree, so it has no equal. */
	sb = sget_fc(fc, super->type->edits ? NULL : revfs_is_equal_super, set_anon_super_fc);
	/* sget_fc() clears fc->s_fs_info if a new superblock has taken @super. */
	if (fc->s_fs_info)
		revfs_super_free(super);
	fc->s_fs_info = NULL;
	if (IS_ERR(sb))
		return PTR_ERR(sb);
	if (!sb->s_root) {
		err = revfs_fill_super(sb);
		if (!err && super->type->admit)
			err = super->type->admit(fc, super);
		if (err) {
			deactivate_locked_super(sb);
			return err;
		}
		sb->s_flags |= SB_ACTIVE;
	}
	fc->root = dget(sb->s_root);
	return 0;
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

	/* After these two calls, only fsnotify and Landlock can reach our dentries and inodes. */
	revfs_unobserve(super->tree, &super->observer);
	cancel_work_sync(&super->prune_work);
	revfs_hand_over_inodes(super);
	/* This waits for fsnotify and Landlock to let go, so that no inode is left. */
	kill_anon_super(sb);
	revfs_super_free(super);
}
EXPORT_SYMBOL_GPL(revfs_kill_sb);

const struct revfs_feature revfs_vfs_feature __refconst = {
	.ioctls	= { { REVFS_IOC_STATS, offsetofend(struct revfs_stats, max_negatives),
		      revfs_get_stats } },
	.init	= revfs_inodes_init,
	.exit	= revfs_inodes_exit,
};
