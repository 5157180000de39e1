// SPDX-License-Identifier: GPL-2.0
/* Extended attributes as the VFS asks for them, and the two that make a value fail. */
#include <linux/security.h>
#include <linux/xattr.h>

#include "values/stored.h"
#include "vfs/vfs.h"

static bool revfs_handler_allowed(const struct xattr_handler *handler, const struct inode *inode)
{
	return !handler->flags || revfs_super_of(inode->i_sb)->tree->user_xattrs;
}

static int revfs_handler_get(const struct xattr_handler *handler, struct dentry *dentry,
			     struct inode *inode, const char *name, void *buf, size_t size)
{
	if (!revfs_handler_allowed(handler, inode))
		return -EOPNOTSUPP;
	return revfs_xattr_get(revfs_node_of(inode), xattr_full_name(handler, name), buf, size);
}

/* Past EHWPOISON lie the kernel's own codes, which would restart the call or confuse it. */
static int revfs_parse_errno(const char *value, size_t size)
{
	char text[16];
	u8 code;

	if (size >= sizeof(text))
		return -EINVAL;
	memcpy(text, value, size);
	text[size] = '\0';
	if (strlen(text) + 1 < size || kstrtou8(strim(text), 10, &code))
		return -EINVAL;
	return code && code <= EHWPOISON ? code : -EINVAL;
}

static int revfs_set_errno(struct inode *inode, const char *name, const void *value, size_t size,
			   int flags)
{
	struct revfs_node *node = revfs_node_of(inode);
	bool read = !strcmp(name, REVFS_XATTR_READ_ERRNO);
	int code = value ? revfs_parse_errno(value, size) : 0;
	int err;

	/* The lock keeps the attribute and the node's copy of its value in step. */
	lockdep_assert_held_write(&inode->i_rwsem);

	if (revfs_kind_of(node)->access != REVFS_AS_STORED)
		return -EOPNOTSUPP;
	err = code < 0 ? code : revfs_xattr_set(node, name, value, size, flags);
	if (!err)
		revfs_stored_set_errno(node, read, code);
	return err;
}

static int revfs_handler_set(const struct xattr_handler *handler, compat_mnt_idmap *idmap,
			     struct dentry *dentry, struct inode *inode, const char *name,
			     const void *value, size_t size, int flags)
{
	struct revfs_node *node = revfs_node_of(inode);
	int err;

	if (!revfs_handler_allowed(handler, inode))
		return -EOPNOTSUPP;
	name = xattr_full_name(handler, name);
	if (!strcmp(name, REVFS_XATTR_READ_ERRNO) || !strcmp(name, REVFS_XATTR_WRITE_ERRNO))
		err = revfs_set_errno(inode, name, value, size, flags);
	else
		err = revfs_xattr_set(node, name, value, size, flags);
	if (!err)
		revfs_announce_unlocked(REVFS_EV_ATTRIB, node, revfs_origin(inode));
	return err;
}

ssize_t revfs_iop_listxattr(struct dentry *dentry, char *buf, size_t size)
{
	return revfs_xattr_list(revfs_node_of(d_inode(dentry)), buf, size,
				ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN));
}

static int revfs_store_labels(struct inode *inode, const struct xattr *labels, void *unused)
{
	char name[XATTR_NAME_MAX + 1];
	int err = 0;

	for (const struct xattr *label = labels; !err && label->name; label++) {
		snprintf(name, sizeof(name), XATTR_SECURITY_PREFIX "%s", label->name);
		err = revfs_xattr_set(revfs_node_of(inode), name, label->value,
				      label->value_len, 0);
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
