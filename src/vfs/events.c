// SPDX-License-Identifier: GPL-2.0
/*
 * A mount as an observer of its tree: changes made elsewhere reach poll,
 * inotify and fanotify, and removed nodes leave the caches.
 *
 * This runs in the provider's context, so it takes no i_rwsem and no s_umount.
 * revfs_kill_sb() keeps it out by unobserving first.
 */
#include "vfs/vfs.h"

#ifdef CONFIG_FSNOTIFY
#define revfs_inode_mask(inode)	READ_ONCE((inode)->i_fsnotify_mask)
#define revfs_super_mask(sb)		READ_ONCE((sb)->s_fsnotify_mask)
#else
#define revfs_inode_mask(inode)	((void)(inode), 0)
#define revfs_super_mask(sb)		((void)(sb), 0)
#endif

/* Whether the root user of @ns could reach @dir from the root of the tree, and list it. */
static bool revfs_ns_can_list(struct user_namespace *ns, struct revfs_dir *dir)
{
	umode_t needed = 0055;
	bool can = true;

	for (; dir && can; dir = revfs_parent(&dir->node), needed = 0011) {
		struct revfs_node *node = &dir->node;

		spin_lock(&node->lock);
		can = (node->mode & needed) == needed ||
		      (kuid_has_mapping(ns, node->uid) && kgid_has_mapping(ns, node->gid));
		spin_unlock(&node->lock);
	}
	return can;
}

/*
 * Whether an fsnotify mark on the superblock wants @mask for a child of @dir, and may have it.
 * Since Linux 6.16 the root of a user namespace can set one on its own mounts. The
 * VFS takes it to own all that is there, but most of a provider's tree is the real root's.
 */
static bool revfs_super_wants(struct revfs_super *super, struct revfs_dir *dir, u32 mask)
{
	struct user_namespace *ns = super->sb->s_user_ns;

	if (likely(!(revfs_super_mask(super->sb) & mask)))
		return false;
	return ns == &init_user_ns || super->tree->editable || revfs_ns_can_list(ns, dir);
}

/* If the inode cannot be allocated the event is lost, as when fsnotify cannot queue it. */
static struct inode *revfs_iget_or_null(struct revfs_super *super, struct revfs_node *node)
{
	struct inode *inode = revfs_iget(super, node);

	return IS_ERR(inode) ? NULL : inode;
}

static bool revfs_dir_wants(struct revfs_super *super, struct revfs_dir *dir, u32 mask)
{
	bool wanted = revfs_super_wants(super, dir, mask);
	struct rb_node *rb;

	/* The lock keeps the inodes from being freed, at far less cost than a reference. */
	spin_lock(&dir->node.lock);
	revfs_for_each_mirror_of(rb, &dir->node, &super->observer)
		wanted |= !!(revfs_inode_mask(revfs_inode_at(rb)) & mask);
	spin_unlock(&dir->node.lock);
	return wanted;
}

/* The directory's inode, if anyone wants @mask from it. A watch keeps it cached. */
static struct inode *revfs_watched_dir(struct revfs_super *super, struct revfs_dir *dir, u32 mask)
{
	if (!dir || !revfs_dir_wants(super, dir, mask))
		return NULL;
	return revfs_iget_or_null(super, &dir->node);
}

static u32 revfs_isdir(const struct revfs_node *node)
{
	return revfs_is_dir(node) ? FS_ISDIR : 0;
}

/* Tell a directory's watchers of one of its names. fsnotify() needs the child's inode. */
static void revfs_tell_dir(struct revfs_super *super, struct revfs_node *node,
			   struct revfs_dir *parent, const char *name, u32 mask, u32 cookie)
{
	struct inode *dir = revfs_watched_dir(super, parent, mask);
	struct qstr qname = QSTR_INIT(name, dir ? strlen(name) : 0);
	struct inode *inode;

	if (!dir)
		return;
	inode = revfs_iget_or_null(super, node);
	if (inode)
		fsnotify(mask | revfs_isdir(node), inode, FSNOTIFY_EVENT_INODE, dir, &qname, NULL,
			 cookie);
	iput(inode);
	iput(dir);
}

/* Tell the node's own watchers and, with a @parent, those who watch its children. */
static void revfs_tell_node(struct revfs_super *super, struct revfs_node *node,
			    struct revfs_dir *parent, const char *name, u32 mask)
{
	struct inode *dir = revfs_watched_dir(super, parent, mask);
	struct inode *inode = revfs_ifind(super, node);
	struct qstr qname = QSTR_INIT(name, dir ? strlen(name) : 0);
	bool whole = revfs_super_wants(super, revfs_parent(node), mask);

	if (!inode && (dir || whole))
		inode = revfs_iget_or_null(super, node);
	if (inode && dir)
		fsnotify(mask | revfs_isdir(node) | FS_EVENT_ON_CHILD, inode, FSNOTIFY_EVENT_INODE,
			 dir, &qname, inode, 0);
	else if (inode && (whole || (revfs_inode_mask(inode) & mask)))
		fsnotify_inode(inode, mask);
	iput(inode);
	iput(dir);
}

/*
 * Dropping the top of a removed subtree takes the dentries and mounts below it.
 * Doing that for each directory would be quadratic in a deep chain, and is
 * needed only for one that a move has cut loose.
 */
