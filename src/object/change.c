// SPDX-License-Identifier: GPL-2.0
/*
 * Changes to an object's fields: showing, hiding and removing them with their
 * directory, new modes, and notification. Fields that have a node go through the
 * same steps as other nodes. The rest need no work, unless someone is watching.
 */
#include "object/class.h"

/*
 * How many entries a change of the whole directory has to look at: usually none.
 * The caller keeps lookups from making nodes.
 */
static unsigned int revfs_nr_to_change(struct revfs_object *object, bool watched)
{
	return watched || rcu_access_pointer(object->nodes) ? object->level->count : 0;
}

/*
 * The node to apply a change of the field to; or NULL if it needs none. An event
 * needs a node, so one is made if the directory is @watched. If that fails the
 * event is lost, like an event that cannot be queued.
 *
 * The node is held in *@last, in place of the previous node. So a loop over the
 * fields does not free and make the object's array of nodes at every step.
 */
static struct revfs_node *revfs_field_to_change(struct revfs_object *object, unsigned int index,
						bool watched, struct revfs_node **last)
{
	struct revfs_node *node;

	if (object->level->entries[index].subdir)
		return NULL;
	node = watched ? revfs_field_get(&object->dir, index) : revfs_field_peek(object, index);
	if (IS_ERR_OR_NULL(node))
		return NULL;
	revfs_put(*last);
	*last = node;
	cond_resched();
	return node;
}

/* Set the state of all the fields, and begin or end the generations of their nodes. */
void revfs_fields_set_visible(struct revfs_dir *dir, bool visible, struct revfs_drain *drain)
{
	struct revfs_object *object = revfs_as_object(&dir->node);

	down_write(&object->dir.rwsem);
	object->dir.lazy_state = visible ? REVFS_STATE_LIVE : REVFS_STATE_HIDDEN;
	if (visible)
		revfs_name_appears(&object->dir, NULL);
	for (unsigned int i = 0; i < revfs_nr_to_change(object, false); i++) {
		struct revfs_node *node = revfs_field_peek(object, i);

		if (node && !visible)
			revfs_end_generation(node, drain);
		else if (node && node->state == REVFS_STATE_LIVE)
			revfs_begin_generation(&object->dir, node);
		revfs_put(node);
	}
	up_write(&object->dir.rwsem);
}

/* Hide or remove a field that has a node, according to @state. */
static void revfs_field_vanishes(struct revfs_node *node, enum revfs_state state,
				 struct revfs_drain *drain)
{
	if (revfs_is_visible(node))
		revfs_announce(REVFS_EV_DELETE, node, NULL);
	revfs_end_generation(node, drain);
	revfs_set_state(node, state);
}

void revfs_fields_remove(struct revfs_dir *dir, struct revfs_drain *drain)
{
	struct revfs_object *object = revfs_as_object(&dir->node);
	struct revfs_node *node, *last = NULL;
	bool watched = revfs_is_watched(dir);

	down_write(&object->dir.rwsem);
	for (unsigned int i = 0; i < revfs_nr_to_change(object, watched); i++) {
		node = revfs_field_to_change(object, i, watched, &last);
		if (!node)
			continue;
		revfs_field_vanishes(node, REVFS_STATE_DEAD, drain);
		/* Attributes pin the node. A dead field gets none, so the test cannot race. */
		if (node->attrs)
			revfs_put(node);
	}
	revfs_put(last);
	object->dir.lazy_state = REVFS_STATE_DEAD;
	up_write(&object->dir.rwsem);

	/* Observers detach mounts on the GONE event, which a directory's lock forbids. */
	for (unsigned int i = 0; i < revfs_nr_to_change(object, false); i++) {
		node = revfs_field_peek(object, i);
		if (node)
			revfs_announce_gone(node, drain);
		revfs_put(node);
	}
	/* A subdirectory has no part in the layout's counts: it holds its object, which does. */
	if (!dir->node.fixed)
		revfs_layout_unuse(object->level->layout);
}

/* A subdirectory cannot be removed or moved apart from its object, so it is always there. */
static struct revfs_node *revfs_subdir(struct revfs_object *object, unsigned int index)
{
	const char *name = object->level->entries[index].name;

	return revfs_index_find(&object->dir, NULL, name, strlen(name));
}

/* Like revfs_subdir(), but takes the directory's lock. The tree is locked, the object not dead. */
static struct revfs_object *revfs_subobject(struct revfs_object *object, unsigned int index)
{
	struct revfs_node *node;

