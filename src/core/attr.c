// SPDX-License-Identifier: GPL-2.0
/* Mode, owner, times, size and link count. Nodes hold the truth; mirrors get copies. */
#include "core/tree.h"

void revfs_attrs_init(struct revfs_attrs *attrs, s64 time)
{
	*attrs = (struct revfs_attrs){ .atime = time, .mtime = time, .ctime = time };
}

/* Make sure that the node has attrs. That pins a lazy child's node until it is removed. */
int revfs_need_attrs(struct revfs_node *node)
{
	struct revfs_attrs *attrs;
	int err = 0;

	if (READ_ONCE(node->attrs))
		return 0;
	attrs = kmalloc(sizeof(*attrs), GFP_KERNEL_ACCOUNT);
	if (!attrs)
		return -ENOMEM;
	revfs_attrs_init(attrs, revfs_tree_of(node)->created);
	spin_lock(&node->lock);
	if (revfs_is_lazy(node) && node->state == REVFS_STATE_DEAD) {
		err = -ENOENT;
	} else if (!node->attrs) {
		WRITE_ONCE(node->attrs, attrs);
		attrs = NULL;
		/* The directory's lazy ->remove() drops this reference. */
		if (revfs_is_lazy(node))
			revfs_hold(node);
	}
	spin_unlock(&node->lock);
	kfree(attrs);
	return err;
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

static void revfs_count_access_change(struct revfs_node *node)
{
	if (revfs_is_dir(node))
		revfs_count_change(node);
	rcu_read_lock();
	if (!revfs_is_root(node))
		revfs_count_change(revfs_up(node));
	rcu_read_unlock();
}

/* Apply the mode, owner, atime and mtime in @attr, in one step. */
int revfs_setattr(struct revfs_node *node, const struct iattr *attr,
		  struct revfs_observer *origin)
{
	unsigned int valid = attr->ia_valid;
	int err = 0;

	if ((valid & (ATTR_ATIME | ATTR_MTIME | ATTR_CTIME)) || revfs_is_lazy(node))
		err = revfs_need_attrs(node);
	if (err)
		return err;
	spin_lock(&node->lock);
	/* Check under the lock, or a mount of the old tag could undo a chown after a retag. */
	if (origin && !revfs_tag_shows(origin->tag, node)) {
		spin_unlock(&node->lock);
		return -ENOENT;
	}
	if (valid & ATTR_MODE)
		WRITE_ONCE(node->mode, (node->mode & S_IFMT) | (attr->ia_mode & S_IALLUGO));
	if (valid & ATTR_UID)
		node->uid = attr->ia_uid;
	if (valid & ATTR_GID)
		node->gid = attr->ia_gid;
	if (node->fixed && (valid & ATTR_UID))
		revfs_assign_flag(node, REVFS_NODE_OWN_UID, true);
	if (node->fixed && (valid & ATTR_GID))
		revfs_assign_flag(node, REVFS_NODE_OWN_GID, true);
	if (valid & ATTR_ATIME)
		node->attrs->atime = timespec64_to_ns(&attr->ia_atime);
	if (valid & ATTR_MTIME)
		node->attrs->mtime = timespec64_to_ns(&attr->ia_mtime);
	revfs_touch(node, false);
	spin_unlock(&node->lock);
	if (valid & (ATTR_MODE | ATTR_UID | ATTR_GID))
		revfs_count_access_change(node);
	if (valid & ATTR_MODE)
		revfs_access_changed(revfs_tree_of(node));
	revfs_announce_unlocked(REVFS_EV_ATTRIB, node, origin);
	return 0;
}

static int revfs_provider_setattr(struct revfs_node *node, const struct iattr *attr)
{
	if (READ_ONCE(node->state) == REVFS_STATE_DEAD)
		return -ENOENT;
	return revfs_setattr(node, attr, NULL);
}

/**
 * revfs_set_mode() - change a node's permission bits
 * @node: a file or directory
 * @mode: the bits
 *
 * Context: May sleep. May be called from a callback.
 * Return: 0, -ENOENT if the node was removed, -EINVAL or, for a field, -ENOMEM.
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
 * An object's fields and subdirectories follow it, except for an owner or a group that
 * chown or this function has given to one of them.
 *
 * Context: May sleep. May be called from a callback.
 * Return: 0, -ENOENT if the node was removed, -EINVAL or, for a field, -ENOMEM.
 */
int revfs_set_owner(struct revfs_node *node, kuid_t uid, kgid_t gid)
{
	struct iattr attr = { .ia_valid = ATTR_UID | ATTR_GID, .ia_uid = uid, .ia_gid = gid };
	int err = revfs_check_node(node);

	if (err)
		return err;
	if (!uid_valid(uid) || !gid_valid(gid))
		return -EINVAL;
	err = revfs_provider_setattr(node, &attr);
	if (!err && revfs_lazy_ops_of(node))
		revfs_lazy_ops_of(node)->set_owner(revfs_as_dir(node), uid, gid);
	return err;
}
EXPORT_SYMBOL_GPL(revfs_set_owner);
