// SPDX-License-Identifier: GPL-2.0
/* What creating and renaming have in common, on every type of mount. */
#include "vfs/vfs.h"

/* Give a new node its name, tag and owner, as POSIX has it. The VFS has applied the umask. */
void revfs_describe_new(compat_mnt_idmap *idmap, struct inode *dir, struct dentry *dentry,
			struct revfs_desc *desc)
{
	lockdep_assert_held_write(&dir->i_rwsem);

	revfs_defer_throttle();
	desc->name = dentry->d_name.name;
	desc->flags |= REVFS_BY_USER;
	desc->tag = revfs_origin(dir)->tag;
	desc->uid = mapped_fsuid(idmap, i_user_ns(dir));
	desc->gid = mapped_fsgid(idmap, i_user_ns(dir));
	if (READ_ONCE(dir->i_mode) & S_ISGID) {
		desc->gid = READ_ONCE(dir->i_gid);
		if (S_ISDIR(desc->mode))
			desc->mode |= S_ISGID;
	}
}

/*
 * Under both directories' locks (FS_RENAME_DOES_D_MOVE). A walker who saw the
 * revision rise waits for one of them, and then finds the dentry right, so the
 * mounts under it stay.
 */
static void revfs_move_dentries(struct revfs_move *move)
{
	struct revfs_rename *rename = container_of(move, struct revfs_rename, move);

	d_move(rename->source, rename->source_to);
	if (move->exchange) {
		d_move(rename->target, rename->target_to);
		revfs_stamp(rename->target, move->from, move->target);
		revfs_exempt(rename->target, move->from);
	}
	revfs_stamp(rename->source, move->to, move->node);
	revfs_exempt(rename->source, move->to);
}

/* Fill @rename from the arguments of ->rename(). revfs_do_move() will move the dentries too. */
int revfs_prepare_rename(struct revfs_rename *rename, struct inode *old_dir,
			 struct dentry *old_dentry, struct inode *new_dir,
			 struct dentry *new_dentry, unsigned int flags)
{
	struct inode *target = d_inode(new_dentry);

	*rename = (struct revfs_rename){
		.move = {
			.node = revfs_node_of(d_inode(old_dentry)),
			.from = revfs_dir_of(old_dir),
			.old_name = old_dentry->d_name.name,
			.to = revfs_dir_of(new_dir),
			.name = new_dentry->d_name.name,
			.target = target ? revfs_node_of(target) : NULL,
			.exchange = flags & RENAME_EXCHANGE,
			.origin = revfs_origin(old_dir),
			.moved = revfs_move_dentries,
		},
		.source = old_dentry,
		.target = new_dentry,
		.source_to = new_dentry,
	};
	return flags & ~(RENAME_NOREPLACE | RENAME_EXCHANGE) ? -EINVAL : 0;
}
