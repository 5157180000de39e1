/* SPDX-License-Identifier: GPL-2.0 */
/*
 * revfs's operation tables with a rung's lock around the real functions. A lock
 * that sleeps ends RCU-walk. The lock is the module's, which is the tree's as
 * long as one mount is measured at a time.
 *
 * A rung defines the four ladder_*lock() macros, and LADDER_REVALIDATE_LOCKS.
 */
#include "store/stored.h"
#include "vfs/revalidate.h"

static int ladder_revalidate(struct dentry *dentry, unsigned int flags)
{
	int ret;

	if (flags & LOOKUP_RCU)
		return -ECHILD;
	if (!LADDER_REVALIDATE_LOCKS)
		return revfs_d_revalidate(dentry, flags);
	ladder_read_lock();
	ret = revfs_d_revalidate(dentry, flags);
	ladder_read_unlock();
	return ret;
}

static int ladder_permission(compat_mnt_idmap *idmap, struct inode *inode, int mask)
{
	int err;

	if (mask & MAY_NOT_BLOCK)
		return -ECHILD;
	ladder_read_lock();
	err = generic_permission(idmap, inode, mask);
	ladder_read_unlock();
	return err;
}

static struct dentry *ladder_lookup(struct inode *dir, struct dentry *dentry, unsigned int flags)
{
	struct dentry *ret;

	ladder_read_lock();
	ret = revfs_iop_lookup(dir, dentry, flags);
	ladder_read_unlock();
	return ret;
}

#define ladder_write(call) ({		\
	int err;			\
					\
	ladder_write_lock();		\
	err = (call);			\
	ladder_write_unlock();		\
	err;				\
})

static int ladder_create(compat_mnt_idmap *idmap, struct inode *dir, struct dentry *dentry,
			 umode_t mode)
{
	return ladder_write(revfs_iop_create(idmap, dir, dentry, mode));
}

static int ladder_mkdir(compat_mnt_idmap *idmap, struct inode *dir, struct dentry *dentry,
			umode_t mode)
{
	return ladder_write(revfs_iop_mkdir(idmap, dir, dentry, mode));
}

static int ladder_symlink(compat_mnt_idmap *idmap, struct inode *dir, struct dentry *dentry,
			  const char *body)
{
	return ladder_write(revfs_iop_symlink(idmap, dir, dentry, body));
}

static int ladder_unlink(struct inode *dir, struct dentry *dentry)
{
	return ladder_write(revfs_iop_unlink(dir, dentry));
}

static int ladder_rename(compat_mnt_idmap *idmap, struct inode *old_dir, struct dentry *old_dentry,
			 struct inode *new_dir, struct dentry *new_dentry, unsigned int flags)
{
	return ladder_write(revfs_iop_rename(idmap, old_dir, old_dentry, new_dir, new_dentry,
					     flags));
}

static int ladder_setattr(compat_mnt_idmap *idmap, struct dentry *dentry, struct iattr *attr)
{
	return ladder_write(revfs_iop_setattr(idmap, dentry, attr));
}

COMPAT_D_REVALIDATE(ladder_revalidate)
COMPAT_CREATE(ladder_create)
COMPAT_MKDIR(ladder_mkdir)

/* kernfs revalidates every dentry. */
const bool revfs_exempts_dentries;

const struct dentry_operations revfs_dentry_ops = {
	.d_revalidate	= ladder_revalidate_op,
	.d_release	= revfs_negative_forget,
};

const struct inode_operations revfs_private_dir_iops = {
	.lookup		= ladder_lookup,
	.permission	= ladder_permission,
	.create		= ladder_create_op,
	.mkdir		= ladder_mkdir_op,
	.symlink	= ladder_symlink,
	.unlink		= ladder_unlink,
	.rmdir		= ladder_unlink,
	.rename		= ladder_rename,
	.getattr	= revfs_iop_getattr,
	.setattr	= ladder_setattr,
	.listxattr	= revfs_iop_listxattr,
};

const struct inode_operations revfs_file_iops = {
	.permission	= ladder_permission,
	.getattr	= revfs_iop_getattr,
	.setattr	= ladder_setattr,
	.listxattr	= revfs_iop_listxattr,
};

const struct inode_operations revfs_symlink_iops = {
	.get_link	= revfs_iop_get_link,
	.permission	= ladder_permission,
	.getattr	= revfs_iop_getattr,
	.setattr	= ladder_setattr,
	.listxattr	= revfs_iop_listxattr,
};
