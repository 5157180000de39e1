// SPDX-License-Identifier: GPL-2.0
/*
 * Dropping the dentries below a directory, behind a gate.
 *
 * The dcache shrinks a subtree until a pass finds nothing to free. Tasks whose
 * working directory is inside could keep adding dentries, and so keep the
 * shrinker, which may hold the tree's lock, going for ever. So while a subtree is
 * being shrunk, cold lookups inside it wait at a gate. All others go on.
 *
 * In the lock order the gate is a lock that shrinkers share and that a lookup
 * takes exclusively: inside i_rwsem and the tree's lock, outside namespace_sem.
 */
#include "vfs/vfs.h"

#ifdef CONFIG_DEBUG_LOCK_ALLOC
static struct lockdep_map revfs_gate_map =
	STATIC_LOCKDEP_MAP_INIT("revfs shrink gate", &revfs_gate_map);
#endif

static void revfs_shrink_gated(struct dentry *top, void (*shrink)(struct dentry *dentry))
{
	struct revfs_super *super = revfs_super_of(top->d_sb);
	struct revfs_gate gate = { .top = top };

	lock_map_acquire_read(&revfs_gate_map);
	spin_lock(&super->gates_lock);
	list_add(&gate.entry, &super->gates);
	spin_unlock(&super->gates_lock);

	shrink(top);

	spin_lock(&super->gates_lock);
	list_del(&gate.entry);
	spin_unlock(&super->gates_lock);
	wake_up_all(&super->gate_queue);
	lock_map_release(&revfs_gate_map);
}

/* Free the unused dentries below a directory's dentry. */
void revfs_shrink_below(struct dentry *dentry)
{
	revfs_shrink_gated(dentry, shrink_dcache_parent);
}

/* Unhash a dentry, free what is unused below it, and detach the mounts there. */
void revfs_drop_dentry(struct dentry *dentry)
{
	if (!revfs_is_dir_dentry(dentry))
		d_invalidate(dentry);
	else if (revfs_is_unhashed(dentry))	/* such as the root; d_invalidate() would skip it */
		revfs_shrink_below(dentry);
	else
		revfs_shrink_gated(dentry, d_invalidate);
}

/*
 * Like revfs_drop_dentry(), called once for a removed directory. If a move has left its dentry
 * unhashed, it may still have mounts, and d_invalidate() is the only way to detach them.
 * Hashing it for a moment is safe only because the node is dead: no lookup can move the
 * dentry, and its stamp will never be current again.
 */
void revfs_drop_removed(struct dentry *dentry)
{
	if (!IS_ROOT(dentry) && revfs_is_unhashed(dentry))
		d_rehash(dentry);
	revfs_drop_dentry(dentry);
}

static bool revfs_is_gated(struct revfs_super *super, struct dentry *dentry)
{
	const struct revfs_gate *gate;
	bool gated = false;

	spin_lock(&super->gates_lock);
	list_for_each_entry(gate, &super->gates, entry)
		gated = gated || is_subdir(dentry, gate->top);
	spin_unlock(&super->gates_lock);
	return gated;
}

/* Out of line, so that a lookup with no gate to pass does not set up a wait. */
static noinline int revfs_wait_at_gates(struct revfs_super *super, struct dentry *dentry)
{
	return wait_event_killable(super->gate_queue, !revfs_is_gated(super, dentry));
}

/* Wait while an ancestor of @dentry is being shrunk. Returns 0, or an error on a fatal signal. */
int revfs_pass_gates(struct dentry *dentry)
{
	struct revfs_super *super = revfs_super_of(dentry->d_sb);

	lock_map_acquire(&revfs_gate_map);
	lock_map_release(&revfs_gate_map);
	return likely(list_empty(&super->gates)) ? 0 : revfs_wait_at_gates(super, dentry);
}
