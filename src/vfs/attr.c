// SPDX-License-Identifier: GPL-2.0
/* What user space sees and sets of a node itself: its attributes, and a link's body. */
#include <linux/slab.h>

#include "vfs/vfs.h"

/* Enough for nearly every link to a node; a longer one gets PATH_MAX. */
#define REVFS_SHORT_LINK	192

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

	if (!err && (attr->ia_valid & ATTR_SIZE)) {
		/* A provider's file has nothing to truncate, but shells open it with O_TRUNC. */
		if (node->kind == REVFS_STORED)
			err = revfs_stored_set_size(inode, attr);
		rest.ia_valid &= ATTR_MODE | ATTR_UID | ATTR_GID;
	}
	if (err || !rest.ia_valid)
		return err;
	return revfs_setattr(node, &rest, revfs_origin(inode));
}

/*
 * A link to a node is worked out each time it is followed. A cached body would
 * need a reference count, since the walk may leave RCU while it uses the text.
 */
const char *revfs_iop_get_link(struct dentry *dentry, struct inode *inode,
			       struct delayed_call *done)
{
	struct revfs_node *node = revfs_node_of(inode);

	if (node->kind == REVFS_SYMLINK)
		return node->body;
	for (size_t size = REVFS_SHORT_LINK; ; size = PATH_MAX + 1) {
		char *buf = kmalloc(size, dentry ? GFP_KERNEL : GFP_NOWAIT | __GFP_NOWARN), *body;

		if (!buf)
			return ERR_PTR(dentry ? -ENOMEM : -ECHILD);
		body = revfs_link_body(node, buf, size);
		if (!IS_ERR(body)) {
			set_delayed_call(done, kfree_link, buf);
			return body;
		}
		kfree(buf);
		if (size > PATH_MAX)
			return body;
	}
}
