/* SPDX-License-Identifier: GPL-2.0 */
/* Trees that another module fills, and whose files and hooks call its code. */
#ifndef _REVFS_PROVIDER_H
#define _REVFS_PROVIDER_H

#include "file/open.h"

extern struct revfs_kind revfs_text_kind, revfs_seq_kind, revfs_binary_kind;
extern struct revfs_kind revfs_link_kind, revfs_user_link_kind;

/* tree.c */
extern struct revfs_tree *revfs_common_tree;
struct revfs_tree *revfs_tree_get_by_name(const char *name);

/* mount.c and options.c */

/* The tag and the provider's own options of one mount of a provider's tree. */
struct revfs_mount {
	refcount_t users;		/* the superblock and its sets */
	refcount_t ref;			/* one for all its users, and one while on tree->mounts */
	struct revfs_tree *tree;	/* counted */
	const void *tag;		/* constant once mounted */
	void *net;			/* from kobj_ns_grab_current(), or NULL */
	struct list_head entry;		/* tree->opens_lock */
	raw_spinlock_t lock;		/* @serial and @options; taken under a class's spinlock */
	unsigned int serial;		/* counts remounts */
	unsigned int size;		/* constant */
	u64 options[];
};

extern const struct revfs_mount_type revfs_provider_mount;

/* The file for which this CPU holds a provider's lock with interrupts disabled, or NULL. */
DECLARE_PER_CPU(const struct revfs_file *, revfs_spinlocked_file);

struct revfs_mount *revfs_mount_draft(struct revfs_tree *tree, struct revfs_mount *old);
int revfs_mount_parse(struct revfs_mount *draft, struct fs_context *fc, struct fs_parameter *param);
int revfs_mount_accept(struct revfs_mount *draft, struct fs_context *fc);
int revfs_mount_change(struct revfs_mount *mount, struct revfs_mount *draft, struct fs_context *fc);
bool revfs_mounts_are_equal(struct revfs_mount *mount, const struct revfs_mount *draft);
void revfs_mount_show(struct revfs_mount *mount, struct seq_file *m);
struct revfs_mount *revfs_mount_get(struct revfs_mount *mount);
void revfs_mount_put(struct revfs_mount *mount);
void revfs_release_mounts(struct revfs_tree *tree);

/* create.c */

/* Why a descriptor was refused, for the kernel log. */
struct revfs_objection {
	const char *field;		/* the name of the field at fault, or NULL */
	const char *why;
};

/* How a descriptor with a value or a class becomes a node. object/ provides this. */
struct revfs_maker {
	/* These two are like revfs_node_alloc(). With -EINVAL they fill @objection. */
	struct revfs_node *(*alloc_value)(struct revfs_dir *dir, const struct revfs_desc *desc,
					  struct revfs_objection *objection);
	struct revfs_node *(*alloc_object)(struct revfs_dir *dir, const struct revfs_desc *desc,
					   struct revfs_objection *objection);
	/* Finish a new object, which is in its directory by now. */
	int (*complete_object)(struct revfs_node *node, const struct revfs_desc *desc);
};

extern const struct revfs_maker *revfs_maker;

/* Fill the zeroed @desc from entry @index of a table. Return false to leave the entry out. */
typedef bool revfs_describe_fn(void *table, size_t index, struct revfs_desc *desc);

/* "Adapted" means that desc->priv is a struct revfs_adapter, which the node gets a copy of. */
struct revfs_node *revfs_create_one(struct revfs_node *parent, const struct revfs_desc *desc,
				    bool adapted);
int revfs_create_all(struct revfs_node *parent, size_t total, revfs_describe_fn *describe,
		     void *table, bool adapted);
struct revfs_node *revfs_refuse(struct revfs_node *parent, const char *name, const char *why);

/* optional.c */
extern const struct revfs_connector revfs_connector;
int revfs_clients_init(void);
void revfs_clients_exit(void);

/* callback.c */

/* The first member of each struct with which revfs wraps code written for sysfs or debugfs. */
struct revfs_adapter {
	size_t size;			/* of the struct that this is the start of */
	const void *lock_class;		/* the lockdep key of the wrapped code */
	void *priv;			/* for revfs_priv() */
	bool debug;			/* the code was written for debugfs */
	bool no_dump;
};

const char *revfs_ops_objection(const struct revfs_file_ops *ops);
bool revfs_ops_no_dump(const struct revfs_file_ops *ops);
struct revfs_node *revfs_callback_alloc(struct revfs_dir *dir, const struct revfs_desc *desc,
					const struct revfs_adapter *adapter);

/* text.c and map.c */

/* The size that stat reports for text of unknown length. Programs take 0 to mean empty. */
#define REVFS_TEXT_SIZE		4096

extern const struct file_operations revfs_text_fops;
int revfs_map_frames(struct vm_area_struct *vma, loff_t size);

/* hooks.c and links.c */
extern const struct inode_operations revfs_provider_dir_iops;
struct revfs_node *revfs_link_alloc(struct revfs_dir *dir, const struct revfs_desc *desc);
int revfs_call_link_hook(const struct revfs_tree_ops *ops, struct revfs_dir *dir,
			 struct revfs_node *node);
int revfs_call_unlink_hook(const struct revfs_tree_ops *ops, struct revfs_node *node);

/* pins.c */
bool revfs_is_closed(struct revfs_dir *dir);
int revfs_pin(struct revfs_dir *dir);
void revfs_unpin(struct revfs_dir *dir);
int revfs_call_rmdir_hook(const struct revfs_tree_ops *ops, struct revfs_dir *dir);

/* tags.c */
bool revfs_tag_has_gained(struct revfs_dir *dir, const void *tag, unsigned long rev);

#endif /* _REVFS_PROVIDER_H */
