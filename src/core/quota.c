// SPDX-License-Identifier: GPL-2.0
/* A tree's limits on nodes and bytes. */
#include "core/tree.h"

/* How far a CPU may count by itself. Near a limit the counts are summed, so limits are exact. */
#define REVFS_NODES_BATCH	1024
#define REVFS_BYTES_BATCH	(1 << 20)

/*
 * Add @amount, unless that passes the limit. The first test keeps a request that
 * cannot fit from being counted even for a moment, when it would fail others
 * that do fit. The second decides a race for the last room.
 */
static int revfs_charge(struct revfs_quota *quota, s64 amount, s32 batch)
{
	s64 limit = READ_ONCE(quota->limit);

	if (limit && __percpu_counter_compare(&quota->used, limit - amount, batch) > 0)
		return -ENOSPC;
	percpu_counter_add_batch(&quota->used, amount, batch);
	if (!limit || __percpu_counter_compare(&quota->used, limit, batch) <= 0)
		return 0;
	percpu_counter_add_batch(&quota->used, -amount, batch);
	return -ENOSPC;
}

int revfs_charge_node(struct revfs_tree *tree)
{
	return revfs_charge(&tree->nodes, 1, REVFS_NODES_BATCH);
}

void revfs_uncharge_node(struct revfs_tree *tree)
{
	percpu_counter_add_batch(&tree->nodes.used, -1, REVFS_NODES_BATCH);
}

/* To replace something, charge only what it grows by, so that a full tree can be rewritten. */
int revfs_charge_bytes(struct revfs_tree *tree, size_t bytes)
{
	return bytes ? revfs_charge(&tree->bytes, bytes, REVFS_BYTES_BATCH) : 0;
}

void revfs_uncharge_bytes(struct revfs_tree *tree, size_t bytes)
{
	percpu_counter_add_batch(&tree->bytes.used, -(s64)bytes, REVFS_BYTES_BATCH);
}
