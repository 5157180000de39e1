// SPDX-License-Identifier: GPL-2.0
/*
 * The open files that are owed a release: at their last close or by a drain,
 * whichever comes first.
 *
 * Stale opens are listed in their node, and drains find the node through the
 * backlog. One list of all opens would be simpler, but user space chooses how many
 * there are, and each drain would have to step over every other drain's.
 */
#include <linux/wait_bit.h>

#include "core/call.h"

/* Have the next drain add the node to the backlog, if it has stale opens. */
static void revfs_list_if_stale(struct revfs_tree *tree, struct revfs_tracked_node *tracked)
{
	lockdep_assert_held(&tree->opens_lock);

	if (!list_empty(&tracked->stale_opens) && list_empty(&tracked->stale_entry))
		list_add_tail(&tracked->stale_entry, &tree->stale_files);
}

/* Set up a node that is not in its directory yet. */
void revfs_track_node(struct revfs_tracked_node *tracked, bool mappable)
{
	struct revfs_tree *tree = revfs_tree_of(&tracked->node);

	tracked->node.tracked = true;
	tracked->mappable = mappable;
	INIT_LIST_HEAD(&tracked->opens);
	INIT_LIST_HEAD(&tracked->stale_opens);
	INIT_LIST_HEAD(&tracked->stale_entry);
	if (!READ_ONCE(tree->tracks_opens))
		WRITE_ONCE(tree->tracks_opens, true);
}

/* Call this inside the call that opened @file, so that no drain can miss it. */
void revfs_track_open(struct revfs_file *file)
{
	struct revfs_tracked_node *tracked = revfs_as_tracked(file->node);
	struct revfs_tree *tree = revfs_tree_of(file->node);

	file->tracked = true;
	spin_lock(&tree->opens_lock);
	list_add_tail(&file->entry, revfs_is_gone(file) ? &tracked->stale_opens : &tracked->opens);
	revfs_list_if_stale(tree, tracked);
	spin_unlock(&tree->opens_lock);
}

/* The generation of @tracked has just ended. */
void revfs_outdate_opens(struct revfs_tracked_node *tracked)
{
	struct revfs_tree *tree = revfs_tree_of(&tracked->node);

	spin_lock(&tree->opens_lock);
	list_splice_tail_init(&tracked->opens, &tracked->stale_opens);
	revfs_list_if_stale(tree, tracked);
	spin_unlock(&tree->opens_lock);
}

/* Take @file off its list, and begin the call that releases it, so that drains wait for it. */
void revfs_begin_release(struct revfs_call *call, struct revfs_file *file)
{
	struct revfs_tracked_node *tracked = revfs_as_tracked(file->node);

	list_del_init(&file->entry);
	if (list_empty(&tracked->stale_opens))
		list_del_init(&tracked->stale_entry);
	revfs_call_add(call, file->node, file->gen);
}

void revfs_run_release(struct revfs_call *call, struct revfs_file *file)
{
	revfs_lockdep_enter(call);
	revfs_kind_of(file->node)->close(file);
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
		revfs_begin_release(&call, file);
	spin_unlock(&tree->opens_lock);

	if (ours)
		revfs_run_release(&call, file);
	else	/* Pairs with revfs_run_release(). */
		wait_var_event(&file->tracked, !smp_load_acquire(&file->tracked));
}