	down_read(&object->dir.rwsem);
	node = revfs_subdir(object, index);
	up_read(&object->dir.rwsem);
	return revfs_as_object(node);
}

/* Give a field or subdirectory @mode unless that is 0, and the ids of @owner unless it is NULL. */
static void revfs_entry_setattr(struct revfs_node *node, umode_t mode,
				const struct revfs_object *owner)
{
	spin_lock(&node->lock);
	if (mode)
		WRITE_ONCE(node->mode, (node->mode & S_IFMT) | mode);
	if (owner && !revfs_has_flag(node, REVFS_NODE_OWN_UID))
		node->uid = owner->uid;
	if (owner && !revfs_has_flag(node, REVFS_NODE_OWN_GID))
		node->gid = owner->gid;
	revfs_touch(node, false);
	spin_unlock(&node->lock);
	if (revfs_is_visible(node))
		revfs_announce(REVFS_EV_ATTRIB, node, NULL);
}

static void revfs_field_set_mode(struct revfs_object *object, struct revfs_node *node, umode_t new)
{
	revfs_entry_setattr(node, new, NULL);
	if (node->state == REVFS_STATE_LIVE)
		return;
	revfs_set_state(node, REVFS_STATE_LIVE);
	if (object->dir.lazy_state == REVFS_STATE_LIVE) {
		revfs_begin_generation(&object->dir, node);
		revfs_announce(REVFS_EV_CREATE, node, NULL);
	}
}

/* Apply @modes to a directory and those below it. Returns whether they hide any entry. */
static bool revfs_dir_set_modes(struct revfs_object *object, struct revfs_modes *modes,
				struct revfs_drain *drain)
{
	const struct revfs_level *level = object->level;
	bool watched = revfs_is_watched(&object->dir), changed = false, left_out = false;
	struct revfs_node *node, *last = NULL;
	struct revfs_modes *replaced;

	down_write(&object->dir.rwsem);
	for (unsigned int i = 0; i < level->count; i++) {
		umode_t old = revfs_field_mode(object, i);
		umode_t new = modes->mode[level->entries[i].number];

		if (old == new)
			continue;
		changed = true;
		left_out |= !new;
		if (!old)
			revfs_name_appears(&object->dir, NULL);
		node = revfs_field_to_change(object, i, watched, &last);
		if (level->entries[i].subdir && new)
			revfs_entry_setattr(revfs_subdir(object, i), new, NULL);
		else if (node && new)
			revfs_field_set_mode(object, node, new);
		else if (node)
			revfs_field_vanishes(node, REVFS_STATE_HIDDEN, drain);
	}
	revfs_put(last);
	refcount_inc(&modes->ref);
	replaced = rcu_replace_pointer(object->modes, modes, true);
	if (replaced != modes)
		revfs_count_change(&object->dir.node);
	revfs_modes_put(replaced);
	up_write(&object->dir.rwsem);
	if (changed)
		revfs_access_changed(object->dir.tree);

	/* The recursion is at most REVFS_CLASS_MAX_DEPTH deep. */
	for (unsigned int i = 0; i < level->count; i++) {
		umode_t new = modes->mode[level->entries[i].number];

		if (!level->entries[i].subdir)
			continue;
		node = &revfs_subobject(object, i)->dir.node;
		left_out |= revfs_dir_set_modes(revfs_as_object(node), modes, drain);
		if (!new && node->state == REVFS_STATE_LIVE)
			revfs_hide_locked(node, drain);
		else if (new && node->state == REVFS_STATE_HIDDEN)
			revfs_publish_locked(node, NULL);
	}
	return left_out;
}

/* Wait for the scans in each of the object's directories, since any may be reading the fields. */
static void revfs_drain_scans(struct revfs_object *object, struct revfs_drain *drain)
{
	revfs_drain_add_scans(drain, &object->dir.node);
	for (unsigned int i = 0; i < object->level->count; i++) {
		if (object->level->entries[i].subdir)
			revfs_drain_scans(revfs_subobject(object, i), drain);
	}
}

/* Give an object new modes. Fields that they leave out are hidden, and their calls drained. */
int revfs_object_set_modes(struct revfs_object *object, struct revfs_modes *modes)
{
	struct revfs_drain drain = { .top = &object->dir.node };
	struct revfs_tree *tree = object->dir.tree;
	bool dead, left_out;

	down_write(&tree->rwsem);
	dead = drain.top->state == REVFS_STATE_DEAD;
	revfs_drain_begin(&drain);
	left_out = !dead && revfs_dir_set_modes(object, modes, &drain);
	if (left_out)
		revfs_drain_scans(object, &drain);
	up_write(&tree->rwsem);
	if (left_out)
		return revfs_drain_wait(&drain) ? 0 : -EBUSY;
	revfs_drain_end(&drain);
	return dead ? -ENOENT : 0;
}

