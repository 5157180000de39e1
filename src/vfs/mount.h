/* SPDX-License-Identifier: GPL-2.0 */
/* The types of mount, and the options that choose and shape one. */
#ifndef _REVFS_MOUNT_H
#define _REVFS_MOUNT_H

#include <linux/fs_context.h>
#include <linux/fs_parser.h>
#include <linux/sizes.h>

#include "core/guard.h"

struct revfs_stat;
struct revfs_super;

#define REVFS_DEFAULT_NEGATIVES	SZ_64K

enum {
	Opt_tree, Opt_common, Opt_control, Opt_view, Opt_max_negative, Opt_emulate, Opt_others,
	Opt_size, Opt_nr_inodes, Opt_max_value, Opt_mode, Opt_uid, Opt_gid,
};

/* The options that set an editable tree's limits and its root's attributes. */
#define REVFS_EDIT_OPTIONS	GENMASK(Opt_gid, Opt_size)
#define REVFS_VIEW_OPTIONS	(BIT(Opt_emulate) | BIT(Opt_others))

/* ->fs_private of an fs_context. */
struct revfs_options {
	const struct revfs_mount_type *type;	/* as chosen by the options parsed so far */
	unsigned long given;		/* one bit for each option that the user gave */
	char *tree_name;
	char *view;			/* the path in view=, or NULL */
	bool own_log;			/* fc->log is from revfs_capture_log() */
	struct revfs_tree *tree;	/* for revfs_tree_unuse(); NULL until the tree is known */
	struct revfs_mount *draft;	/* counted: the provider's own options, if it has any */
	u64 max_nodes, max_bytes, max_value, max_negative;
	umode_t mode;
	kuid_t uid;
	kgid_t gid;
};

static inline bool revfs_given(const struct revfs_options *options, int opt)
{
	return test_bit(opt, &options->given);
}

/* All that differs between the types of mount. A function may be NULL unless it is required. */
struct revfs_mount_type {
	int id;				/* what REVFS_IOC_MOUNT_TYPE returns */
	unsigned long chosen_by;	/* the options that ask for this type; 0 for the default */
	unsigned long options;		/* its other options, besides max_negative= */
	unsigned long s_magic;		/* for IMA's policies, which pass over SYSFS_MAGIC */
	unsigned long s_flags;
	/* The mount creates its own tree, and user space changes the tree through it. */
	bool edits;
	/* As on sysfs: no "user." attributes, no free space, and no mapping of a removed file. */
	bool like_sysfs;
	const struct inode_operations *dir_iops;
	const struct file_operations *file_fops;	/* NULL to use those of the file's kind */

	/* Required: the tree for a new mount, for revfs_tree_unuse(); or an ERR_PTR. */
	struct revfs_tree *(*get_tree)(struct fs_context *fc);
	/* Required: check the options and apply them, to a new @super or in a remount. */
	int (*configure)(struct fs_context *fc, struct revfs_super *super);
	/* Required: the options for /proc/mounts. */
	void (*show_options)(struct seq_file *m, struct revfs_super *super);
	/* Parse an option ahead of revfs's own parser. Return -ENOPARAM to pass it on. */
	int (*parse_param)(struct fs_context *fc, struct fs_parameter *param);
	/* Accept or refuse a new superblock. By now it is an observer of its tree. */
	int (*admit)(struct fs_context *fc, struct revfs_super *super);
	/* Required of a type that sets options->draft or super->mount. */
	bool (*mounts_are_equal)(struct revfs_mount *old, const struct revfs_mount *new);
	void (*put_mount)(struct revfs_mount *mount);

	/* Required if it edits: like revfs_node_alloc(), for a regular file. */
	struct revfs_node *(*alloc_file)(struct revfs_dir *dir, const struct revfs_desc *desc);
	/* The part of a regular file's ->setattr() that concerns its bytes. */
	int (*truncate)(struct dentry *dentry, const struct iattr *attr);
	/* Set an extended attribute, in place of revfs_xattr_set(). */
	int (*set_xattr)(struct dentry *dentry, struct inode *inode, const char *name,
			 const void *value, size_t size, int flags);
	/* Under node->lock: correct the attributes and the blocks that an inode is to have. */
	void (*adjust_inode)(const struct revfs_super *super, const struct revfs_node *node,
			     struct revfs_stat *stat, blkcnt_t *blocks);
	/* Correct what stat has found in the inode. */
	void (*getattr)(struct revfs_node *node, struct kstat *stat);
	/* The S_IF* type that readdir is to give a node in place of its own, or 0. */
	umode_t (*posed_type)(const struct revfs_node *node);
};

/* context.c */
extern struct file_system_type revfs_fs_type;
int revfs_new_context(struct fs_context *fc);
void revfs_show_max_negative(struct seq_file *m, struct revfs_super *super);

#endif /* _REVFS_MOUNT_H */
