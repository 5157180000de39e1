// SPDX-License-Identifier: GPL-2.0
/* A tree's limits on nodes and bytes. */
#include "tree/tree.h"

/* How far a CPU may count by itself. Near a limit the counts are summed, so limits are exact. */
#define REVFS_NODES_BATCH	1024
#define REVFS_BYTES_BATCH	(1 << 20)

/* Add @amount, unless that passes the limit even once @credit has come back. */
static int revfs_charge(struct revfs_quota *quota, s64 amount, s64 credit, s32 batch)
{
	s64 limit = READ_ONCE(quota->limit);

	percpu_counter_add_batch(&quota->used, amount, batch);
	if (!limit || __percpu_counter_compare(&quota->used, limit + credit, batch) <= 0)
		return 0;
	percpu_counter_add_batch(&quota->used, -amount, batch);
	return -ENOSPC;
}

int revfs_charge_node(struct revfs_tree *tree)
{
	return revfs_charge(&tree->nodes, 1, 0, REVFS_NODES_BATCH);
}

void revfs_uncharge_node(struct revfs_tree *tree)
{
	percpu_counter_add_batch(&tree->nodes.used, -1, REVFS_NODES_BATCH);
}

/* @credit is the size of what these bytes replace, so that a full tree can be rewritten. */
int revfs_charge_bytes(struct revfs_tree *tree, size_t bytes, size_t credit)
{
	return revfs_charge(&tree->bytes, bytes, credit, REVFS_BYTES_BATCH);
}

void revfs_uncharge_bytes(struct revfs_tree *tree, size_t bytes)
{
	percpu_counter_add_batch(&tree->bytes.used, -(s64)bytes, REVFS_BYTES_BATCH);
}
