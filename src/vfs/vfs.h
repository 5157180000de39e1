/* SPDX-License-Identifier: GPL-2.0 */
/* The VFS layer presents a tree. Its inodes and dentries are only a cache. */
#ifndef _REVFS_VFS_H
#define _REVFS_VFS_H

#include <linux/exportfs.h>
#include <linux/fs.h>
#include <linux/fs_parser.h>
#include <linux/wait.h>

#include "compat/compat.h"
#include "guard/guard.h"
#include "vfs/shard.h"

struct revfs_options {
	unsigned long given;		/* a bit for each option that was */
	char *tree_name;
	char *view;			/* the path of a control mount */
	bool common, control;
	bool own_log;			/* fc->log is from revfs_capture_log() */
	struct revfs_tree *tree;	/* used: the tree, once that is settled */
	struct revfs_mount *draft;	/* counted: the provider's options, if it has any */
	u64 max_nodes, max_bytes, max_value, max_negative;
	umode_t mode;
	kuid_t uid;
	kgid_t gid;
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
	struct revfs_mount *mount;	/* counted; NULL unless the tree has_mounts */
	char *view;			/* its view= option, or NULL */
	u8 type;			/* REVFS_MOUNT_* */
	bool emulate_sysfs;
	unsigned long max_negative;	/* remount may change it */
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
	unsigned int truncators;	/* i_rwsem: open files whose O_TRUNC is deferred ... */
	unsigned int trunc_epoch;	/* ... unless the value has left this epoch */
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

/* Whether the inode's mount may still see it: a descriptor can outlast a change of tag. */
static inline bool revfs_is_shown(const struct inode *inode)
{
	return revfs_tag_shows(revfs_origin(inode)->tag, revfs_node_of(inode));
}

/* Whether user space creates and removes files through this mount. */
static inline bool revfs_may_edit(const struct revfs_super *super)
{
	return super->type == REVFS_MOUNT_PRIVATE || super->type == REVFS_MOUNT_CONTROL;
}

/* context.c */
extern struct file_system_type revfs_fs_type;

/* super.c */
extern const struct super_operations revfs_super_ops;
struct revfs_super *revfs_super_alloc(struct fs_context *fc);
int revfs_fill_super(struct super_block *sb);
void revfs_super_free(struct revfs_super *super);

/* share.c */
int revfs_get_super(struct fs_context *fc);

/* handle.c */
extern const struct export_operations revfs_export_ops;

/* options.c */
extern const struct fs_parameter_spec revfs_parameters[];
void revfs_options_init(struct revfs_options *options);
int revfs_parse_param(struct fs_context *fc, struct fs_parameter *param);
int revfs_check_options(struct fs_context *fc, struct revfs_tree *tree, struct revfs_super *super);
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

/* negative.c */
bool revfs_negative_admit(struct dentry *dentry);
void revfs_negative_forget(struct dentry *dentry);
void revfs_negative_prune(struct work_struct *work);

/* namei.c */
void revfs_describe_new(compat_mnt_idmap *idmap, struct inode *dir, struct dentry *dentry,
			struct revfs_desc *desc);
int revfs_iop_create(compat_mnt_idmap *idmap, struct inode *dir, struct dentry *dentry,
		     umode_t mode);
int revfs_iop_mkdir(compat_mnt_idmap *idmap, struct inode *dir, struct dentry *dentry,
		    umode_t mode);
int revfs_iop_symlink(compat_mnt_idmap *idmap, struct inode *dir, struct dentry *dentry,
		      const char *body);
int revfs_iop_unlink(struct inode *dir, struct dentry *dentry);
int revfs_iop_rename(compat_mnt_idmap *idmap, struct inode *old_dir, struct dentry *old_dentry,
		     struct inode *new_dir, struct dentry *new_dentry, unsigned int flags);

/* hooks.c */

/* A call of one of the tree's hooks, which user space has asked for. */
struct revfs_hook {
	struct revfs_call call;
	struct revfs_hook_request request;
	const struct revfs_tree_ops *ops;	/* good until revfs_exit() of @call */
};

int revfs_enter_hook(struct revfs_hook *hook, struct inode *inode);
int revfs_add_unseen(struct revfs_node *node, struct inode *parent, struct dentry *dentry);
int revfs_settle_new(struct revfs_node *node, struct inode *parent, struct dentry *dentry, int err);
bool revfs_is_in_place(struct inode *parent, struct dentry *dentry);
int revfs_hooked_mkdir(compat_mnt_idmap *idmap, struct inode *dir, struct dentry *dentry,
		       umode_t mode);
int revfs_hooked_rmdir(struct inode *dir, struct dentry *dentry);
int revfs_hooked_rename(struct revfs_move *move, struct dentry *dentry, struct inode *new_parent);

/* links.c */
int revfs_hooked_symlink(compat_mnt_idmap *idmap, struct inode *dir, struct dentry *dentry,
			 const char *body);
int revfs_hooked_unlink(struct inode *dir, struct dentry *dentry);

/* dir.c, and what its ioctls call in scan/ and serve/ */
extern const struct file_operations revfs_dir_fops;
int revfs_bulk_read(struct file *filp, void __user *arg, size_t size);
struct file *revfs_set_file(struct file *dir, u32 flags);
struct revfs_mount *revfs_mount_of(const struct file *filp);
struct file *revfs_server_file(struct file *dir, u32 flags);

/* file.c, seq.c, binary.c, stored.c, view.c */
extern const struct file_operations revfs_text_fops, revfs_seq_fops, revfs_binary_fops;
extern const struct file_operations revfs_stored_fops, revfs_control_fops, revfs_view_fops;
void revfs_files_exit(void);
void revfs_complete_truncation(struct dentry *dentry);
int revfs_stored_setattr(struct dentry *dentry, const struct iattr *attr);

/* marks.c */
bool revfs_is_mark(const struct inode *inode, const char *name);
int revfs_set_mark(struct dentry *dentry, const char *name, const void *value, size_t size,
		   int flags);

/* events.c */
extern const struct revfs_observer_ops revfs_super_observer_ops;

/* xattr.c */
extern const struct xattr_handler *revfs_xattr_handlers[];
int revfs_init_security(struct inode *inode, struct inode *dir, struct dentry *dentry);
ssize_t revfs_iop_listxattr(struct dentry *dentry, char *buf, size_t size);

#endif /* _REVFS_VFS_H */
