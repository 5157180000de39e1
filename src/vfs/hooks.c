// SPDX-License-Identifier: GPL-2.0
/* mkdir, rmdir and rename in a provider's tree, where its hooks decide. */
#include "values/class.h"
#include "vfs/vfs.h"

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
int revfs_settle_new(struct revfs_node *node, struct inode *parent, struct dentry *dentry, int err)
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
		err = revfs_settle_new(node, parent, dentry,
				       ops->mkdir(revfs_node_of(parent), node, desc->name));
	revfs_put(node);
	return err;
}

int revfs_hooked_mkdir(compat_mnt_idmap *idmap, struct inode *parent, struct dentry *dentry,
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

int revfs_hooked_rmdir(struct inode *parent, struct dentry *dentry)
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

/* @dentry is that of the node to be moved. */
int revfs_hooked_rename(struct revfs_move *move, struct dentry *dentry, struct inode *new_parent)
{
	struct revfs_hook hook;
	int err;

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

/**
 * revfs_file_mount() - the mount that a file is used through
 * @file: a callback's argument
 *
 * Context: A callback of @file.
 * Return: The mount, valid for the length of the callback; or NULL if the tree has
 * neither mount_ops nor REVFS_TREE_NET_TAGS.
 */
struct revfs_mount *revfs_file_mount(const struct revfs_file *file)
{
	return revfs_mount_of(file->filp);
}
EXPORT_SYMBOL_GPL(revfs_file_mount);

static void revfs_note_own_mount(struct revfs_call *call, void *arg)
{
	struct revfs_mount **mount = arg;

	if (call->request)
		*mount = call->request->mount;
	else if (call->file)
		*mount = revfs_file_mount(call->file);
}

/**
 * revfs_hook_mount() - the mount through which user space has caused this hook
 *
 * This looks at every CPU. A callback that has a &struct revfs_file should use
 * revfs_file_mount().
 *
 * Context: A hook of &struct revfs_tree_ops, of a typed value or of a class, whatever the
 * class's lock. Not under a further lock that the hook takes with interrupts disabled.
 * Return: As revfs_file_mount(); also NULL anywhere else.
 */
struct revfs_mount *revfs_hook_mount(void)
{
	const struct revfs_file *file = revfs_file_under_spinlock();
	struct revfs_mount *mount = NULL;

	/* The search takes locks that must not nest in a class's spinlock; see node.h. */
	if (file)
		return revfs_file_mount(file);
	revfs_visit_own_calls(revfs_note_own_mount, &mount);
	return mount;
}
EXPORT_SYMBOL_GPL(revfs_hook_mount);
