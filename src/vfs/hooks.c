// SPDX-License-Identifier: GPL-2.0
/* mkdir, rmdir and rename in a provider's tree, where its hooks decide. */
#include "guard/guard.h"
#include "vfs/vfs.h"

/* Enter the tree's hooks on behalf of @node. */
static const struct revfs_tree_ops *revfs_enter_hook(struct revfs_call *call,
						     struct revfs_node *node)
{
	const struct revfs_tree_ops *ops = revfs_tree_of(node)->ops;

	if (!ops)
		return ERR_PTR(-EPERM);
	return revfs_enter(call, node, revfs_visible_gen(node)) ? ops : ERR_PTR(-ENOENT);
}

/* The LSMs work out a label for an inode. The label stays in the node when the inode goes. */
static int revfs_label_new(struct revfs_node *node, struct inode *parent, struct dentry *dentry)
{
	struct inode *inode = revfs_iget(revfs_super_of(parent->i_sb), node);
	int err;

	if (IS_ERR(inode))
		return PTR_ERR(inode);
	err = revfs_init_security(inode, parent, dentry);
	iput(inode);
	return err;
}

static int revfs_mkdir_in_hook(const struct revfs_tree_ops *ops, struct inode *parent,
			       struct dentry *dentry, umode_t mode)
{
	struct revfs_desc desc = { .mode = S_IFDIR | mode, .flags = REVFS_HIDDEN };
	struct revfs_dir *dir = revfs_dir_of(parent);
	struct revfs_node *node;
	int err;

	revfs_describe_new(parent, dentry, &desc);
	node = revfs_dir_alloc(dir, &desc);
	if (IS_ERR(node))
		return PTR_ERR(node);
	err = revfs_label_new(node, parent, dentry) ?: revfs_add(dir, &node, 1);
	if (!err) {
		err = min(ops->mkdir(&dir->node, node, desc.name), 0);
		if (err)
			revfs_remove(node);
		else
			err = revfs_publish_from(node, revfs_origin(parent));
	}
	revfs_put(node);
	return err;
}

int revfs_hooked_mkdir(struct inode *parent, struct dentry *dentry, umode_t mode)
{
	struct revfs_node *dir = revfs_node_of(parent);
	const struct revfs_tree_ops *ops;
	struct revfs_call call;
	int err;

	ops = revfs_enter_hook(&call, dir);
	if (IS_ERR(ops))
		return PTR_ERR(ops);
	err = ops->mkdir ? revfs_mkdir_in_hook(ops, parent, dentry, mode) : -EPERM;
	revfs_exit(&call);
	/* The provider may have moved the directory already, so let the next lookup find it. */
	if (!err)
		d_drop(dentry);
	return err;
}

/* Whether the tree still has the dentry's node where the VFS found it. */
static bool revfs_is_in_place(struct inode *parent, struct dentry *dentry)
{
	struct revfs_dir *dir = revfs_dir_of(parent);
	bool same;

	down_read(&dir->rwsem);
	same = revfs_index_find(dir, dentry->d_name.name, dentry->d_name.len) ==
	       revfs_node_of(d_inode(dentry));
	up_read(&dir->rwsem);
	return same;
}

int revfs_hooked_rmdir(struct inode *parent, struct dentry *dentry)
{
	struct revfs_node *node = revfs_node_of(d_inode(dentry));
	const struct revfs_hook_request request = { .node = node, .origin = revfs_origin(parent) };
	const struct revfs_tree_ops *ops;
	struct revfs_call call;
	int err;

	ops = revfs_enter_hook(&call, node);
	if (IS_ERR(ops))
		return PTR_ERR(ops);
	call.request = &request;
	if (!ops->rmdir || node->fixed)
		err = -EPERM;
	else if (!revfs_is_in_place(parent, dentry))
		err = -ENOENT;
	else
		err = min(ops->rmdir(node), 0);
	if (!err && READ_ONCE(node->state) != REVFS_STATE_DEAD)
		revfs_remove(node);
	revfs_exit(&call);
	/* The VFS would detach what is mounted on the directory, but not on its children. */
	if (!err)
		revfs_drop_dentry(dentry);
	return err;
}

static int revfs_call_rename_hook(const struct revfs_tree_ops *ops, struct revfs_move *move)
{
	struct revfs_node *to = &move->to->node;
	struct revfs_call to_call;
	int err;

	if (!ops->rename)
		return -EPERM;
	/* The hook may commit to the new name, so do not ask it about a move that must fail. */
	err = revfs_move_refusal(move);
	if (err)
		return err;
	/* The hook is given the new parent too, so removing the new parent must wait for it. */
	if (!revfs_enter(&to_call, to, revfs_visible_gen(to)))
		return -ENOENT;
	err = min(ops->rename(move->node, to, move->name), 0);
	revfs_exit(&to_call);
	return err;
}

int revfs_hooked_rename(struct revfs_move *move)
{
	const struct revfs_hook_request request = { .node = move->node, .move = move };
	const struct revfs_tree_ops *ops;
	struct revfs_call call;
	int err;

	/* The names of a provider's files are its interface, and none is ever replaced. */
	if (!revfs_is_dir(move->node) || move->node->fixed || move->target)
		return -EPERM;
	ops = revfs_enter_hook(&call, move->node);
	if (IS_ERR(ops))
		return PTR_ERR(ops);
	call.request = &request;
	err = revfs_call_rename_hook(ops, move);
	revfs_exit(&call);
	return err || move->done ? err : revfs_do_move(move);
}
