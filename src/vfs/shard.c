// SPDX-License-Identifier: GPL-2.0
/* A list kept in per-CPU pieces, so that CPUs adding to it share no lock. */
#include "vfs/vfs.h"

struct revfs_shard __percpu *revfs_shards_alloc(void)
{
	struct revfs_shard __percpu *shards;
	int cpu;

	shards = alloc_percpu_gfp(struct revfs_shard, GFP_KERNEL_ACCOUNT);
	if (!shards)
		return NULL;
	for_each_possible_cpu(cpu) {
		spin_lock_init(&per_cpu_ptr(shards, cpu)->lock);
		INIT_LIST_HEAD(&per_cpu_ptr(shards, cpu)->list);
	}
	return shards;
}

void revfs_shard_add(struct revfs_shard __percpu *shards, struct revfs_shard_entry *entry)
{
	struct revfs_shard *shard = raw_cpu_ptr(shards);

	entry->shard = shard;
	spin_lock(&shard->lock);
	list_add_tail(&entry->entry, &shard->list);
	shard->count++;
	spin_unlock(&shard->lock);
}

void revfs_shard_del(struct revfs_shard_entry *entry)
{
	struct revfs_shard *shard = entry->shard;

	spin_lock(&shard->lock);
	list_del(&entry->entry);
	shard->count--;
	spin_unlock(&shard->lock);
}

unsigned int revfs_shard_count(struct revfs_shard *shard)
{
	unsigned int count;

	spin_lock(&shard->lock);
	count = shard->count;
	spin_unlock(&shard->lock);
	return count;
}

/* Move the oldest entry to the end and return it. A walk made this way can drop the lock. */
struct revfs_shard_entry *revfs_shard_rotate(struct revfs_shard *shard)
{
	lockdep_assert_held(&shard->lock);

	if (list_empty(&shard->list))
		return NULL;
	list_rotate_left(&shard->list);
	return list_last_entry(&shard->list, struct revfs_shard_entry, entry);
}
