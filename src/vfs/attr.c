// SPDX-License-Identifier: GPL-2.0
/* What user space sees and sets of a node itself: its attributes, and a link's body. */
#include "values/values.h"
#include "vfs/vfs.h"

int revfs_iop_getattr(compat_mnt_idmap *idmap, const struct path *path, struct kstat *stat,
		      u32 mask, unsigned int flags)
{
	struct inode *inode = d_inode(path->dentry);
	const struct revfs_node *node = revfs_node_of(inode);

	compat_generic_fillattr(idmap, mask, inode, stat);
	/* i_ino has only 32 bits on some kernels. */
	stat->ino = node->ino;
	stat->attributes_mask |= STATX_ATTR_NODUMP;
	if (node->no_dump)
		stat->attributes |= STATX_ATTR_NODUMP;
	return 0;
}

int revfs_iop_setattr(compat_mnt_idmap *idmap, struct dentry *dentry, struct iattr *attr)
{
	struct inode *inode = d_inode(dentry);
	struct revfs_node *node = revfs_node_of(inode);
	int err = setattr_prepare(idmap, dentry, attr);
	struct iattr rest = *attr;

	if (!err && revfs_kind_of(node)->access == REVFS_AS_STORED)
		err = revfs_stored_setattr(dentry, attr);
	/* A provider's file has nothing to truncate, but shells open it with O_TRUNC. */
	if (attr->ia_valid & ATTR_SIZE)
		rest.ia_valid &= ATTR_MODE | ATTR_UID | ATTR_GID;
	if (err || !rest.ia_valid)
		return err;
	return revfs_setattr(node, &rest, revfs_origin(inode));
}

/* @dentry is NULL in RCU-walk. */
const char *revfs_iop_get_link(struct dentry *dentry, struct inode *inode,
			       struct delayed_call *done)
{
	return revfs_symlink_body(revfs_node_of(inode), dentry, done);
}
