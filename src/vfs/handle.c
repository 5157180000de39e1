// SPDX-License-Identifier: GPL-2.0
/*
 * File handles. A handle is the tree's random id and the node's inode number. Numbers
 * are never reused while revfs is loaded, and the id is new after a reload.
 *
 * Decoding looks up each name from the root down to the node. d_obtain_alias() would
 * be quicker, but it makes a dentry with no name and no stamp, and it could do so just
 * after a removal had sent IN_DELETE_SELF for the last one. A dentry from a lookup is
 * like any other, so no other part of revfs knows of handles.
 */
#include <linux/sched/signal.h>

#include "compat/open.h"
#include "vfs/vfs.h"

/* Any type that enum fid_type does not have. */
#define REVFS_HANDLE_TYPE	0x72
#define REVFS_HANDLE_WORDS	((int)(sizeof(struct revfs_handle) / sizeof(u32)))

/* How often to try for a directory whose old dentry cannot be moved; see revfs_unstick(). */
#define REVFS_STUCK_TRIES	64

struct revfs_handle {
	u64 tree;
	u64 ino;
} __packed;

/* Each node has one place, so the handle needs no parent in order to be connectable. */
static int revfs_encode_fh(struct inode *inode, u32 *words, int *len, struct inode *parent)
{
	struct revfs_tree *tree = revfs_super_of(inode->i_sb)->tree;
	struct revfs_node *node = revfs_node_of(inode);
	int room = *len;

	*len = REVFS_HANDLE_WORDS;
	if (room < REVFS_HANDLE_WORDS)
		return FILEID_INVALID;
	/* Do not index a removed node: it needs no entry, and fanotify may ask in reclaim. */
	if (tree->editable && revfs_is_visible(node) && revfs_index_number(node))
		return FILEID_INVALID;
	*(struct revfs_handle *)words = (struct revfs_handle){ tree->id, node->ino };
	return REVFS_HANDLE_TYPE;
}

/* The dentry of @node in @dir; -EAGAIN if it is not there now; or another error. */
static struct dentry *revfs_step_to(struct dentry *dir, struct revfs_node *node)
{
	char text[NAME_MAX + 1];
	struct qstr name = { .name = text };
	struct dentry *dentry;
	int tries = 0;

	rcu_read_lock();
	name.len = strscpy(text, rcu_dereference(node->name), sizeof(text));
	rcu_read_unlock();
	while ((dentry = compat_lookup_noperm_positive_unlocked(&name, dir)) == ERR_PTR(-ESTALE) &&
	       ++tries < REVFS_STUCK_TRIES)
		schedule_timeout_killable(1);
	if (IS_ERR(dentry))
		return dentry == ERR_PTR(-ENOENT) ? ERR_PTR(-EAGAIN) : dentry;
	if (revfs_node_of(d_inode(dentry)) == node)
		return dentry;
	dput(dentry);
	return ERR_PTR(-EAGAIN);
}

/* Put @node and its ancestors but the root in @chain, each held, and count them. */
static int revfs_gather_chain(struct xarray *chain, struct revfs_node *node, unsigned long *count)
{
	int err = 0;

	for (revfs_hold(node); !revfs_is_root(node); node = revfs_get_parent(node)) {
		if (fatal_signal_pending(current))
			err = -EINTR;
		else
			err = xa_insert(chain, *count, node, GFP_KERNEL_ACCOUNT);
		if (err)
			break;
		++*count;
		cond_resched();
	}
	revfs_put(node);
	return err;
}

/* Try once to look up the node's dentry. -EAGAIN if a move, hide or removal got in the way. */
static struct dentry *revfs_walk_down(struct super_block *sb, struct revfs_node *node)
{
	struct dentry *dentry, *dir;
	unsigned long count = 0;
	struct xarray chain;
	int err;

	xa_init_flags(&chain, XA_FLAGS_ACCOUNT);
	err = revfs_gather_chain(&chain, node, &count);
	dentry = err ? ERR_PTR(err) : dget(sb->s_root);
	while (count--) {
		node = xa_load(&chain, count);
		if (!IS_ERR(dentry)) {
			dir = dentry;
			dentry = revfs_step_to(dir, node);
			dput(dir);
		}
		revfs_put(node);
		cond_resched();
	}
	xa_destroy(&chain);
	return dentry;
}

static struct dentry *revfs_fh_to_dentry(struct super_block *sb, struct fid *fid, int len, int type)
{
	const struct revfs_handle *handle = (const void *)fid;
	struct revfs_tree *tree = revfs_super_of(sb)->tree;
	const void *tag = revfs_super_of(sb)->observer.tag;
	struct dentry *dentry = ERR_PTR(-EAGAIN);
	struct revfs_node *node;

	if (type != REVFS_HANDLE_TYPE || len < REVFS_HANDLE_WORDS || handle->tree != tree->id)
		return ERR_PTR(-ESTALE);
	node = revfs_find_number(tree, handle->ino);
	if (IS_ERR(node))
		return node == ERR_PTR(-ENOENT) ? ERR_PTR(-ESTALE) : ERR_CAST(node);
	while (dentry == ERR_PTR(-EAGAIN)) {
		if (fatal_signal_pending(current))
			dentry = ERR_PTR(-EINTR);
		else if (revfs_is_visible(node) && revfs_tag_shows(tag, node))
			dentry = revfs_walk_down(sb, node);
		else
			dentry = ERR_PTR(-ESTALE);
		/* An ancestor is hidden or removed before the node is. Wait that change out. */
		if (dentry == ERR_PTR(-EAGAIN)) {
			down_read(&tree->rwsem);
			up_read(&tree->rwsem);
		}
	}
	revfs_put(node);
	return dentry;
}

static struct dentry *revfs_fh_to_parent(struct super_block *sb, struct fid *fid, int len, int type)
{
	struct dentry *parent, *dentry = revfs_fh_to_dentry(sb, fid, len, type);

	if (IS_ERR(dentry))
		return dentry;
	parent = dget_parent(dentry);
	dput(dentry);
	return parent;
}

/* Every dentry is connected, so the VFS needs no ->get_parent(). */
const struct export_operations revfs_export_ops = {
	.encode_fh	= revfs_encode_fh,
	.fh_to_dentry	= revfs_fh_to_dentry,
	.fh_to_parent	= revfs_fh_to_parent,
};
