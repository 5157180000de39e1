/* SPDX-License-Identifier: GPL-2.0 */
/* The VFS layer presents a tree. Its inodes and dentries are only a cache. */
#ifndef _REVFS_VFS_H
#define _REVFS_VFS_H

#include <linux/cred.h>
#include <linux/exportfs.h>

#include "vfs/mount.h"

/* One CPU's piece of a list; see shard.c. */
struct revfs_shard {
	spinlock_t lock;	/* the list and its count; outside i_lock and d_lock */
	unsigned int count;
	struct list_head list;	/* oldest first */
};

struct revfs_shard_entry {
	struct list_head entry;
	struct revfs_shard *shard;
};

struct revfs_counters {
	unsigned long lookups;
	unsigned long restamps;
};

/* One superblock, which all equal mounts share. */
struct revfs_super {
	struct revfs_observer observer;
	struct revfs_tree *tree;	/* see revfs_tree_use() */
	struct super_block *sb;
	struct revfs_mount *mount;	/* counted; NULL unless tree->has_mounts is set */
	char *view;			/* its view= option, or NULL */
	const struct revfs_mount_type *type;
	unsigned long magic;		/* what statfs reports */
	unsigned long max_negative;	/* remount may change it */
	bool others;			/* it has that option; see revfs_view_adjust_inode() */
	bool exempts;			/* its dentries may be exempt; see exempt.c */
	struct mutex exempts_lock;	/* held to clear @exempts; outside the shards' locks */
	struct revfs_counters __percpu *counters;
	struct revfs_shard __percpu *inodes;
	struct revfs_shard __percpu *negatives;
	struct percpu_counter nr_negative;
	struct work_struct prune_work;
	spinlock_t gates_lock;		/* @gates; outside the dcache's rename_lock */
	struct list_head gates;
	wait_queue_head_t gate_queue;
	struct rcu_head rcu;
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
	bool has_exempt;		/* its directory's rwsem: a dentry of it may be exempt */
	/* Under i_rwsem, for store/file.c: */
	unsigned int truncators;	/* how many open files have a deferred O_TRUNC */
	unsigned int trunc_epoch;	/* @truncators is void once the value leaves this epoch */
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

/* The observer to pass as @origin for a change that comes through this inode's superblock. */
static inline struct revfs_observer *revfs_origin(const struct inode *inode)
{
	return &revfs_super_of(inode->i_sb)->observer;
}

/* Whether the inode's mount may still see it: a descriptor can outlast a change of tag. */
static inline bool revfs_is_shown(const struct inode *inode)
{
	return revfs_tag_shows(revfs_origin(inode)->tag, revfs_node_of(inode));
}

static inline const struct revfs_mount_type *revfs_type_of(const struct inode *inode)
{
	return revfs_super_of(inode->i_sb)->type;
}

/* shard.c */
struct revfs_shard __percpu *revfs_shards_alloc(void);
void revfs_shard_add(struct revfs_shard __percpu *shards, struct revfs_shard_entry *entry);
void revfs_shard_del(struct revfs_shard_entry *entry);
unsigned int revfs_shard_count(struct revfs_shard *shard);
struct revfs_shard_entry *revfs_shard_rotate(struct revfs_shard *shard);

/* super.c */
extern const struct super_operations revfs_super_ops;
int revfs_get_super(struct fs_context *fc);

/* handle.c */
extern const struct export_operations revfs_export_ops;

/* ops.c */
extern const bool revfs_exempts_dentries;
extern const struct dentry_operations revfs_dentry_ops;
extern const struct inode_operations revfs_file_iops, revfs_symlink_iops;

/* inode.c */
int revfs_inodes_init(void);
void revfs_inodes_exit(void);
struct inode *revfs_ifind(struct revfs_super *super, struct revfs_node *node);
struct inode *revfs_iget(struct revfs_super *super, struct revfs_node *node);
void revfs_refresh_inode(struct revfs_mirror *mirror, const struct revfs_node *node);
void revfs_evict_inode(struct inode *inode);
void revfs_free_inode(struct inode *inode);
void revfs_visit_inodes(struct revfs_super *super, void (*visit)(struct inode *inode));
void revfs_hand_over_inodes(struct revfs_super *super);

/* attr.c */
int revfs_check_alter(struct inode *inode, int capability);
int revfs_iop_getattr(compat_mnt_idmap *idmap, const struct path *path, struct kstat *stat,
		      u32 mask, unsigned int flags);
int revfs_iop_setattr(compat_mnt_idmap *idmap, struct dentry *dentry, struct iattr *attr);
const char *revfs_iop_get_link(struct dentry *dentry, struct inode *inode,
			       struct delayed_call *done);

/* shrink.c */
void revfs_shrink_below(struct dentry *dentry);
void revfs_drop_dentry(struct dentry *dentry);
void revfs_drop_removed(struct dentry *dentry);
int revfs_pass_gates(struct dentry *dentry);

/* dentry.c */
void revfs_settle(struct revfs_super *super, struct revfs_node *node);
struct dentry *revfs_iop_lookup(struct inode *parent, struct dentry *dentry, unsigned int flags);
void revfs_stamp(struct dentry *dentry, const struct revfs_dir *dir, const struct revfs_node *node);
int revfs_d_delete(const struct dentry *dentry);

/* exempt.c */
void revfs_exempt(struct dentry *dentry, const struct revfs_dir *dir);
void revfs_on_leave(struct revfs_mirror *mirror);
void revfs_notice_stacking(struct revfs_super *super);

/* negative.c */
bool revfs_negative_admit(struct dentry *dentry);
void revfs_negative_forget(struct dentry *dentry);
void revfs_negative_prune(struct work_struct *work);

/* namei.c */
void revfs_describe_new(compat_mnt_idmap *idmap, struct inode *dir, struct dentry *dentry,
			struct revfs_desc *desc);

/* A rename by user space. */
struct revfs_rename {
	struct revfs_move move;
	struct dentry *source, *target;
	struct dentry *source_to, *target_to;	/* @source and @target take their names */
};

int revfs_prepare_rename(struct revfs_rename *rename, struct inode *old_dir,
			 struct dentry *old_dentry, struct inode *new_dir,
			 struct dentry *new_dentry, unsigned int flags);

/* dir.c */
extern const struct file_operations revfs_dir_fops;
#define REVFS_OPEN_SIZE_V0	offsetofend(struct revfs_open_set, reserved)
long revfs_install_descriptor(struct file *file);
long revfs_open_descriptor(struct file *dir, void __user *user, size_t size,
			   struct file *(*make)(struct file *dir, u32 flags));

/* events.c */
extern const struct revfs_observer_ops revfs_super_observer_ops;

/* xattr.c */
extern const struct xattr_handler *revfs_xattr_handlers[];
int revfs_init_security(struct inode *inode, struct inode *dir, struct dentry *dentry);
ssize_t revfs_iop_listxattr(struct dentry *dentry, char *buf, size_t size);

#endif /* _REVFS_VFS_H */
