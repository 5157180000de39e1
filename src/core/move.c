// SPDX-License-Identifier: GPL-2.0
/* Rename, move, replace and exchange. */
#include "core/guard.h"

/* A node's new place. After revfs_swap_place() it holds the old place, to be freed. */
struct revfs_place {
	struct revfs_dir *dir;	/* counted */
	const char *name;	/* owned */
	u32 cookie;
};

/* Lock for the move, and return the node's directory. Sets move->to if that is NULL. */
static struct revfs_dir *revfs_move_lock(struct revfs_move *move, struct revfs_tree *tree)
{
	struct revfs_dir *from;

	down_read(&tree->rwsem);
	from = revfs_parent(move->node);
	if (move->to && move->to != from) {
		up_read(&tree->rwsem);
		down_write(&tree->rwsem);
		from = revfs_parent(move->node);
		if (move->to == from)
			downgrade_write(&tree->rwsem);
	}
	if (!move->to)
		move->to = from;
	down_write(&from->rwsem);
	if (move->to != from)
		down_write_nested(&move->to->rwsem, SINGLE_DEPTH_NESTING);
	return from;
}

/* Send the events of a move that must wait until no directory is locked. */
static void revfs_move_settle(const struct revfs_move *move)
{
	struct revfs_event event = { .type = REVFS_EV_SETTLE, .node = move->node, .name = "" };

	if (revfs_is_dir(move->node))
		revfs_emit(&event, move->origin);
	if (!move->target || !move->to->tree->announces)
		return;
	event.node = move->target;
	if (!move->exchange)
		revfs_announce_erased(move->target, move->origin);
	else if (revfs_is_dir(move->target))
		revfs_emit(&event, move->origin);
}

static void revfs_move_unlock(struct revfs_move *move, struct revfs_dir *from, bool moved)
{
	up_write(&from->rwsem);
	if (move->to != from) {
		up_write(&move->to->rwsem);
		downgrade_write(&from->tree->rwsem);
	}
	if (moved)
		revfs_move_settle(move);
	up_read(&from->tree->rwsem);
}

/* A move never gives a node a tag, takes one away or changes it. */
static bool revfs_keeps_tag(const struct revfs_node *node, const struct revfs_node *to)
{
	return to->tagged ? node->has_tag : revfs_tag_of(node) == revfs_tag_of(to);
}

/* What the VFS checked may be out of date: its locks exclude no provider or other mount. */
static int revfs_move_check(const struct revfs_move *move, struct revfs_dir *from)
{
	struct revfs_node *node = move->node, *to = &move->to->node;

	if (node->state == REVFS_STATE_DEAD || to->state == REVFS_STATE_DEAD)
		return -ENOENT;
	if (move->from && (move->from != from || !revfs_is_visible(node) || !revfs_is_visible(to) ||
			   !revfs_tag_shows(move->origin->tag, node) ||
			   strcmp(revfs_name(from, node), move->old_name)))
		return -ENOENT;
	if (move->to == from)
		return 0;
	if (revfs_is_within(node, to))
		return -EINVAL;
	if (!revfs_keeps_tag(node, to))
		return -EXDEV;
	if (move->is_closed && move->is_closed(move->to))
		return -EBUSY;
	if (move->target && revfs_is_within(move->target, node))
		return move->exchange ? -EINVAL : -ENOTEMPTY;
	/* The move would hide or publish the node; only revfs_hide() and revfs_publish() may. */
	if (node->state == REVFS_STATE_LIVE && revfs_is_visible(to) != revfs_is_visible(node))
		return -EBUSY;
	return 0;
}

static void revfs_take_out(struct revfs_dir *dir, struct revfs_node *node)
{
	revfs_node_leaves(node);
	revfs_index_erase(dir, node);
	revfs_children_changed(dir, node, -1);
}

