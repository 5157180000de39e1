/* SPDX-License-Identifier: GPL-2.0 */
/* What the kinds that call a struct revfs_file_ops have in common. */
#ifndef _REVFS_CALLBACK_H
#define _REVFS_CALLBACK_H

#include <linux/security.h>

#include "core/call.h"
#include "provider/provider.h"

extern const struct file_operations revfs_seq_fops, revfs_binary_fops;

/* All constant. @ops points into the provider, which may be gone: follow it only in a call. */
struct revfs_callbacks {
	const struct revfs_file_ops *ops;
	void *priv;
};

/* A text or seq_ops file with no release or map callback. It fits the node cache. */
struct revfs_plain_file {
	struct revfs_node node;
	struct revfs_callbacks callbacks;
};

/* A binary file, or a file with a release or map callback. */
struct revfs_rich_file {
	struct revfs_tracked_node tracked;
	struct revfs_callbacks callbacks;
	loff_t size;	/* as the provider gave it; 0 if the file has no end that revfs knows of */
};

static inline struct revfs_rich_file *revfs_as_rich(const struct revfs_node *node)
{
	return container_of(revfs_as_tracked(node), struct revfs_rich_file, tracked);
}

static inline struct revfs_callbacks *revfs_callbacks_of(const struct revfs_node *node)
{
	if (unlikely(node->tracked))
		return &revfs_as_rich(node)->callbacks;
	return &container_of((struct revfs_node *)node, struct revfs_plain_file, node)->callbacks;
}

static inline struct revfs_adapter *revfs_adapter_of(const struct revfs_node *node)
{
	return revfs_callbacks_of(node)->priv;
}

#define revfs_adapter_as(type, file) container_of(revfs_adapter_of((file)->node), type, adapter)

static inline const struct revfs_file_ops *revfs_ops_of(const struct revfs_file *file)
{
	return revfs_callbacks_of(file->node)->ops;
}

/* Every call checks this, because lockdown can begin while the file is open. */
static __always_inline int revfs_check_lockdown(const struct revfs_file_ops *ops)
{
	if (likely(!(ops->flags & REVFS_FILE_LOCKDOWN)))
		return 0;
	return security_locked_down(LOCKDOWN_DEBUGFS);
}

/* Begin a call and return the callbacks, which are good until revfs_exit(); or an ERR_PTR. */
static __always_inline const struct revfs_file_ops *revfs_enter_ops(struct revfs_call *call,
								    struct revfs_file *file)
{
	const struct revfs_file_ops *ops = revfs_ops_of(file);
	int err;

	if (unlikely(!__revfs_enter(call, file->node, file->gen)))
		return ERR_PTR(-ENODEV);
	err = revfs_check_lockdown(ops);
	if (likely(!err))
		return ops;
	revfs_exit(call);
	return ERR_PTR(err);
}

static inline struct revfs_file *revfs_file_of(const struct file *filp)
{
	if (unlikely(filp->f_op == &revfs_seq_fops))
		return ((struct seq_file *)filp->private_data)->private;
	return revfs_open_file(filp);
}

static __always_inline int revfs_file_check_mode(const struct revfs_file *file)
{
	const struct revfs_node *node = file->node;
	/* Other bits of f_mode can change; these two cannot. */
	fmode_t mode = data_race(file->filp->f_mode);

	if ((mode & FMODE_READ) && !node->readable)
		return -EACCES;
	/* As in sysfs, not even root may write a file that has no write bit. */
	if ((mode & FMODE_WRITE) && !(node->writable && (READ_ONCE(node->mode) & 0222)))
		return -EACCES;
	return 0;
}

/* file.c, map.c and text.c */
int revfs_file_open_checked(struct revfs_file *file);
int revfs_text_read(struct revfs_file *file, struct revfs_version *version);
ssize_t revfs_file_max_write(struct revfs_file *file);
int revfs_fop_open(struct inode *inode, struct file *filp);
int revfs_fop_release(struct inode *inode, struct file *filp);
ssize_t revfs_write_whole(struct kiocb *iocb, struct iov_iter *from);
__poll_t revfs_fop_poll(struct file *filp, poll_table *wait);
int revfs_fop_mmap(struct file *filp, struct vm_area_struct *vma);

/* Accept or refuse an open. After success the caller owes a revfs_file_close(). */
static __always_inline int revfs_file_open(struct revfs_file *file)
{
	if (unlikely(revfs_is_gone(file)))
		return -ENODEV;
	if (unlikely(file->node->checks_open))
		return revfs_file_open_checked(file);
	return revfs_file_check_mode(file);
}

/* The operations that all of a provider's files have. */
#define REVFS_PROVIDER_FOPS				\
	.poll		= revfs_fop_poll,		\
	.mmap		= revfs_fop_mmap,		\
	.fsync		= noop_fsync,			\
	.splice_read	= compat_copy_splice_read,	\
	.splice_write	= iter_file_splice_write,	\
	.copy_file_range = revfs_no_copy_range

#endif /* _REVFS_CALLBACK_H */
