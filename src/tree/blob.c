// SPDX-License-Identifier: GPL-2.0
/* The memory that holds values. */
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "tree/blob.h"
#include "tree/tree.h"

/*
 * The room in a blob that holds @len bytes. It is the same for every length
 * that fits, so a blob need not record it, and it grows geometrically, which
 * makes appending cost amortised constant time.
 */
size_t revfs_blob_capacity(size_t len)
{
	size_t size = sizeof(struct revfs_blob) + len;

	if (size <= 4 * PAGE_SIZE)
		size = roundup_pow_of_two(size);
	else
		size = round_up(size, rounddown_pow_of_two(size) / 4);
	return size - sizeof(struct revfs_blob);
}

/* The caller fills ->data. */
struct revfs_blob *revfs_blob_alloc(size_t len)
{
	struct revfs_blob *blob;

	blob = kvmalloc(struct_size(blob, data, revfs_blob_capacity(len)),
			GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!blob)
		return NULL;
	refcount_set(&blob->ref, 1);
	blob->len = len;
	return blob;
}

/* Not kvfree_rcu(): it batches for seconds, which is gigabytes of large versions. */
static void revfs_blob_free(struct rcu_head *rcu)
{
	kvfree(container_of(rcu, struct revfs_blob, rcu));
}

/* A stored version counts against the tree's limit for as long as a reader keeps it. */
void revfs_blob_put(struct revfs_node *node, struct revfs_blob *blob)
{
	if (!blob || !refcount_dec_and_test(&blob->ref))
		return;
	if (node->kind == REVFS_STORED) {
		revfs_uncharge_bytes(revfs_tree_of(node), blob->len);
		call_rcu(&blob->rcu, revfs_blob_free);
	} else {
		kvfree(blob);
	}
}
