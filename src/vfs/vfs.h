/* SPDX-License-Identifier: GPL-2.0 */
/* The VFS layer presents a tree. Its inodes and dentries are only a cache. */
#ifndef _REVFS_VFS_H
#define _REVFS_VFS_H

#include <linux/fs.h>
#include <linux/fs_parser.h>
#include <linux/wait.h>

#include "compat/compat.h"
#include "tree/tree.h"
#include "vfs/shard.h"

struct revfs_options {
	unsigned long given;		/* a bit for each option that was */
	char *tree_name;
	bool common;
	struct revfs_tree *tree;	/* counted: the tree of a provider's own type */
	u64 max_nodes, max_bytes, max_value, max_negative;
	umode_t mode;
	kuid_t uid;
	kgid_t gid;
};

struct revfs_counters {
	unsigned long lookups;
	unsigned long restamps;
};

/* One superblock, which is one view of its tree. */
struct revfs_super {
	struct revfs_observer observer;
	struct revfs_tree *tree;	/* counted */
	struct super_block *sb;
	bool emulate_sysfs;
	size_t max_value;		/* remount may change it */
	unsigned long max_negative;	/* likewise */
	struct revfs_counters __percpu *counters;
	struct revfs_shard __percpu *inodes;
	struct revfs_shard __percpu *negatives;
	struct percpu_counter nr_negative;
	struct work_struct prune_work;
	spinlock_t gates_lock;		/* @gates; outside the dcache's rename_lock */
	struct list_head gates;
	wait_queue_head_t gate_queue;
};

/* A subtree whose dentries are being dropped; see shrink.c. */
struct revfs_gate {
	struct list_head entry;
	struct dentry *top;
};

struct revfs_inode {
	struct inode inode;		/* ->i_private is the node, counted */
	struct revfs_mirror mirror;
	struct revfs_shard_entry listed;
	wait_queue_head_t pollers;
	unsigned int truncators;	/* i_rwsem: open files whose O_TRUNC is deferred */
};

static inline struct revfs_super *revfs_super_of(const struct super_block *sb)
{
	return sb->s_fs_info;
}

static inline struct revfs_inode *REVFS_I(struct inode *inode)
{
	return container_of(inode, struct revfs_inode, inode);
}

static inline struct inode *revfs_inode_at(struct rb_node *rb)
{
	return &rb_entry(rb, struct revfs_inode, mirror.rb)->inode;
}

static inline struct revfs_node *revfs_node_of(const struct inode *inode)
{
	return inode->i_private;
}

static inline struct revfs_dir *revfs_dir_of(const struct inode *inode)
{
	return revfs_as_dir(revfs_node_of(inode));
}

static inline bool revfs_is_dir_dentry(const struct dentry *dentry)
{
	/* Reclaim changes other bits of d_flags meanwhile, but not a held directory's type. */
	return data_race(d_is_dir(dentry));
}

static inline bool revfs_is_unhashed(const struct dentry *dentry)
{
	/* Neighbours in the hash chain change the pointer, but never to or from NULL. */
	return data_race(d_unhashed(dentry));
}

/* For the tree's "origin": the change comes through this inode's superblock. */
static inline struct revfs_observer *revfs_origin(const struct inode *inode)
{
	return &revfs_super_of(inode->i_sb)->observer;
}

/* super.c */
extern struct file_system_type revfs_fs_type;

/* options.c */
extern const struct fs_parameter_spec revfs_parameters[];
void revfs_options_init(struct revfs_options *options);
int revfs_parse_param(struct fs_context *fc, struct fs_parameter *param);
int revfs_apply_options(struct fs_context *fc, struct revfs_super *super);
int revfs_show_options(struct seq_file *m, struct dentry *root);

/* ops.c */
extern const struct dentry_operations revfs_dentry_ops;
extern const struct inode_operations revfs_private_dir_iops, revfs_provider_dir_iops;
extern const struct inode_operations revfs_file_iops, revfs_symlink_iops;

/* inode.c */
int revfs_inodes_init(void);
void revfs_inodes_exit(void);
struct inode *revfs_ifind(struct revfs_super *super, struct revfs_node *node);
struct inode *revfs_iget(struct revfs_super *super, struct revfs_node *node);
void revfs_refresh_inode(struct revfs_mirror *mirror, const struct revfs_node *node);
void revfs_evict_inode(struct inode *inode);
void revfs_free_inode(struct inode *inode);
void revfs_hand_over_inodes(struct revfs_super *super);

/* attr.c */
int revfs_iop_getattr(compat_mnt_idmap *idmap, const struct path *path, struct kstat *stat,
		      u32 mask, unsigned int flags);
int revfs_iop_setattr(compat_mnt_idmap *idmap, struct dentry *dentry, struct iattr *attr);
const char *revfs_iop_get_link(struct dentry *dentry, struct inode *inode,
			       struct delayed_call *done);

/* shrink.c */
void revfs_shrink_below(struct dentry *dentry);
void revfs_drop_dentry(struct dentry *dentry);
int revfs_pass_gates(struct dentry *dentry);

/* dentry.c */
void revfs_settle(struct revfs_super *super, struct revfs_node *node);
struct dentry *revfs_iop_lookup(struct inode *parent, struct dentry *dentry, unsigned int flags);
void revfs_stamp(struct dentry *dentry, const struct revfs_dir *dir, const struct revfs_node *node);

/* negative.c */
bool revfs_negative_admit(struct dentry *dentry);
void revfs_negative_forget(struct dentry *dentry);
void revfs_negative_prune(struct work_struct *work);

/* namei.c */
void revfs_describe_new(struct inode *dir, struct dentry *dentry, struct revfs_desc *desc);
int revfs_iop_create(struct inode *dir, struct dentry *dentry, umode_t mode);
int revfs_iop_mkdir(struct inode *dir, struct dentry *dentry, umode_t mode);
int revfs_iop_symlink(compat_mnt_idmap *idmap, struct inode *dir, struct dentry *dentry,
		      const char *body);
int revfs_iop_unlink(struct inode *dir, struct dentry *dentry);
int revfs_iop_rename(compat_mnt_idmap *idmap, struct inode *old_dir, struct dentry *old_dentry,
		     struct inode *new_dir, struct dentry *new_dentry, unsigned int flags);

/* hooks.c */
int revfs_hooked_mkdir(struct inode *dir, struct dentry *dentry, umode_t mode);
int revfs_hooked_rmdir(struct inode *dir, struct dentry *dentry);
int revfs_hooked_rename(struct revfs_move *move);

/* dir.c, scan/bulk.c, scan/set.c */
extern const struct file_operations revfs_dir_fops;
int revfs_open_set(struct file *dir, void __user *user, size_t size);
int revfs_bulk_read(struct file *filp, void __user *arg, size_t size);

/* file.c, seq.c, binary.c, stored.c */
extern const struct file_operations revfs_text_fops, revfs_seq_fops, revfs_binary_fops;
extern const struct file_operations revfs_stored_fops;
void revfs_files_exit(void);
int revfs_stored_setattr(struct dentry *dentry, const struct iattr *attr);

/* events.c */
extern const struct revfs_observer_ops revfs_super_observer_ops;

/* xattr.c */
extern const struct xattr_handler *revfs_xattr_handlers[];
int revfs_init_security(struct inode *inode, struct inode *dir, struct dentry *dentry);
ssize_t revfs_iop_listxattr(struct dentry *dentry, char *buf, size_t size);

#endif /* _REVFS_VFS_H */
