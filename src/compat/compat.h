/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rest of revfs is written for the newest kernel. A name that starts with
 * compat_ is that kernel's function or type, made to work on older ones too.
 */
#ifndef _REVFS_COMPAT_H
#define _REVFS_COMPAT_H

#include <linux/fs.h>
#include <linux/fsnotify.h>
#include <linux/mm.h>

#include "compat/probed.h"

#ifdef HAVE_FILELOCK_H
#include <linux/filelock.h>
#endif

#if defined(HAVE_CONST_MNT_IDMAP)
#define compat_mnt_idmap const struct mnt_idmap
#define compat_file_mnt_idmap file_mnt_idmap
#elif defined(HAVE_MNT_IDMAP)
#define compat_mnt_idmap struct mnt_idmap
#define compat_file_mnt_idmap file_mnt_idmap
#else
#define compat_mnt_idmap struct user_namespace
#define compat_file_mnt_idmap file_mnt_user_ns
#endif

#ifdef HAVE_COPY_SPLICE_READ
#define compat_copy_splice_read copy_splice_read
#else
#define compat_copy_splice_read generic_file_splice_read
#endif

#ifdef HAVE_CALL_RCU_HURRY
#define compat_call_rcu_hurry call_rcu_hurry
#else
#define compat_call_rcu_hurry call_rcu
#endif

#ifdef HAVE_SET_DEFAULT_D_OP
#define compat_set_default_d_op set_default_d_op
#else
#define compat_set_default_d_op(sb, ops) ((sb)->s_d_op = (ops))
#endif

#ifdef HAVE_SB_HAS_WATCHERS
#define compat_fsnotify_sb_has_watchers fsnotify_sb_has_watchers
#else
#define compat_fsnotify_sb_has_watchers(sb) atomic_long_read(&(sb)->s_fsnotify_connectors)
#endif

#ifdef HAVE_VM_FLAGS_MOD
#define compat_vm_flags_mod vm_flags_mod
#else
#define compat_vm_flags_mod(vma, set, clear) \
	((vma)->vm_flags = ((vma)->vm_flags | (set)) & ~(vm_flags_t)(clear))
#endif

#ifdef HAVE_DENTRY_ALIAS
#define compat_d_alias d_alias
#else
#define compat_d_alias d_u.d_alias
#endif

/* For a buffer on the stack that is filled before it is read, and too hot to clear first. */
#ifdef __uninitialized
#define compat_uninitialized __uninitialized
#else
#define compat_uninitialized
#endif

/* clock.c */
s64 revfs_now(void);

/* Each of these defines fn_op(): fn with the signature that this kernel calls. */

#ifdef HAVE_REVALIDATE_NAME
#define COMPAT_D_REVALIDATE(fn)							\
static int fn##_op(struct inode *dir, const struct qstr *name,			\
		   struct dentry *dentry, unsigned int flags)			\
{ return fn(dentry, flags); }
#else
#define COMPAT_D_REVALIDATE(fn)							\
static int fn##_op(struct dentry *dentry, unsigned int flags)			\
{ return fn(dentry, flags); }
#endif

#ifdef HAVE_MKDIR_DENTRY
#define COMPAT_MKDIR(fn)							\
static struct dentry *fn##_op(compat_mnt_idmap *idmap, struct inode *dir,	\
			      struct dentry *dentry, umode_t mode)		\
{ return ERR_PTR(fn(idmap, dir, dentry, mode)); }
#else
#define COMPAT_MKDIR(fn)							\
static int fn##_op(compat_mnt_idmap *idmap, struct inode *dir,			\
		   struct dentry *dentry, umode_t mode)				\
{ return fn(idmap, dir, dentry, mode); }
#endif

#ifdef HAVE_CREATE_WITHOUT_EXCL
#define COMPAT_CREATE(fn)							\
static int fn##_op(compat_mnt_idmap *idmap, struct inode *dir,			\
		   struct dentry *dentry, umode_t mode)				\
{ return fn(idmap, dir, dentry, mode); }
#else
#define COMPAT_CREATE(fn)							\
static int fn##_op(compat_mnt_idmap *idmap, struct inode *dir,			\
		   struct dentry *dentry, umode_t mode, bool excl)		\
{ return fn(idmap, dir, dentry, mode); }
#endif

static inline void compat_generic_fillattr(compat_mnt_idmap *idmap, u32 mask,
					   struct inode *inode, struct kstat *stat)
{
#ifdef HAVE_FILLATTR_MASK
	generic_fillattr(idmap, mask, inode, stat);
#else
	generic_fillattr(idmap, inode, stat);
#endif
}

static inline void compat_inode_set_times(struct inode *inode, struct timespec64 atime,
					  struct timespec64 mtime, struct timespec64 ctime)
{
#ifdef HAVE_TIME_ACCESSORS
	inode_set_atime_to_ts(inode, atime);
	inode_set_mtime_to_ts(inode, mtime);
#else
	inode->i_atime = atime;
	inode->i_mtime = mtime;
#endif
#ifdef HAVE_CTIME_ACCESSOR
	inode_set_ctime_to_ts(inode, ctime);
#else
	inode->i_ctime = ctime;
#endif
}

static inline int compat_inode_init_always(struct super_block *sb, struct inode *inode)
{
#ifndef HAVE_INODE_STATE_ACCESSORS
	/* Some of these kernels leave the last user's I_FREEING | I_CLEAR. */
	inode->i_state = 0;
#endif
	return inode_init_always(sb, inode);
}

#endif /* _REVFS_COMPAT_H */