static void revfs_swap_place(struct revfs_node *node, struct revfs_place *place)
{
	lockdep_assert_held(&place->dir->tree->rename_lock.lock);

	place->name = rcu_replace_pointer(node->name, place->name, true);
	place->dir = rcu_replace_pointer(node->parent, place->dir, true);
	node->cookie = place->cookie;
}

static void revfs_put_in(struct revfs_node *node, const struct revfs_place *old,
			 struct revfs_observer *origin)
{
	struct revfs_dir *dir = revfs_parent(node);
	struct revfs_event event = {
		.type = REVFS_EV_MOVE,
		.node = node,
		.dir = dir,
		.name = revfs_name(dir, node),
		.old_dir = old->dir,
		.old_name = old->name,
	};

	revfs_index_insert(dir, node);
	revfs_name_appears(dir, node);
	revfs_children_changed(dir, node, 1);
	spin_lock(&node->lock);
	revfs_touch(node, false);
	if (dir != old->dir)
		revfs_assign_flag(node, REVFS_NODE_MOVED, true);
	spin_unlock(&node->lock);
	if (revfs_is_visible(node))
		revfs_emit(&event, origin);
}

/* Choose the node's new cookie, removing the target if it is to be replaced. */
static int revfs_make_room(struct revfs_move *move, struct revfs_dir *from, u32 *cookie)
{
	const void *tag = revfs_tag_of(move->node);
	struct revfs_node *found = revfs_index_find(move->to, tag, move->name, strlen(move->name));

	if (found != move->target)
		return found ? -EEXIST : -ENOENT;
	/* Keep its position, or a program that renames each entry it lists would never end. */
	if (!found && move->to == from && from->node.ordered) {
		*cookie = move->node->cookie;
		return 0;
	}
	if (!found)
		return revfs_index_reserve(move->to, tag, move->name, cookie);
	/* With the same cookie, a listing in progress shows the name just once. */
	*cookie = found->cookie;
	return move->exchange ? 0 : revfs_erase(found, NULL, move->origin);
}

static int revfs_move_locked(struct revfs_move *move, struct revfs_dir *from,
			     struct revfs_place *place, struct revfs_place *other)
{
	struct revfs_node *node = move->node;
	int err = revfs_move_check(move, from);

	if (err || (move->to == from && !strcmp(revfs_name(from, node), move->name)))
		return err;
	err = revfs_make_room(move, from, &place->cookie);
	if (err)
		return err;

	place->dir = revfs_as_dir(revfs_hold(&move->to->node));
	revfs_take_out(from, node);
	if (move->exchange) {
		other->dir = revfs_as_dir(revfs_hold(&from->node));
		other->cookie = node->cookie;
		revfs_take_out(move->to, move->target);
	}
	write_seqlock_irq(&from->tree->rename_lock);
	revfs_swap_place(node, place);
	if (move->exchange)
		revfs_swap_place(move->target, other);
	write_sequnlock_irq(&from->tree->rename_lock);
	if (move->to != from) {
		revfs_backlog_move(node);
		revfs_access_changed(from->tree);
	}
	revfs_put_in(node, place, move->origin);
	if (move->exchange)
		revfs_put_in(move->target, other, move->origin);
	if (move->moved)
		move->moved(move);
	return 0;
}

static void revfs_place_put(struct revfs_node *node, struct revfs_place *place)
{
	revfs_name_free(node, place->name);
	if (place->dir)
		revfs_put(&place->dir->node);
}

/*
 * User space has removed @node, which the caller holds, from an editable tree.
 *
 * A removed node holds its parent. By moving a node into a new directory before removing it,
 * again and again, a writer could hang a chain of any length from one held node, and
 * nr_inodes= would count none of it; see revfs_vacate(). So hang a node that has moved from
 * the root. A chain of nodes that never moved existed all at once, so it is bounded.
 */
