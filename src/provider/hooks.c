// SPDX-License-Identifier: GPL-2.0
/* mkdir, symlink, rmdir, unlink and rename in a provider's tree, where its hooks decide. */
#include <linux/namei.h>

#include "provider/provider.h"

/* A call of one of the tree's hooks, on behalf of a system call. */
struct revfs_hook {
	struct revfs_call call;
	struct revfs_hook_request request;
	const struct revfs_tree_ops *ops;	/* good until revfs_exit() of @call */
};

/* Begin a call on the inode's node. On success the caller owes a revfs_exit() of hook->call. */
static int revfs_enter_hook(struct revfs_hook *hook, struct inode *inode)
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
static int revfs_add_unseen(struct revfs_node *node, struct inode *parent, struct dentry *dentry)
{
	struct revfs_dir *dir = revfs_dir_of(parent);
	struct inode *inode;
	int err;

	/* A mount with no tag would make a child that has none, and that nobody could list. */
	if (dir->node.tagged && !revfs_origin(parent)->tag)
		return -EPERM;
	/* The LSMs can only label an inode. The node keeps the label after the inode has gone. */
	inode = revfs_iget(revfs_super_of(parent->i_sb), node);
	if (IS_ERR(inode))
		return PTR_ERR(inode);
	err = revfs_init_security(inode, parent, dentry);
	iput(inode);
	if (err)
		return err;
	revfs_lock_dir(dir);
	/* A change of tag does not wait for hooks, so the tag may have changed during this call. */
	err = revfs_is_shown(parent) ? revfs_insert(dir, &node, 1, NULL) : -ENOENT;
	revfs_unlock_dir(dir);
	return err;
}

/* Make a hidden directory or link, and publish it if the hook accepts it. */
static int revfs_create_in_hook(const struct revfs_tree_ops *ops, struct inode *parent,
				struct dentry *dentry, const struct revfs_desc *desc)
{
	struct revfs_dir *dir = revfs_dir_of(parent);
	struct revfs_node *node;
	int err;

	node = desc->link_to ? revfs_link_alloc(dir, desc) : revfs_dir_alloc(dir, desc);
	if (IS_ERR(node))
		return PTR_ERR(node);
	err = revfs_add_unseen(node, parent, dentry);
	if (err)
		goto out;
	if (desc->link_to)
		err = revfs_call_link_hook(ops, dir, node);
	else
		err = ops->mkdir(&dir->node, node, desc->name);
	if (err < 0) {
		revfs_remove(node);
		goto out;
	}
	/* The provider may have moved the node already, so let the next lookup find it. */
	d_drop(dentry);
	err = revfs_publish_from(node, revfs_origin(parent));
out:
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
	err = hook.ops->mkdir ? revfs_create_in_hook(hook.ops, parent, dentry, &desc) : -EPERM;
	revfs_exit(&hook.call);
	return err;
}

static int revfs_link_to(compat_mnt_idmap *idmap, struct inode *parent, struct dentry *dentry,
			 struct inode *target)
{
	struct revfs_desc desc = { .flags = REVFS_HIDDEN };
	struct revfs_hook hook, target_hook;
	int err;

	if (target->i_sb != parent->i_sb)
		return -EXDEV;
	desc.link_to = revfs_node_of(target);
	/* Only a link in /proc can lead to a symlink. */
	if (S_ISLNK(revfs_kind_of(desc.link_to)->type))
		return -EINVAL;
	revfs_describe_new(idmap, parent, dentry, &desc);
	err = revfs_enter_hook(&hook, parent);
	if (err)
		return err;
	/* The hook is given the target too, so removing the target must wait for it. */
	err = revfs_enter_hook(&target_hook, target);
	if (!err) {
		err = revfs_create_in_hook(hook.ops, parent, dentry, &desc);
		revfs_exit(&target_hook.call);
	}
	revfs_exit(&hook.call);
	return err;
}

/*
 * The body is a path from the caller's working directory, as in configfs. Only a real
 * walk knows the caller's mounts and rights, and a walk may need this very directory's
 * lock. So the lock is dropped for the walk, and what the VFS checked is checked again.
 * The name needs no check: the tree refuses one that has been taken meanwhile.
 */
static int revfs_hooked_symlink(compat_mnt_idmap *idmap, struct inode *parent,
				struct dentry *dentry, const char *body)
{
	struct path target;
	int err;

	if (!revfs_super_of(parent->i_sb)->tree->has_links)
		return -EPERM;
	inode_unlock(parent);
	err = kern_path(body, LOOKUP_FOLLOW, &target);
	inode_lock_nested(parent, I_MUTEX_PARENT);
	if (err)
		return err;
	err = inode_permission(idmap, parent, MAY_WRITE | MAY_EXEC);
	if (!err)
		err = revfs_link_to(idmap, parent, dentry, d_inode(target.dentry));
	path_put(&target);
	return err;
}

/* Whether the tree still has the dentry's node where the VFS found it. */
static bool revfs_is_in_place(struct inode *parent, struct dentry *dentry)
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

/* rmdir and unlink. The only files that user space may unlink are the links that it has made. */
static int revfs_hooked_remove(struct inode *parent, struct dentry *dentry)
{
	struct revfs_node *node = revfs_node_of(d_inode(dentry));
	bool is_dir = revfs_is_dir(node);
	struct revfs_hook hook;
	int err;

	if (!is_dir && revfs_kind_of(node) != &revfs_user_link_kind)
		return -EPERM;
	err = revfs_enter_hook(&hook, d_inode(dentry));
	if (err)
		return err;
	hook.request.node = node;
	hook.request.origin = revfs_origin(parent);
	if (node->fixed || (is_dir ? !hook.ops->rmdir : !hook.ops->unlink))
		err = -EPERM;
	else if (!revfs_is_in_place(parent, dentry))
		err = -ENOENT;
	else if (is_dir)
		err = revfs_call_rmdir_hook(hook.ops, revfs_as_dir(node));
	else
		err = revfs_call_unlink_hook(hook.ops, node);
	revfs_exit(&hook.call);
	if (err)
		return err;
	/* The VFS would detach what is mounted on the directory, but not on its children. */
	if (is_dir)
		revfs_drop_dentry(dentry);
	else	/* A hashed dentry would turn negative without being counted against the limit. */
		d_drop(dentry);
	return 0;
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
	/* Only directories can be renamed: the names of a provider's files are its interface. */
	if (!revfs_is_dir(move->node) || move->node->fixed)
		return -EPERM;
	err = revfs_enter_hook(&hook, d_inode(dentry));
	if (err)
		return err;
	hook.request.node = move->node;
	hook.request.move = move;
	err = revfs_call_rename_hook(hook.ops, move);
	revfs_exit(&hook.call);
	/* A hook that has made the move cannot refuse it, unless it has also undone it. */
	if (move->done)
		return err && !revfs_is_in_place(new_parent, dentry) ? err : 0;
	if (err)
		return err;
	return revfs_do_move(move);
}

COMPAT_MKDIR(revfs_hooked_mkdir)

const struct inode_operations revfs_provider_dir_iops = {
	.lookup		= revfs_iop_lookup,
	.mkdir		= revfs_hooked_mkdir_op,
	.symlink	= revfs_hooked_symlink,
	.unlink		= revfs_hooked_remove,
	.rmdir		= revfs_hooked_remove,
	.rename		= revfs_hooked_rename,
	.getattr	= revfs_iop_getattr,
	.setattr	= revfs_iop_setattr,
	.listxattr	= revfs_iop_listxattr,
};
