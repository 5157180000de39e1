// SPDX-License-Identifier: GPL-2.0
/* ln -s and rm in a provider's tree: users linking one of its objects to another. */
#include <linux/namei.h>

#include "values/values.h"
#include "vfs/vfs.h"

/* The directory is pinned meanwhile, so an rmdir hook that counts links is never one short. */
static int revfs_call_link_hook(const struct revfs_tree_ops *ops, struct revfs_dir *dir,
				struct revfs_node *node, struct revfs_node *target)
{
	int err;

	down_read(&dir->tree->rwsem);
	err = revfs_pin(dir);
	up_read(&dir->tree->rwsem);
	if (err)
		return err;
	err = ops->link(&dir->node, node, target);
	down_read(&dir->tree->rwsem);
	revfs_unpin(dir);
	up_read(&dir->tree->rwsem);
	return err;
}

static int revfs_link_in_hook(const struct revfs_tree_ops *ops, struct inode *parent,
			      struct dentry *dentry, const struct revfs_desc *desc)
{
	struct revfs_dir *dir = revfs_dir_of(parent);
	struct revfs_node *node = revfs_user_link_alloc(dir, desc);
	int err;

	if (IS_ERR(node))
		return PTR_ERR(node);
	err = revfs_add_unseen(node, parent, dentry);
	if (!err)
		err = revfs_settle_new(node, parent, dentry,
				       revfs_call_link_hook(ops, dir, node, desc->link_to));
	revfs_put(node);
	return err;
}

static int revfs_link_to(compat_mnt_idmap *idmap, struct inode *parent, struct dentry *dentry,
			 struct inode *target)
{
	struct revfs_desc desc = { .mode = 0777, .flags = REVFS_HIDDEN };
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
		err = revfs_link_in_hook(hook.ops, parent, dentry, &desc);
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
int revfs_hooked_symlink(compat_mnt_idmap *idmap, struct inode *parent, struct dentry *dentry,
			 const char *body)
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
	err = inode_permission(idmap, parent, MAY_WRITE | MAY_EXEC) ?:
	      revfs_link_to(idmap, parent, dentry, d_inode(target.dentry));
	path_put(&target);
	return err;
}

static int revfs_unlink_in_hook(const struct revfs_tree_ops *ops, struct revfs_node *node)
{
	struct revfs_node *target = revfs_user_link_claim(node);
	int err;

	if (IS_ERR(target))
		return PTR_ERR(target);
	err = min(ops->unlink(node, target), 0);
	if (err)
		revfs_user_link_unclaim(node);
	else
		revfs_remove(node);
	return err;
}

int revfs_hooked_unlink(struct inode *parent, struct dentry *dentry)
{
	struct revfs_node *node = revfs_node_of(d_inode(dentry));
	struct revfs_hook hook;
	int err;

	if (!revfs_is_user_link(node))
		return -EPERM;
	err = revfs_enter_hook(&hook, d_inode(dentry));
	if (err)
		return err;
	hook.request.node = node;
	hook.request.origin = revfs_origin(parent);
	if (!hook.ops->unlink)
		err = -EPERM;
	else
		err = revfs_is_in_place(parent, dentry) ? revfs_unlink_in_hook(hook.ops, node) :
							  -ENOENT;
	revfs_exit(&hook.call);
	/* A hashed dentry would turn negative without being counted against the limit. */
	if (!err)
		d_drop(dentry);
	return err;
}
