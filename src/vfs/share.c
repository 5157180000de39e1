// SPDX-License-Identifier: GPL-2.0
/*
 * Choosing the superblock for a mount.
 *
 * Mounts that would show the same thing in the same way share one, as kernfs's do. File
 * locks then hold across them, they have one cache, and a change to the tree is told to
 * all of them at once.
 */
#include <linux/fs_context.h>
#include <linux/module.h>
#include <linux/security.h>
#include <linux/user_namespace.h>

#include "vfs/vfs.h"

static unsigned int max_user_mounts = 32;
module_param(max_user_mounts, uint, 0644);
MODULE_PARM_DESC(max_user_mounts, "How many unequal mounts of a provider's tree a user may have");

/* The flags that are the superblock's, and that a mounter chooses. */
#define REVFS_CHOSEN_FLAGS (SB_RDONLY | SB_SYNCHRONOUS | SB_DIRSYNC | SB_MANDLOCK | SB_LAZYTIME)

/* Under sb_lock, so @sb may be half made or dying. Its revfs_super is there all that time. */
static int revfs_is_equal_super(struct super_block *sb, struct fs_context *fc)
{
	struct revfs_super *old = revfs_super_of(sb), *new = fc->s_fs_info;

	return old->tree == new->tree && old->type == new->type && sb->s_user_ns == fc->user_ns &&
	       !((READ_ONCE(sb->s_flags) ^ fc->sb_flags) & REVFS_CHOSEN_FLAGS) &&
	       READ_ONCE(old->max_negative) == new->max_negative &&
	       old->emulate_sysfs == new->emulate_sysfs &&
	       revfs_mounts_are_equal(old->mount, new->mount) &&
	       !security_sb_mnt_opts_compat(sb, fc->security);
}

/* The namespace that @ns is or lies in, and whose parent is the initial one. */
static const struct user_namespace *revfs_outermost(const struct user_namespace *ns)
{
	while (ns->level > 1)
		ns = ns->parent;
	return ns;
}

/* A user answers for all the namespaces that it makes. Each of root's containers is a user. */
static bool revfs_same_user(const struct user_namespace *a, const struct user_namespace *b)
{
	a = revfs_outermost(a);
	b = revfs_outermost(b);
	return a == b || (uid_eq(a->owner, b->owner) && !uid_eq(a->owner, GLOBAL_ROOT_UID));
}

/*
 * Each superblock makes every change to its tree dearer, and a user can make mounts differ
 * without end, by an option or by a new namespace. @super is among the observers already,
 * so mounts that race cannot all pass.
 */
static int revfs_check_user_mounts(struct revfs_super *super, struct fs_context *fc)
{
	struct revfs_super *other;
	unsigned int count = 0;

	if (fc->user_ns == &init_user_ns || super->tree->editable)
		return 0;
	down_read(&super->tree->rwsem);
	list_for_each_entry(other, &super->tree->observers, observer.entry)
		count += revfs_same_user(fc->user_ns, other->sb->s_user_ns);
	up_read(&super->tree->rwsem);
	if (count <= READ_ONCE(max_user_mounts))
		return 0;
	errorfc(fc, "this user has %u different mounts of the tree already; see max_user_mounts",
		count - 1);
	return -ENOSPC;
}

/* Set fc->root. The tree has been chosen, and its provider has accepted the mount. */
int revfs_get_super(struct fs_context *fc)
{
	struct revfs_super *super = revfs_super_alloc(fc);
	struct super_block *sb;
	int err;

	if (IS_ERR(super))
		return PTR_ERR(super);
	fc->s_fs_info = super;
	/* A private or a control mount has just made its tree, so it has no equal. */
	sb = sget_fc(fc, revfs_may_edit(super) ? NULL : revfs_is_equal_super, set_anon_super_fc);
	/* A new superblock has taken it. */
	if (fc->s_fs_info)
		revfs_super_free(super);
	fc->s_fs_info = NULL;
	if (IS_ERR(sb))
		return PTR_ERR(sb);
	if (!sb->s_root) {
		err = revfs_fill_super(sb);
		if (!err)
			err = revfs_check_user_mounts(super, fc);
		if (err) {
			deactivate_locked_super(sb);
			return err;
		}
		sb->s_flags |= SB_ACTIVE;
	}
	fc->root = dget(sb->s_root);
	return 0;
}
