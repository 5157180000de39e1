// SPDX-License-Identifier: GPL-2.0
/* Like vfs/ops.c, this has only a table, so that the benchmark can link another in its place. */
#include "store/stored.h"

COMPAT_CREATE(revfs_iop_create)
COMPAT_MKDIR(revfs_iop_mkdir)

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
