// SPDX-License-Identifier: GPL-2.0
/* mkdir, rmdir and rename in a provider's tree, where its hooks decide. */
#include "provider/provider.h"

/* Enter the tree's hooks on behalf of the inode's node. On success the caller owes an exit. */
int revfs_enter_hook(struct revfs_hook *hook, struct inode *inode)
{
	struct revfs_super *super = revfs_super_of(inode->i_sb);
	struct revfs_node *node = revfs_node_of(inode);

	hook->ops = super->tree->ops;
	if (!hook->ops)
		return -EPERM;
	if (!revfs_enter(&hook->call, node, revfs_visible_gen(node)))
		return -ENOENT;
	hook->request = (struct revfs_hook_request){ .mount = super->mount };
	hook->call.request = &hook->request;
	if (revfs_is_shown(inode))
		return 0;
	revfs_exit(&hook->call);
	return -ENOENT;
}

/* Label a new, hidden node as the LSMs choose, and put it in its directory for a hook to judge. */
int revfs_add_unseen(struct revfs_node *node, struct inode *parent, struct dentry *dentry)
{
	struct revfs_dir *dir = revfs_dir_of(parent);
	struct inode *inode;
	int err;

	/* A mount with no tag would make a child that has none, and that nobody could list. */
	if (dir->node.tagged && !revfs_origin(parent)->tag)
		return -EPERM;
	/* The LSMs work out a label for an inode. The label stays in the node when that goes. */
	inode = revfs_iget(revfs_super_of(parent->i_sb), node);
	if (IS_ERR(inode))
		return PTR_ERR(inode);
	err = revfs_init_security(inode, parent, dentry);
	iput(inode);
	if (err)
		return err;
	revfs_lock_dir(dir);
	/* A change of tag does not wait for hooks, so it may have come since this one began. */
	err = revfs_is_shown(parent) ? revfs_insert(dir, &node, 1, NULL) : -ENOENT;
	revfs_unlock_dir(dir);
	return err;
}

/* Publish or remove a node from revfs_add_unseen(), as the hook's result @err says. */
int revfs_finish_new(struct revfs_node *node, struct inode *parent, struct dentry *dentry, int err)
{
	if (err < 0) {
		revfs_remove(node);
		return err;
	}
	/* The provider may have moved the node already, so let the next lookup find it. */
	d_drop(dentry);
	return revfs_publish_from(node, revfs_origin(parent));
}

static int revfs_mkdir_in_hook(const struct revfs_tree_ops *ops, struct inode *parent,
			       struct dentry *dentry, const struct revfs_desc *desc)
{
	struct revfs_node *node = revfs_dir_alloc(revfs_dir_of(parent), desc);
	int err;

	if (IS_ERR(node))
		return PTR_ERR(node);
	err = revfs_add_unseen(node, parent, dentry);
	if (!err)
		err = revfs_finish_new(node, parent, dentry,
				       ops->mkdir(revfs_node_of(parent), node, desc->name));
	revfs_put(node);
	return err;
}

static int revfs_hooked_mkdir(compat_mnt_idmap *idmap, struct inode *parent, struct dentry *dentry,
			      umode_t mode)
{
	struct revfs_desc desc = { .mode = S_IFDIR | mode, .flags = REVFS_HIDDEN };
	struct revfs_hook hook;
	int err;

	revfs_describe_new(idmap, parent, dentry, &desc);
	err = revfs_enter_hook(&hook, parent);
	if (err)
		return err;
	err = hook.ops->mkdir ? revfs_mkdir_in_hook(hook.ops, parent, dentry, &desc) : -EPERM;
	revfs_exit(&hook.call);
	return err;
}

/* Whether the tree still has the dentry's node where the VFS found it. */
bool revfs_is_in_place(struct inode *parent, struct dentry *dentry)
{
	struct revfs_dir *dir = revfs_dir_of(parent);
	bool same;

	down_read(&dir->rwsem);
	same = revfs_is_shown(parent) &&
	       revfs_index_find(dir, revfs_origin(parent)->tag, dentry->d_name.name,
				dentry->d_name.len) == revfs_node_of(d_inode(dentry));
	up_read(&dir->rwsem);
	return same;
}

static int revfs_call_rmdir_hook(const struct revfs_tree_ops *ops, struct revfs_node *node)
{
	/* Only a link hook can pin. */
	int err = ops->link ? revfs_close_to_pins(revfs_as_dir(node)) : 0;

	if (err)
		return err;
	err = min(ops->rmdir(node), 0);
	if (err && ops->link)
		revfs_open_to_pins(revfs_as_dir(node));
	else if (!err && READ_ONCE(node->state) != REVFS_STATE_DEAD)
		revfs_remove(node);
	return err;
}

static int revfs_hooked_rmdir(struct inode *parent, struct dentry *dentry)
{
	struct revfs_node *node = revfs_node_of(d_inode(dentry));
	struct revfs_hook hook;
	int err = revfs_enter_hook(&hook, d_inode(dentry));

	if (err)
		return err;
	hook.request.node = node;
	hook.request.origin = revfs_origin(parent);
	if (!hook.ops->rmdir || node->fixed)
		err = -EPERM;
	else if (!revfs_is_in_place(parent, dentry))
		err = -ENOENT;
	else
		err = revfs_call_rmdir_hook(hook.ops, node);
	revfs_exit(&hook.call);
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

	if (!ops->rename || move->exchange)
		return -EPERM;
	/* None of a provider's nodes is ever replaced. */
	if (move->target)
		return -EEXIST;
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

static int revfs_hooked_rename(compat_mnt_idmap *idmap, struct inode *parent, struct dentry *dentry,
			       struct inode *new_parent, struct dentry *new_dentry,
			       unsigned int flags)
{
	struct revfs_rename rename;
	struct revfs_move *move = &rename.move;
	struct revfs_hook hook;
	int err;

	err = revfs_prepare_rename(&rename, parent, dentry, new_parent, new_dentry, flags);
	if (err)
		return err;
	/* A user must not carry a pinned directory into one that is being removed. */
	if (move->to->tree->has_links)
		move->is_closed = revfs_is_closed;
	/* The names of a provider's files are its interface. */
	if (!revfs_is_dir(move->node) || move->node->fixed)
		return -EPERM;
	err = revfs_enter_hook(&hook, d_inode(dentry));
	if (err)
		return err;
	hook.request.node = move->node;
	hook.request.move = move;
	err = revfs_call_rename_hook(hook.ops, move);
	revfs_exit(&hook.call);
	if (!move->done)
		return err ?: revfs_do_move(move);
	/* A hook that has made the move cannot refuse it, unless it has also undone it. */
	return err && !revfs_is_in_place(new_parent, dentry) ? err : 0;
}

COMPAT_MKDIR(revfs_hooked_mkdir)

const struct inode_operations revfs_provider_dir_iops = {
	.lookup		= revfs_iop_lookup,
	.mkdir		= revfs_hooked_mkdir_op,
	.symlink	= revfs_hooked_symlink,
	.unlink		= revfs_hooked_unlink,
	.rmdir		= revfs_hooked_rmdir,
	.rename		= revfs_hooked_rename,
	.getattr	= revfs_iop_getattr,
	.setattr	= revfs_iop_setattr,
	.listxattr	= revfs_iop_listxattr,
};