static void revfs_dir_set_owner(struct revfs_object *object, kuid_t uid, kgid_t gid)
{
	const struct revfs_level *level = object->level;
	bool watched = revfs_is_watched(&object->dir);
	struct revfs_node *node, *last = NULL;

	down_write(&object->dir.rwsem);
	spin_lock(&object->dir.node.lock);
	object->uid = uid;
	object->gid = gid;
	spin_unlock(&object->dir.node.lock);
	for (unsigned int i = 0; i < level->count; i++) {
		node = level->entries[i].subdir ? revfs_subdir(object, i) :
		       revfs_field_to_change(object, i, watched, &last);
		if (node)
			revfs_entry_setattr(node, 0, object);
	}
	revfs_put(last);
	revfs_count_change(&object->dir.node);
	up_write(&object->dir.rwsem);

	for (unsigned int i = 0; i < level->count; i++) {
		struct revfs_object *sub = level->entries[i].subdir ? revfs_subobject(object, i) :
					   NULL;

		if (sub && !revfs_has_flag(&sub->dir.node, REVFS_NODE_GAVE_OWNER))
			revfs_dir_set_owner(sub, uid, gid);
	}
}

/* The part of revfs_set_owner() that concerns an object's fields and subdirectories. */
void revfs_fields_set_owner(struct revfs_dir *dir, kuid_t uid, kgid_t gid)
{
	down_write(&dir->tree->rwsem);
	spin_lock(&dir->node.lock);
	revfs_assign_flag(&dir->node, REVFS_NODE_GAVE_OWNER, true);
	spin_unlock(&dir->node.lock);
	if (dir->node.state != REVFS_STATE_DEAD)
		revfs_dir_set_owner(revfs_as_object(&dir->node), uid, gid);
	up_write(&dir->tree->rwsem);
}

/**
 * revfs_notify_field() - say that a field's value has changed
 * @dir: the object, or the subdirectory of it that has the field. NULL and
 *	ERR_PTR are ignored, and so is a name that is no field.
 * @name: the field's name
 *
 * As revfs_notify(). In a directory of more than BITS_PER_LONG fields, a watcher
 * may also get IN_MODIFY for some that have not changed.
 *
 * Context: Any but NMI.
 */
void revfs_notify_field(struct revfs_node *dir, const char *name)
{
	struct revfs_node *node;
	int index;

	if (revfs_check_dir(dir) || !name)
		return;
	index = revfs_lazy_find(revfs_as_dir(dir), name, strlen(name));
	if (index < 0)
		return;
	/*
	 * A lookup may be making the node just now. Either we find the node, or its
	 * first reader finds the new value; pairs with __revfs_enter().
	 */
	smp_mb();
	/* Take no reference: the last put takes locks that are not safe in an interrupt. */
	rcu_read_lock();
	node = revfs_field_node(revfs_as_object(dir), index);
	if (node)
		revfs_count_change(node);
	rcu_read_unlock();
	/* Fully ordered, so the worker that finds the bit also finds the new count. */
	atomic_long_fetch_or(BIT(index % BITS_PER_LONG), &revfs_as_object(dir)->notified);
	revfs_queue_notified(dir);
}
EXPORT_SYMBOL_GPL(revfs_notify_field);

/* The worker's half of revfs_notify_field(). */
void revfs_fields_announce_notified(struct revfs_dir *dir)
{
	struct revfs_object *object = revfs_as_object(&dir->node);
	unsigned long notified = atomic_long_xchg(&object->notified, 0);
	struct revfs_node *node, *last = NULL;
	bool watched;

	down_read(&object->dir.tree->rwsem);
	watched = revfs_is_watched(&object->dir);
	down_read(&object->dir.rwsem);
	for (unsigned int i = 0; i < object->level->count; i++) {
		if (!(notified & BIT(i % BITS_PER_LONG)) || !revfs_field_is_visible(dir, i))
			continue;
		node = revfs_field_to_change(object, i, watched, &last);
		if (node) {
			revfs_wake(node);
			revfs_announce(REVFS_EV_MODIFY, node, NULL);
		}
	}
	revfs_put(last);
	up_read(&object->dir.rwsem);
	up_read(&object->dir.tree->rwsem);
}
