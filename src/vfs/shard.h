/* SPDX-License-Identifier: GPL-2.0 */
/* A list kept in per-CPU pieces, so that CPUs adding to it share no lock. */
#ifndef _REVFS_SHARD_H
#define _REVFS_SHARD_H

#include <linux/list.h>
#include <linux/percpu.h>
#include <linux/spinlock.h>

struct revfs_shard {
	spinlock_t lock;	/* the list and its count; outside i_lock and d_lock */
	unsigned int count;
	struct list_head list;	/* oldest first */
};

struct revfs_shard_entry {
	struct list_head entry;
	struct revfs_shard *shard;
};

struct revfs_shard __percpu *revfs_shards_alloc(void);
void revfs_shard_add(struct revfs_shard __percpu *shards, struct revfs_shard_entry *entry);
void revfs_shard_del(struct revfs_shard_entry *entry);
unsigned int revfs_shard_count(struct revfs_shard *shard);
struct revfs_shard_entry *revfs_shard_rotate(struct revfs_shard *shard);

#endif /* _REVFS_SHARD_H */
