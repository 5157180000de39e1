/* SPDX-License-Identifier: GPL-2.0 */
/* All that a warm path walk runs of revfs, for each dentry that is not exempt. See dentry.c. */
#ifndef _REVFS_REVALIDATE_H
#define _REVFS_REVALIDATE_H

#include <linux/namei.h>

#include "vfs/vfs.h"

int revfs_revalidate_ref(struct dentry *dentry);

/*
 * An inode holds its node until eviction and the node outlives that by a grace
 * period, so any inode that we find here has one.
 */
static __always_inline bool revfs_stamp_is_current(const struct dentry *dentry)
{
	const struct inode *inode = d_inode_rcu(dentry);
	unsigned long stamp = READ_ONCE(dentry->d_time);

	RCU_LOCKDEP_WARN(!rcu_read_lock_held(), "revfs: a stamp was checked outside RCU");

	if (inode)
		return stamp == READ_ONCE(revfs_node_of(inode)->rev);
	inode = d_inode_rcu(READ_ONCE(dentry->d_parent));
	return inode && stamp == READ_ONCE(revfs_dir_of(inode)->rev);
}

static __always_inline int revfs_d_revalidate(struct dentry *dentry, unsigned int flags)
{
	if (unlikely(!(flags & LOOKUP_RCU)))
		return revfs_revalidate_ref(dentry);
	/* Never 0: that is final, and would detach the mounts under a dentry that is right. */
	return likely(revfs_stamp_is_current(dentry)) ? 1 : -ECHILD;
}

#endif /* _REVFS_REVALIDATE_H */
