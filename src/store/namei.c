// SPDX-License-Identifier: GPL-2.0
/* User space creating, removing and renaming the nodes of an editable tree. */
#include "store/stored.h"

static void revfs_instantiate(struct dentry *dentry, struct revfs_dir *dir, struct inode *inode)
{
	lockdep_assert_held_write(&d_inode(dentry->d_parent)->i_rwsem);

	revfs_negative_forget(dentry);
	revfs_stamp(dentry, dir, revfs_node_of(inode));
	/* The miss may have gone uncached. Under i_rwsem, no other dentry can have the name. */
	if (revfs_is_unhashed(dentry))
		d_add(dentry, inode);
	else
		d_instantiate(dentry, inode);
	revfs_exempt(dentry, dir);
}

static int revfs_make(compat_mnt_idmap *idmap, struct inode *parent, struct dentry *dentry,
		      struct revfs_desc *desc,
		      struct revfs_node *(*alloc)(struct revfs_dir *dir,
						  const struct revfs_desc *desc))
{
	struct revfs_dir *dir = revfs_dir_of(parent);
	struct revfs_node *node;
	struct inode *inode;
	int err;

	revfs_describe_new(idmap, parent, dentry, desc);
	node = alloc(dir, desc);
	if (IS_ERR(node))
		return PTR_ERR(node);
	inode = revfs_iget(revfs_super_of(parent->i_sb), node);
	revfs_put(node);
	if (IS_ERR(inode))
		return PTR_ERR(inode);

	err = revfs_init_security(inode, parent, dentry);
	if (!err) {
		revfs_lock_dir(dir);
		err = revfs_insert(dir, &node, 1, revfs_origin(parent));
		if (!err)
			revfs_instantiate(dentry, dir, inode);
		revfs_unlock_dir(dir);
	}
	if (err)
		iput(inode);
	return err;
}

int revfs_iop_create(compat_mnt_idmap *idmap, struct inode *dir, struct dentry *dentry,
		     umode_t mode)
{
	return revfs_make(idmap, dir, dentry, &(struct revfs_desc){ .mode = mode },
			  revfs_type_of(dir)->alloc_file);
}

int revfs_iop_mkdir(compat_mnt_idmap *idmap, struct inode *dir, struct dentry *dentry,
		    umode_t mode)
{
	return revfs_make(idmap, dir, dentry, &(struct revfs_desc){ .mode = S_IFDIR | mode },
			  revfs_dir_alloc);
}

int revfs_iop_symlink(compat_mnt_idmap *idmap, struct inode *dir, struct dentry *dentry,
		      const char *body)
{
	return revfs_make(idmap, dir, dentry, &(struct revfs_desc){ .symlink = body },
			  revfs_symlink_alloc);
}

/*
 * unlink and rmdir. Only one superblock changes an editable tree's names,
 * so nothing can have changed this name since the VFS looked it up.
 */
int revfs_iop_unlink(struct inode *parent, struct dentry *dentry)
{
	struct revfs_node *node = revfs_node_of(d_inode(dentry));
	struct revfs_dir *dir = revfs_dir_of(parent);
	int err;

	revfs_defer_throttle();
	revfs_lock_dir(dir);
	err = revfs_erase(node, NULL, revfs_origin(parent));
	up_write(&dir->rwsem);
	if (!err && dir->tree->announces)
		revfs_announce_erased(node, revfs_origin(parent));
	up_read(&dir->tree->rwsem);
	if (err)
		return err;
	revfs_cut_chain(node);
	/* A hashed dentry would turn negative without being counted against the limit. */
	d_drop(dentry);
	return 0;
}

int revfs_iop_rename(compat_mnt_idmap *idmap, struct inode *old_dir, struct dentry *old_dentry,
		     struct inode *new_dir, struct dentry *new_dentry, unsigned int flags)
{
	struct revfs_rename rename;
	int err;

	err = revfs_prepare_rename(&rename, old_dir, old_dentry, new_dir, new_dentry, flags);
	if (err)
		return err;
	if (!rename.move.exchange)
		return revfs_do_move(&rename.move);
	/*
	 * Older kernels do not export d_exchange(), so each dentry moves onto a
	 * stand-in for the other. No walker trusts either until both are stamped.
	 */
	rename.source_to = d_alloc(rename.target->d_parent, &rename.target->d_name);
	rename.target_to = d_alloc(rename.source->d_parent, &rename.source->d_name);
	err = rename.source_to && rename.target_to ? revfs_do_move(&rename.move) : -ENOMEM;
	dput(rename.source_to);
	dput(rename.target_to);
	return err;
}
