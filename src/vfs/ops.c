// SPDX-License-Identifier: GPL-2.0
/*
 * The tables through which a path walk enters revfs, and nothing else: the
 * benchmark builds its slower designs by linking another file in place of this.
 *
 * There is no ->permission(), and most positive dentries are exempt from their
 * operations (see exempt.c), so the VFS's fast paths apply.
 * ->lookup() is revfs_iop_lookup() in dentry.c, through each mount type's ->dir_iops.
 */
#include "vfs/revalidate.h"

/* Defines revfs_d_revalidate_op(), which calls revfs_d_revalidate() in revalidate.h. */
COMPAT_D_REVALIDATE(revfs_d_revalidate)

const bool revfs_exempts_dentries = true;

const struct dentry_operations revfs_dentry_ops = {
	.d_revalidate	= revfs_d_revalidate_op,
	.d_delete	= revfs_d_delete,
	.d_release	= revfs_negative_forget,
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
