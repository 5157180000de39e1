/* SPDX-License-Identifier: GPL-2.0 */
/* Editable trees, and stored values: the regular files that user space writes there. */
#ifndef _REVFS_STORED_H
#define _REVFS_STORED_H

#include "file/open.h"

struct revfs_stored {
	struct revfs_node node;
	/* Written under node.lock, and read under RCU: */
	struct revfs_blob __rcu *blob;	/* NULL when empty */
	seqcount_spinlock_t epoch;	/* moves when the value is cut or replaced */
	bool large;			/* @blob exceeds REVFS_SMALL_VALUE; RCU does not keep it */
};

static inline struct revfs_stored *revfs_as_stored(const struct revfs_node *node)
{
	return container_of((struct revfs_node *)node, struct revfs_stored, node);
}

/* While the epoch stands, the bytes past the end of an earlier version have been appended. */
static inline unsigned int revfs_stored_epoch(const struct revfs_node *node)
{
	return raw_read_seqcount(&revfs_as_stored(node)->epoch);
}

/* Whether a scan has got an empty version only because the file was removed under it. */
static inline bool revfs_found_vacated(const struct revfs_node *node,
				       const struct revfs_version *version)
{
	return unlikely(!version->len) && revfs_has_flag(node, REVFS_NODE_VACATED);
}

/* The kind of a stored value, or of a file that is built on one. */
struct revfs_stored_kind {
	struct revfs_kind kind;
	/* Optional: order the writers, if they come through more than one superblock. */
	void (*lock)(struct revfs_node *node);
	void (*unlock)(struct revfs_node *node);
	/* Optional: the largest size that the file may have, if that is not max_value=. */
	u64 (*max_size)(const struct revfs_node *node);
	/* As revfs_stored_write() and revfs_stored_resize(), under ->lock() and i_rwsem. */
	int (*write)(struct revfs_node *node, struct revfs_blob *data, loff_t pos, bool replace);
	int (*resize)(struct revfs_node *node, loff_t size, bool replace);
};

static inline const struct revfs_stored_kind *revfs_stored_kind_of(const struct revfs_node *node)
{
	return container_of(revfs_kind_of(node), const struct revfs_stored_kind, kind);
}

/* value.c */
extern struct revfs_stored_kind revfs_stored_kind;
struct revfs_node *revfs_stored_alloc(struct revfs_dir *dir, const struct revfs_kind *kind,
				      size_t size, const struct revfs_desc *desc);
void revfs_stored_read(struct revfs_node *node, struct revfs_version *version);
loff_t revfs_stored_size(const struct revfs_node *node);
void revfs_stored_vacate(struct revfs_node *node);
void revfs_stored_drop(struct revfs_node *node);
/* Writers exclude each other by a lock of the caller's. Readers do not take it. */
int revfs_stored_write(struct revfs_node *node, struct revfs_blob *data, loff_t pos, bool replace);
int revfs_stored_resize(struct revfs_node *node, loff_t len, bool replace);
void revfs_stored_changed(struct revfs_node *node, bool new_epoch);

/* file.c */
extern const struct file_operations revfs_stored_fops;
bool revfs_is_truncating(const struct revfs_open *open);
void revfs_complete_truncation(struct dentry *dentry);
int revfs_stored_setattr(struct dentry *dentry, const struct iattr *attr);
loff_t revfs_size_for_seek(struct file *filp);
int revfs_stored_open(struct inode *inode, struct file *filp);
int revfs_stored_flush(struct file *filp, fl_owner_t id);
int revfs_stored_release(struct inode *inode, struct file *filp);
ssize_t revfs_stored_read_iter(struct kiocb *iocb, struct iov_iter *to);
ssize_t revfs_stored_write_iter(struct kiocb *iocb, struct iov_iter *from);
__poll_t revfs_stored_poll(struct file *filp, poll_table *wait);

/* The operations that every file has on a mount that edits. */
#define REVFS_STORED_FOPS				\
	.open		= revfs_stored_open,		\
	.flush		= revfs_stored_flush,		\
	.release	= revfs_stored_release,		\
	.write_iter	= revfs_stored_write_iter,	\
	.poll		= revfs_stored_poll,		\
	.fsync		= noop_fsync,			\
	.splice_read	= compat_copy_splice_read,	\
	.splice_write	= iter_file_splice_write,	\
	.setlease	= generic_setlease

/* namei.c and ops.c */
extern const struct inode_operations revfs_private_dir_iops;
int revfs_iop_create(compat_mnt_idmap *idmap, struct inode *dir, struct dentry *dentry,
		     umode_t mode);
int revfs_iop_mkdir(compat_mnt_idmap *idmap, struct inode *dir, struct dentry *dentry,
		    umode_t mode);
int revfs_iop_symlink(compat_mnt_idmap *idmap, struct inode *dir, struct dentry *dentry,
		      const char *body);
int revfs_iop_unlink(struct inode *dir, struct dentry *dentry);
int revfs_iop_rename(compat_mnt_idmap *idmap, struct inode *old_dir, struct dentry *old_dentry,
		     struct inode *new_dir, struct dentry *new_dentry, unsigned int flags);

/* mount.c */
int revfs_check_unprivileged(struct fs_context *fc);
struct revfs_tree *revfs_private_get_tree(struct fs_context *fc);
int revfs_private_configure(struct fs_context *fc, struct revfs_super *super);
void revfs_private_show(struct seq_file *m, struct revfs_super *super);

#endif /* _REVFS_STORED_H */
