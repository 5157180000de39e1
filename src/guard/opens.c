// SPDX-License-Identifier: GPL-2.0
/*
 * The open files that are owed a release: at their last close or by a drain,
 * whichever comes first.
 *
 * Stale ones stay with their node, and the tree lists the nodes. User space
 * chooses how many opens there are, so no drain may have to step over another's.
 */
#include <linux/wait_bit.h>

#include "guard/call.h"

static void revfs_list_if_stale(struct revfs_tree *tree, struct revfs_rich_file *rich)
{
	lockdep_assert_held(&tree->opens_lock);

	if (list_empty(&rich->stale_opens))
		list_del_init(&rich->stale_entry);
	else if (list_empty(&rich->stale_entry))
		list_add_tail(&rich->stale_entry, &tree->stale_files);
}

/* Call this inside the call that opened @file, so that no drain can miss it. */
void revfs_track_open(struct revfs_file *file)
{
	struct revfs_rich_file *rich = revfs_as_rich(file->node);
	struct revfs_tree *tree = revfs_tree_of(file->node);

	file->tracked = true;
	spin_lock(&tree->opens_lock);
	list_add_tail(&file->entry,
		      revfs_gen_is_over(file->node, file->gen) ? &rich->stale_opens : &rich->opens);
	revfs_list_if_stale(tree, rich);
	spin_unlock(&tree->opens_lock);
}

/* The generation of @rich has just ended. */
void revfs_outdate_opens(struct revfs_rich_file *rich)
{
	struct revfs_tree *tree = revfs_tree_of(&rich->node);

	spin_lock(&tree->opens_lock);
	list_splice_tail_init(&rich->opens, &rich->stale_opens);
	revfs_list_if_stale(tree, rich);
	spin_unlock(&tree->opens_lock);
}

/* Whoever takes a file off its list releases it, in a call that drains can see. */
void revfs_claim_release(struct revfs_call *call, struct revfs_file *file)
{
	list_del_init(&file->entry);
	revfs_list_if_stale(revfs_tree_of(file->node), revfs_as_rich(file->node));
	revfs_call_add(call, file->node, file->gen);
}

void revfs_run_release(struct revfs_call *call, struct revfs_file *file)
{
	const struct revfs_file_ops *ops = file->node->ops;

	revfs_lockdep_enter(call);
	if (ops->release)
		ops->release(file);
	revfs_exit(call);

	/* A close that is waiting may free the file from here on. */
	smp_store_release(&file->tracked, false);
	/* wake_up_var() wants the store ordered before its look at the queue. */
	smp_mb();
	wake_up_var(&file->tracked);
}

/* The last close: release @file, or wait for the remover who is doing so. */
void revfs_release_open(struct revfs_file *file)
{
	struct revfs_tree *tree = revfs_tree_of(file->node);
	struct revfs_call call;
	bool ours;

	spin_lock(&tree->opens_lock);
	ours = !list_empty(&file->entry);
	if (ours)
		revfs_claim_release(&call, file);
	spin_unlock(&tree->opens_lock);

	if (ours)
		revfs_run_release(&call, file);
	else	/* Pairs with revfs_run_release(). */
		wait_var_event(&file->tracked, !smp_load_acquire(&file->tracked));
}
