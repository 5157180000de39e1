// SPDX-License-Identifier: GPL-2.0
/* What user space sees and sets of a node itself: its attributes, and a link's body. */
#include "vfs/vfs.h"

int revfs_iop_getattr(compat_mnt_idmap *idmap, const struct path *path, struct kstat *stat,
		      u32 mask, unsigned int flags)
{
	struct inode *inode = d_inode(path->dentry);
	struct revfs_node *node = revfs_node_of(inode);

	compat_generic_fillattr(idmap, mask, inode, stat);
	/* i_ino has only 32 bits on some kernels. */
	stat->ino = node->ino;
	stat->attributes_mask |= STATX_ATTR_NODUMP;
	if (node->no_dump)
		stat->attributes |= STATX_ATTR_NODUMP;
	if (unlikely(revfs_type_of(inode)->getattr))
		revfs_type_of(inode)->getattr(node, stat);
	return 0;
}

/*
 * The VFS trusts the owner of a superblock's user namespace with any inode's labels,
 * and with chown of an inode whose owner an idmap has made invalid. In a provider's
 * tree the nodes are shared with everyone, so that trust stops at its own users' nodes.
 */
int revfs_check_alter(struct inode *inode, int capability)
{
	struct user_namespace *ns = inode->i_sb->s_user_ns;

	if (revfs_super_of(inode->i_sb)->tree->editable ||
	    kuid_has_mapping(ns, READ_ONCE(inode->i_uid)) || capable(capability))
		return 0;
	return -EPERM;
}

int revfs_iop_setattr(compat_mnt_idmap *idmap, struct dentry *dentry, struct iattr *attr)
{
	struct inode *inode = d_inode(dentry);
	struct revfs_node *node = revfs_node_of(inode);
	int err = setattr_prepare(idmap, dentry, attr);
	struct iattr rest = *attr;

	if (!err && (attr->ia_valid & (ATTR_UID | ATTR_GID)))
		err = revfs_check_alter(inode, CAP_CHOWN);
	if (attr->ia_valid & ATTR_UID)
		rest.ia_uid = from_vfsuid(idmap, i_user_ns(inode), attr->ia_vfsuid);
	if (attr->ia_valid & ATTR_GID)
		rest.ia_gid = from_vfsgid(idmap, i_user_ns(inode), attr->ia_vfsgid);
	if (!err && S_ISREG(revfs_kind_of(node)->type) && revfs_type_of(inode)->truncate)
		err = revfs_type_of(inode)->truncate(dentry, attr);
	/* Without ->truncate(), ignore a new size, because shells open files with O_TRUNC. */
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
	struct revfs_node *node = revfs_node_of(inode);
	const struct revfs_kind *kind = revfs_kind_of(node);

	if (kind->fixed_body)
		return kind->fixed_body(node);
	return kind->get_body(node, revfs_origin(inode)->tag, dentry, done);
}