static void revfs_drop_subtree(struct inode *inode, const struct revfs_event *event)
{
	struct dentry *dentry = d_find_any_alias(inode);

	if (dentry && (event->type == REVFS_EV_GONE_TOP || revfs_is_root(&event->dir->node) ||
		       revfs_is_unhashed(dentry)))
		revfs_drop_removed(dentry);
	dput(dentry);
}

/*
 * A file that was moved has a dentry for each name that was looked up, and any of
 * them may be a mount point. The node is dead, so no new one can be hashed.
 */
static void revfs_drop_aliases(struct inode *inode)
{
	struct dentry *dentry;

	while ((dentry = d_find_alias(inode))) {
		d_invalidate(dentry);
		dput(dentry);
	}
}

/* The node is dead. Unused dentries go now, and busy ones with their last user. */
static void revfs_forget(struct revfs_super *super, const struct revfs_event *event)
{
	struct inode *inode = revfs_ifind(super, event->node);

	/* An fsnotify mark on the superblock gets IN_DELETE_SELF even for an uncached node. */
	if (!inode && revfs_super_wants(super, event->dir, FS_DELETE_SELF) &&
	    revfs_tag_shows(super->observer.tag, event->node))
		inode = revfs_iget_or_null(super, event->node);
	if (!inode)
		return;
	/* Unmap a removed file as sysfs does. A provider's file is unmapped by its drain. */
	if (super->type->like_sysfs)
		unmap_mapping_range(inode->i_mapping, 0, 0, 1);
	/* Report the link count as unlink() does. IN_DELETE_SELF waits until the last close. */
	if (!revfs_is_dir(event->node))
		fsnotify_link_count(inode);
	if (event->dir) {
		/*
		 * The VFS sends IN_DELETE_SELF when the last dentry goes and it finds
		 * i_nlink 0. If a watch has kept the inode past its dentries, we send
		 * it. d_mark_dontcache() takes i_lock, so one of us is sure to.
		 */
		d_mark_dontcache(inode);
		if (hlist_empty(&inode->i_dentry))
			fsnotify_inoderemove(inode);
	}
	if (revfs_is_dir(event->node))
		revfs_drop_subtree(inode, event);
	else
		revfs_drop_aliases(inode);
	d_prune_aliases(inode);
	iput(inode);
}

static void revfs_tell_watchers(struct revfs_super *super, const struct revfs_event *event)
{
	struct revfs_node *node = event->node;
	u32 cookie;

	switch (event->type) {
	case REVFS_EV_CREATE:
		revfs_tell_dir(super, node, event->dir, event->name, FS_CREATE, 0);
		break;
	case REVFS_EV_DELETE:
		revfs_tell_dir(super, node, event->dir, event->name, FS_DELETE, 0);
		break;
	case REVFS_EV_MOVE:
		cookie = fsnotify_get_cookie();
		revfs_tell_dir(super, node, event->old_dir, event->old_name, FS_MOVED_FROM, cookie);
		revfs_tell_dir(super, node, event->dir, event->name, FS_MOVED_TO, cookie);
		revfs_tell_node(super, node, NULL, NULL, FS_MOVE_SELF);
		break;
	case REVFS_EV_MODIFY:
		revfs_tell_node(super, node, event->dir, event->name, FS_MODIFY);
		break;
	case REVFS_EV_ATTRIB:
		revfs_tell_node(super, node, event->dir, event->name, FS_ATTRIB);
		break;
	default:
		break;
	}
}

static noinline void revfs_handle_event(struct revfs_super *super, const struct revfs_event *event)
{
	struct inode *inode;

	switch (event->type) {
	case REVFS_EV_SETTLE:
		revfs_settle(super, event->node);
		break;
	case REVFS_EV_GONE:
	case REVFS_EV_GONE_TOP:
		revfs_forget(super, event);
		break;
	case REVFS_EV_REVOKE:
		inode = revfs_ifind(super, event->node);
		if (inode)
			unmap_mapping_range(inode->i_mapping, 0, 0, 1);
		iput(inode);
		break;
	default:
		if (compat_fsnotify_sb_has_watchers(super->sb) &&
		    revfs_tag_shows(super->observer.tag, event->node))
			revfs_tell_watchers(super, event);
	}
}

/* Every superblock hears of every change, and most have neither a watcher nor an inode for it. */
static void revfs_on_event(struct revfs_observer *observer, const struct revfs_event *event)
{
	struct revfs_super *super = container_of(observer, struct revfs_super, observer);

	if (compat_fsnotify_sb_has_watchers(super->sb) || !RB_EMPTY_ROOT(&event->node->mirrors))
		revfs_handle_event(super, event);
}

static bool revfs_watches(struct revfs_observer *observer, struct revfs_dir *dir)
{
	struct revfs_super *super = container_of(observer, struct revfs_super, observer);

	return compat_fsnotify_sb_has_watchers(super->sb) &&
	       revfs_dir_wants(super, dir, FS_CREATE | FS_DELETE | FS_MODIFY | FS_ATTRIB);
}

static void revfs_on_wake(struct revfs_mirror *mirror)
{
	struct revfs_inode *ri = container_of(mirror, struct revfs_inode, mirror);

	/* The barrier in wq_has_sleeper() pairs with revfs_poll_changed(). */
	if (wq_has_sleeper(&ri->pollers))
		wake_up_all(&ri->pollers);
}

const struct revfs_observer_ops revfs_super_observer_ops = {
	.refresh	= revfs_refresh_inode,
	.leave		= revfs_on_leave,
	.wake		= revfs_on_wake,
	.watches	= revfs_watches,
	.event		= revfs_on_event,
};
