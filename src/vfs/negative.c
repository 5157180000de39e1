// SPDX-License-Identifier: GPL-2.0
/*
 * The limit on cached negative dentries.
 *
 * Each one is on a list of the mount's, so that pruning costs the same however
 * many positive dentries there are, and leaves those alone. A hit writes
 * nothing, so the order is by age and not by use: a name that is asked for all
 * the time is pruned in its turn, and cached again by the next miss.
 */
#include "vfs/vfs.h"

/* ->d_fsdata of a negative dentry that counts against the limit. */
struct revfs_negative {
	struct revfs_shard_entry listed;
	struct dentry *dentry;
};

/* Count a negative dentry that is about to be hashed. Returns false if it must stay unhashed. */
bool revfs_negative_admit(struct dentry *dentry)
{
	struct revfs_super *super = revfs_super_of(dentry->d_sb);
	unsigned long limit = READ_ONCE(super->max_negative);
	struct revfs_negative *negative;

	if (!limit)
		return false;
	if (percpu_counter_compare(&super->nr_negative, limit) >= 0) {
		queue_work(revfs_wq, &super->prune_work);
		return false;
	}
	negative = kmalloc(sizeof(*negative), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!negative)
		return false;
	negative->dentry = dentry;
	dentry->d_fsdata = negative;
	revfs_shard_add(super->negatives, &negative->listed);
	percpu_counter_inc(&super->nr_negative);
	return true;
}

/* The dentry is dying, or becoming positive. */
void revfs_negative_forget(struct dentry *dentry)
{
	struct revfs_negative *negative = dentry->d_fsdata;

	if (!negative)
		return;
	dentry->d_fsdata = NULL;
	revfs_shard_del(&negative->listed);
	percpu_counter_dec(&revfs_super_of(dentry->d_sb)->nr_negative);
	kfree(negative);
}

static void revfs_prune_oldest(struct revfs_shard *shard)
{
	struct revfs_shard_entry *entry;
	struct dentry *dentry = NULL;

	spin_lock(&shard->lock);
	entry = revfs_shard_rotate(shard);
	/* A dentry that is still listed has not been through ->d_release(). */
	if (entry) {
		dentry = container_of(entry, struct revfs_negative, listed)->dentry;
		if (!lockref_get_not_dead(&dentry->d_lockref))
			dentry = NULL;
	}
	spin_unlock(&shard->lock);
	if (!dentry)
		return;

	spin_lock(&dentry->d_lock);
	if (d_count(dentry) == 1 && d_really_is_negative(dentry))
		__d_drop(dentry);
	spin_unlock(&dentry->d_lock);
	dput(dentry);
}

/* Drop the oldest dentries of each list, until the mount is down to half of its limit. */
void revfs_negative_prune(struct work_struct *work)
{
	struct revfs_super *super = container_of(work, struct revfs_super, prune_work);
	u64 total = percpu_counter_sum_positive(&super->nr_negative);
	u64 keep = READ_ONCE(super->max_negative) / 2;
	int cpu;

	if (total <= keep)
		return;
	for_each_possible_cpu(cpu) {
		struct revfs_shard *shard = per_cpu_ptr(super->negatives, cpu);
		unsigned int count = revfs_shard_count(shard);

		for (count -= div64_u64(count * keep, total); count; count--) {
			revfs_prune_oldest(shard);
			cond_resched();
		}
	}
}
