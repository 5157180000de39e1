// SPDX-License-Identifier: GPL-2.0
/* Mode, owner, times, size and link count. Nodes hold the truth; mirrors get copies. */
#include <linux/fs.h>
#include <linux/slab.h>

#include "tree/tree.h"

static unsigned int revfs_nlink(const struct revfs_node *node)
{
	if (READ_ONCE(node->state) == REVFS_STATE_DEAD && !revfs_is_root(node))
		return 0;
	return revfs_is_dir(node) ? 2 + revfs_as_dir(node)->subdirs : 1;
}

void revfs_stat(const struct revfs_node *node, struct revfs_stat *stat)
{
	const struct revfs_kind *kind = revfs_kind_of(node);
	const struct revfs_attrs *attrs = node->attrs;

	lockdep_assert_held(&node->lock);

	stat->mode = node->mode;
	stat->nlink = revfs_nlink(node);
	stat->uid = node->uid;
	stat->gid = node->gid;
	stat->size = kind->size ? kind->size(node) : 0;
	if (attrs) {
		stat->atime = attrs->atime;
		stat->mtime = attrs->mtime;
		stat->ctime = attrs->ctime;
	} else {
		/* The root has attrs, so this node has a parent. A spinlock holds off RCU. */
		stat->atime = rcu_dereference_check(node->parent,
						    lockdep_is_held(&node->lock))->tree->created;
		stat->mtime = stat->atime;
		stat->ctime = stat->atime;
	}
}

void revfs_attrs_init(struct revfs_attrs *attrs, s64 time)
{
	*attrs = (struct revfs_attrs){ .atime = time, .mtime = time, .ctime = time };
}

/* After this, node->attrs is set for good. */
int revfs_need_attrs(struct revfs_node *node)
{
	struct revfs_attrs *attrs;

	if (READ_ONCE(node->attrs))
		return 0;
	attrs = kmalloc(sizeof(*attrs), GFP_KERNEL_ACCOUNT);
	if (!attrs)
		return -ENOMEM;
	revfs_attrs_init(attrs, revfs_tree_of(node)->created);
	spin_lock(&node->lock);
	if (!node->attrs) {
		WRITE_ONCE(node->attrs, attrs);
		attrs = NULL;
	}
	spin_unlock(&node->lock);
	kfree(attrs);
	return 0;
}

/* Set the node's ctime, and with @modified its mtime. Bring its mirrors up to date. */
void revfs_touch(struct revfs_node *node, bool modified)
{
	struct revfs_attrs *attrs = node->attrs;

	lockdep_assert_held(&node->lock);

	if (attrs) {
		attrs->ctime = revfs_now();
		if (modified)
			attrs->mtime = attrs->ctime;
	}
	revfs_refresh(node);
}

/* Apply the mode, owner, atime and mtime in @attr, in one step. */
int revfs_setattr(struct revfs_node *node, const struct iattr *attr,
		  struct revfs_observer *origin)
{
	unsigned int valid = attr->ia_valid;

	if ((valid & (ATTR_ATIME | ATTR_MTIME | ATTR_CTIME)) && revfs_need_attrs(node))
		return -ENOMEM;
	spin_lock(&node->lock);
	if (valid & ATTR_MODE)
		WRITE_ONCE(node->mode, (node->mode & S_IFMT) | (attr->ia_mode & S_IALLUGO));
	if (valid & ATTR_UID)
		node->uid = attr->ia_uid;
	if (valid & ATTR_GID)
		node->gid = attr->ia_gid;
	if (valid & ATTR_ATIME)
		node->attrs->atime = timespec64_to_ns(&attr->ia_atime);
	if (valid & ATTR_MTIME)
		node->attrs->mtime = timespec64_to_ns(&attr->ia_mtime);
	revfs_touch(node, false);
	spin_unlock(&node->lock);
	revfs_announce_unlocked(REVFS_EV_ATTRIB, node, origin);
	return 0;
}

static int revfs_provider_setattr(struct revfs_node *node, const struct iattr *attr)
{
	return READ_ONCE(node->state) == REVFS_STATE_DEAD ? -ENOENT : revfs_setattr(node, attr, NULL);
}

/**
 * revfs_set_mode() - change a node's permission bits
 * @node: a file or directory
 * @mode: the bits
 *
 * Context: May sleep. May be called from a callback.
 * Return: 0, -ENOENT if the node was removed, or -EINVAL.
 */
int revfs_set_mode(struct revfs_node *node, umode_t mode)
{
	struct iattr attr = { .ia_valid = ATTR_MODE, .ia_mode = mode };
	int err = revfs_check_node(node);
	umode_t type;

	if (err)
		return err;
	type = revfs_kind_of(node)->type;
	if (S_ISLNK(type) || !revfs_mode_fits(mode, type))
		return -EINVAL;
	return revfs_provider_setattr(node, &attr);
}
EXPORT_SYMBOL_GPL(revfs_set_mode);

/**
 * revfs_set_owner() - change a node's owner and group
 * @node: the node
 * @uid: the owner
 * @gid: the group
 *
 * Context: May sleep. May be called from a callback.
 * Return: 0, -ENOENT if the node was removed, or -EINVAL.
 */
int revfs_set_owner(struct revfs_node *node, kuid_t uid, kgid_t gid)
{
	struct iattr attr = { .ia_valid = ATTR_UID | ATTR_GID, .ia_uid = uid, .ia_gid = gid };
	int err = revfs_check_node(node);

	if (!err && (!uid_valid(uid) || !gid_valid(gid)))
		err = -EINVAL;
	return err ?: revfs_provider_setattr(node, &attr);
}
EXPORT_SYMBOL_GPL(revfs_set_owner);
