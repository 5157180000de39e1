// SPDX-License-Identifier: GPL-2.0
/* Extended attributes as the VFS asks for them. */
#include <linux/security.h>
#include <linux/xattr.h>

#include "vfs/vfs.h"

static bool revfs_has_user_xattrs(const struct inode *inode)
{
	const struct revfs_super *super = revfs_super_of(inode->i_sb);

	return (super->tree->flags & REVFS_TREE_USER_XATTRS) && !super->type->like_sysfs;
}

static int revfs_check_handler(const struct xattr_handler *handler, const struct inode *inode)
{
	if (handler->flags && !revfs_has_user_xattrs(inode))
		return -EOPNOTSUPP;
	return revfs_is_shown(inode) ? 0 : -ENOENT;
}

static int revfs_handler_get(const struct xattr_handler *handler, struct dentry *dentry,
			     struct inode *inode, const char *name, void *buf, size_t size)
{
	int err = revfs_check_handler(handler, inode);

	if (err)
		return err;
	return revfs_xattr_get(revfs_node_of(inode), xattr_full_name(handler, name), buf, size);
}

static int revfs_handler_set(const struct xattr_handler *handler, compat_mnt_idmap *idmap,
			     struct dentry *dentry, struct inode *inode, const char *name,
			     const void *value, size_t size, int flags)
{
	struct revfs_node *node = revfs_node_of(inode);
	int err = revfs_check_handler(handler, inode);

	name = xattr_full_name(handler, name);
	if (!err && str_has_prefix(name, XATTR_SECURITY_PREFIX))
		err = revfs_check_alter(inode, CAP_SYS_ADMIN);
	if (err)
		return err;
	/* These names once faked faults. Storing one would let a test pass without its fault. */
	if (value && str_has_prefix(name, XATTR_TRUSTED_PREFIX "revfs.")) {
		pr_err_ratelimited(KBUILD_MODNAME ": trusted.revfs.* is refused: %s\n",
				   "set " REVFS_MARK_PREFIX "* on a control mount, and use a view");
		return -EINVAL;
	}
	if (revfs_type_of(inode)->set_xattr)
		err = revfs_type_of(inode)->set_xattr(dentry, inode, name, value, size, flags);
	else
		err = revfs_xattr_set(node, name, value, size, flags, revfs_origin(inode));
	/*
	 * Smack may set a label while a dentry is being given its inode. That is no news to
	 * anyone, and the caller holds the directory's lock, which an event would take.
	 */
	if (!err && d_inode(dentry) == inode)
		revfs_announce_unlocked(REVFS_EV_ATTRIB, node, revfs_origin(inode));
	return err;
}

ssize_t revfs_iop_listxattr(struct dentry *dentry, char *buf, size_t size)
{
	struct inode *inode = d_inode(dentry);

	if (!revfs_is_shown(inode))
		return -ENOENT;
	return revfs_xattr_list(revfs_node_of(inode), buf, size,
				ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN),
				revfs_has_user_xattrs(inode));
}

static int revfs_store_labels(struct inode *inode, const struct xattr *labels, void *unused)
{
	char name[XATTR_NAME_MAX + 1];
	int err = 0;

	for (const struct xattr *label = labels; !err && label->name; label++) {
		snprintf(name, sizeof(name), XATTR_SECURITY_PREFIX "%s", label->name);
		err = revfs_xattr_set(revfs_node_of(inode), name, label->value,
				      label->value_len, 0, NULL);
	}
	return err;
}

/* Give a node that user space is creating the labels that the LSMs choose for it. */
int revfs_init_security(struct inode *inode, struct inode *dir, struct dentry *dentry)
{
	return security_inode_init_security(inode, dir, &dentry->d_name, revfs_store_labels, NULL);
}

/* A handler's ->flags is set if its prefix works only in a tree that allows it. */
#define REVFS_XATTR_HANDLER(_prefix, _optional) (&(const struct xattr_handler){		\
	.prefix = _prefix, .flags = _optional, .get = revfs_handler_get, .set = revfs_handler_set })

const struct xattr_handler *revfs_xattr_handlers[] = {
	REVFS_XATTR_HANDLER(XATTR_TRUSTED_PREFIX, false),
	REVFS_XATTR_HANDLER(XATTR_SECURITY_PREFIX, false),
	REVFS_XATTR_HANDLER(XATTR_USER_PREFIX, true),
	NULL
};
