// SPDX-License-Identifier: GPL-2.0
/*
 * The tables through which a path walk enters revfs, and nothing else: the
 * benchmark builds its slower designs by linking another file in place of this.
 *
 * There is no ->permission() and no ->d_delete(), so the VFS's fast paths apply.
 */
#include "vfs/revalidate.h"

COMPAT_D_REVALIDATE(revfs_d_revalidate)
COMPAT_CREATE(revfs_iop_create)
COMPAT_MKDIR(revfs_iop_mkdir)
COMPAT_MKDIR(revfs_hooked_mkdir)

const struct dentry_operations revfs_dentry_ops = {
	.d_revalidate	= revfs_d_revalidate_op,
	.d_release	= revfs_negative_forget,
};

const struct inode_operations revfs_private_dir_iops = {
	.lookup		= revfs_iop_lookup,
	.create		= revfs_iop_create_op,
	.mkdir		= revfs_iop_mkdir_op,
	.symlink	= revfs_iop_symlink,
	.unlink		= revfs_iop_unlink,
	.rmdir		= revfs_iop_unlink,
	.rename		= revfs_iop_rename,
	.getattr	= revfs_iop_getattr,
	.setattr	= revfs_iop_setattr,
	.listxattr	= revfs_iop_listxattr,
};

/* A view has these too. Its tree has no hooks, so it refuses every change, as sysfs does. */
const struct inode_operations revfs_provider_dir_iops = {
	.lookup		= revfs_iop_lookup,
	.mkdir		= revfs_hooked_mkdir_op,
	.symlink	= revfs_hooked_symlink,
	.unlink		= revfs_hooked_unlink,
	.rmdir		= revfs_hooked_rmdir,
	.rename		= revfs_iop_rename,
	.getattr	= revfs_iop_getattr,
	.setattr	= revfs_iop_setattr,
	.listxattr	= revfs_iop_listxattr,
};

const struct inode_operations revfs_file_iops = {
	.getattr	= revfs_iop_getattr,
	.setattr	= revfs_iop_setattr,
	.listxattr	= revfs_iop_listxattr,
};

const struct inode_operations revfs_symlink_iops = {
	.get_link	= revfs_iop_get_link,
	.getattr	= revfs_iop_getattr,
	.setattr	= revfs_iop_setattr,
	.listxattr	= revfs_iop_listxattr,
};
