// SPDX-License-Identifier: GPL-2.0
/*
 * Pins: links that keep user space from removing their target.
 *
 * Task A links to a directory while task B removes it, or an ancestor. One of them
 * must fail before its hook has committed to anything. So B closes its directory to
 * pins before it asks the rmdir hook, and finds any pin that came first; and A looks
 * for a closed directory above its target. The tree's lock puts the two in order.
 */
#include "provider/provider.h"

#define REVFS_PINS_CLOSED	U16_MAX

/* Whether an rmdir is at work on @dir or an ancestor. The caller holds the tree's lock. */
bool revfs_is_closed(struct revfs_dir *dir)
{
	while (dir && READ_ONCE(dir->pins) != REVFS_PINS_CLOSED)
		dir = revfs_parent(&dir->node);
	return dir;
}

/* Keep user space from removing @dir or an ancestor. The caller holds the tree's lock. */
int revfs_pin(struct revfs_dir *dir)
{
	int err = 0;

	if (READ_ONCE(dir->node.state) == REVFS_STATE_DEAD)
		return -ENOENT;
	if (revfs_is_closed(dir))
		return -EBUSY;
	spin_lock(&dir->node.lock);
	if (dir->pins == REVFS_PINS_CLOSED - 1)
		err = -EMLINK;
	else
		WRITE_ONCE(dir->pins, dir->pins + 1);
	spin_unlock(&dir->node.lock);
	return err;
}

void revfs_unpin(struct revfs_dir *dir)
{
	lockdep_assert_held(&dir->tree->rwsem);

	spin_lock(&dir->node.lock);
	WRITE_ONCE(dir->pins, dir->pins - 1);
	spin_unlock(&dir->node.lock);
}

/* Refuse new pins on @dir and below it. Fails if a pin or another rmdir is there already. */
static int revfs_close_to_pins(struct revfs_dir *dir)
{
	struct revfs_node *node = NULL;
	bool busy;

	down_write(&dir->tree->rwsem);
	do {
		node = revfs_walk(&dir->node, node, true);
		busy = revfs_is_dir(node) && revfs_as_dir(node)->pins;
	} while (!busy && node != &dir->node);
	if (!busy)
		dir->pins = REVFS_PINS_CLOSED;
	up_write(&dir->tree->rwsem);
	return busy ? -EBUSY : 0;
}

int revfs_call_rmdir_hook(const struct revfs_tree_ops *ops, struct revfs_dir *dir)
{
	/* Only a link hook can pin. */
	int err = ops->link ? revfs_close_to_pins(dir) : 0;

	if (err)
		return err;
	err = min(ops->rmdir(&dir->node), 0);
	if (err && ops->link) {
		down_write(&dir->tree->rwsem);
		dir->pins = 0;
		up_write(&dir->tree->rwsem);
	}
	if (!err && READ_ONCE(dir->node.state) != REVFS_STATE_DEAD)
		revfs_remove(&dir->node);
	return err;
}