void revfs_cut_chain(struct revfs_node *node)
{
	struct revfs_tree *tree;
	struct revfs_dir *old;

	if (likely(!revfs_has_flag(node, REVFS_NODE_MOVED)))
		return;
	tree = revfs_tree_of(node);
	revfs_hold(&tree->root.node);
	down_write(&tree->rwsem);
	write_seqlock_irq(&tree->rename_lock);
	old = rcu_replace_pointer(node->parent, &tree->root, true);
	write_sequnlock_irq(&tree->rename_lock);
	up_write(&tree->rwsem);
	revfs_put(&old->node);
}

/* The error that revfs_do_move() would give now, or 0. The move has no target. */
int revfs_move_refusal(struct revfs_move *move)
{
	struct revfs_dir *from = revfs_move_lock(move, revfs_tree_of(move->node));
	u32 cookie;
	int err;

	err = revfs_move_check(move, from);
	if (!err)
		err = revfs_index_reserve(move->to, revfs_tag_of(move->node), move->name, &cookie);
	revfs_move_unlock(move, from, false);
	return err;
}

/* The caller holds the node, the target and move->to. A target has no callbacks. */
int revfs_do_move(struct revfs_move *move)
{
	struct revfs_place place = { }, other = { };
	struct revfs_dir *from;
	int err = -ENOMEM;

	revfs_defer_throttle();
	place.name = revfs_name_dup(move->name);
	if (move->exchange)
		other.name = revfs_name_dup(move->old_name);
	if (place.name && (other.name || !move->exchange)) {
		from = revfs_move_lock(move, revfs_tree_of(move->node));
		err = revfs_move_locked(move, from, &place, &other);
		revfs_move_unlock(move, from, !err);
	}
	if (!err && move->target && !move->exchange)
		revfs_cut_chain(move->target);
	revfs_place_put(move->node, &place);
	revfs_place_put(move->target, &other);
	return err;
}

static void revfs_match_own_call(struct revfs_call *call, void *arg)
{
	struct revfs_hook_request *request = arg;

	if (call->request && call->request->node == request->node)
		request->move = call->request->move;
}

static int revfs_provider_move(struct revfs_node *node, struct revfs_dir *to, const char *name)
{
	struct revfs_move move = { .node = node, .to = to, .name = name }, *asked;
	struct revfs_hook_request request = { .node = node };
	int err = revfs_check_removable(node);

	if (err)
		return err;
	err = revfs_check_name(name);
	if (err)
		return err;
	if (to && to->tree != revfs_tree_of(node))
		return -EXDEV;

	/* If a rename hook makes the move that the user asked for, the dentry must move too. */
	if (revfs_is_dir(node) && revfs_tree_of(node)->ops)
		revfs_visit_own_calls(revfs_match_own_call, &request);
	asked = request.move;
	if (!asked || asked->done || asked->to != (to ?: asked->from) || strcmp(asked->name, name))
		return revfs_do_move(&move);
	err = revfs_do_move(asked);
	asked->done = !err;
	return err;
}

/**
 * revfs_rename() - give a node another name in its directory
 * @node: the node
 * @new_name: the name
 *
 * Files that are open stay open.
 *
 * Context: May sleep. May be called from a callback.
 * Return: 0, -EEXIST if the name is taken, or another error.
 */
int revfs_rename(struct revfs_node *node, const char *new_name)
{
	return revfs_provider_move(node, NULL, new_name);
}
EXPORT_SYMBOL_GPL(revfs_rename);

/**
 * revfs_move() - give a node another directory and name
 * @node: the node
 * @new_parent: the directory
 * @new_name: the name
 *
 * Context: May sleep. May be called from a callback.
 * Return: As revfs_rename(); -EINVAL for a move into the node's own subtree,
 * -EXDEV for one into another tree or one that would change its tag, and -EBUSY
 * for one into or out of a hidden directory, unless the node is hidden itself.
 */
int revfs_move(struct revfs_node *node, struct revfs_node *new_parent, const char *new_name)
{
	int err = revfs_check_dir(new_parent);

	if (err)
		return err;
	return revfs_provider_move(node, revfs_as_dir(new_parent), new_name);
}
EXPORT_SYMBOL_GPL(revfs_move);
