// SPDX-License-Identifier: GPL-2.0
/*
 * Exempt dentries, which the VFS uses without calling revfs.
 *
 * A positive dentry that is right stays right until its node leaves its place. So
 * it loses the flags that make the VFS call ->d_revalidate() and ->d_delete(), and
 * revfs_node_leaves() gives them back. Both steps are taken under the lock of the node's
 * directory, so a dentry never becomes exempt after the change that it should have noticed.
 *
 * A negative dentry is never exempt. If it were, creating a name would have to look for
 * that name in every superblock's cache, instead of only raising the directory's revision.
 */
#include <linux/compat.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/unistd.h>

#include <asm/syscall.h>

#include "vfs/vfs.h"

#define REVFS_CHECK_FLAGS	(DCACHE_OP_REVALIDATE | DCACHE_OP_DELETE)

static void revfs_set_check_flags(struct dentry *dentry, unsigned int flags)
{
	lockdep_assert_held(&dentry->d_lock);

	/* Walkers read these with no lock. One that races with a change may get either answer. */
	data_race(dentry->d_flags = (dentry->d_flags & ~REVFS_CHECK_FLAGS) | flags);
}

/* @dentry is positive, and the caller has stamped it during this hold of @dir's lock. */
void revfs_exempt(struct dentry *dentry, const struct revfs_dir *dir)
{
	struct inode *inode = d_inode(dentry);

	lockdep_assert_held(&dir->rwsem);

	/*
	 * A file that moves keeps a dentry for each name that was looked up. Exempt only a
	 * sole dentry, or each further move would have to pass over all the old ones. That
	 * is only to save time, so the test needs no lock.
	 */
	if (!data_race(hlist_is_singular_node(&dentry->compat_d_alias, &inode->i_dentry)))
		return;
	WRITE_ONCE(REVFS_I(inode)->has_exempt, true);
	spin_lock(&dentry->d_lock);
	if (READ_ONCE(revfs_super_of(dentry->d_sb)->exempts))
		revfs_set_check_flags(dentry, 0);
	spin_unlock(&dentry->d_lock);
}

/* Have the VFS check each of the inode's dentries again. The inode may be under eviction. */
static void revfs_end_exemptions(struct inode *inode)
{
	struct dentry *dentry;

	spin_lock(&inode->i_lock);
	hlist_for_each_entry(dentry, &inode->i_dentry, compat_d_alias) {
		spin_lock(&dentry->d_lock);
		revfs_set_check_flags(dentry, REVFS_CHECK_FLAGS);
		spin_unlock(&dentry->d_lock);
	}
	spin_unlock(&inode->i_lock);
}

/* The mirror's node is leaving its place. The caller holds the directory's lock exclusively. */
void revfs_on_leave(struct revfs_mirror *mirror)
{
	struct revfs_inode *ri = container_of(mirror, struct revfs_inode, mirror);

	if (ri->has_exempt)
		revfs_end_exemptions(&ri->inode);
	ri->has_exempt = false;
}

/* A dentry that this misses has come later, so revfs_exempt() finds ->exempts clear for it. */
static void revfs_end_all_exemptions(struct revfs_super *super)
{
	WRITE_ONCE(super->exempts, false);
	revfs_visit_inodes(super, revfs_end_exemptions);
}

/* A compat task's system calls have other numbers, so take any of them for a mount. */
static bool revfs_task_is_mounting(void)
{
	long nr = syscall_get_nr(current, current_pt_regs());

	return nr == __NR_mount || nr == __NR_fsconfig || in_compat_syscall();
}

/*
 * overlayfs copies DCACHE_OP_REVALIDATE from a dentry when it looks the name up, and never
 * looks at the flag again. An exempt dentry would thus leave it with a stale name for good,
 * so a superblock that has been a layer has no exempt dentries from then on.
 *
 * The VFS does not tell a filesystem that another is being stacked on it. All that revfs sees
 * is that overlayfs asks each layer for its statfs, before its first lookup. Call this there.
 */
void revfs_notice_stacking(struct revfs_super *super)
{
	if (!revfs_task_is_mounting())
		return;
	/* A second overlay must wait until the first has been through all the inodes. */
	mutex_lock(&super->exempts_lock);
	if (super->exempts)
		revfs_end_all_exemptions(super);
	mutex_unlock(&super->exempts_lock);
}
