// SPDX-License-Identifier: GPL-2.0
/*
 * An object's fields: children that exist without a node.
 *
 * A field gets a node when something needs one, usually a lookup. The object
 * points to that node but does not count it, so the node goes with its last inode.
 * Only a change of attributes, which has to be kept somewhere, pins the node
 * until the object is removed; see revfs_need_attrs().
 *
 * Field nodes are not in the directory's index. Lookups make them under the
 * directory's lock held shared, and reclaim frees them under no sleeping lock, so
 * they are in an array under the directory node's spinlock. While a field has a
 * node, the node's revision, generation and state mean what any node's do. A new
 * node takes them from the object, whose lock keeps the two in step.
 */
#include "object/class.h"

static int revfs_field_find(const struct revfs_dir *dir, const char *name, size_t len)
{
	const struct revfs_level *level = revfs_as_object(&dir->node)->level;
	int index = revfs_level_find(level, name, len);

	/* A subdirectory is an ordinary child, in the directory's index. */
	return index >= 0 && level->entries[index].subdir ? -ENOENT : index;
}

bool revfs_field_is_visible(const struct revfs_dir *dir, u64 index)
{
	const struct revfs_object *object = revfs_as_object(&dir->node);

	lockdep_assert_held(&dir->rwsem);

	/* Test the state first, because an object that is still being made has no level. */
	return dir->lazy_state == REVFS_STATE_LIVE && index < object->level->count &&
	       !object->level->entries[index].subdir && revfs_field_mode(object, index);
}

/* The field's node, held, if it has one; or NULL. */
struct revfs_node *revfs_field_peek(struct revfs_object *object, unsigned int index)
{
	struct revfs_node *node;

	rcu_read_lock();
	node = revfs_field_node(object, index);
	if (node && !refcount_inc_not_zero(&node->ref))
		node = NULL;
	rcu_read_unlock();
	return node;
}

static struct revfs_field_nodes *revfs_locked_nodes(struct revfs_object *object)
{
	return rcu_dereference_protected(object->nodes, lockdep_is_held(&object->dir.node.lock));
}

/*
 * Make @new the field's node, and return it. If another lookup has been quicker,
 * hold its node and return that instead. A node that is being freed is replaced.
 */
static struct revfs_node *revfs_field_install(struct revfs_object *object, unsigned int index,
					      struct revfs_node *new)
{
	struct revfs_field_nodes *nodes;
	struct revfs_node *node;

	spin_lock(&object->dir.node.lock);
	if (!revfs_locked_nodes(object)) {
		spin_unlock(&object->dir.node.lock);
		nodes = kzalloc(struct_size(nodes, node, object->level->count),
				GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
		if (!nodes)
			return ERR_PTR(-ENOMEM);
		spin_lock(&object->dir.node.lock);
		if (revfs_locked_nodes(object))
			kfree(nodes);
		else
			rcu_assign_pointer(object->nodes, nodes);
	}
	nodes = revfs_locked_nodes(object);
	node = rcu_dereference_protected(nodes->node[index], true);
	if (!node || !refcount_inc_not_zero(&node->ref)) {
		nodes->count += !node;
		node = new;
		rcu_assign_pointer(nodes->node[index], new);
	}
	spin_unlock(&object->dir.node.lock);
	return node;
}

/* Like revfs_node_alloc(), for a field of @object. A field with ops is a file with callbacks. */
static struct revfs_node *revfs_field_alloc(struct revfs_object *object, unsigned int index)
{
	const struct revfs_class_entry *entry = &object->level->entries[index];
	const struct revfs_layout *layout = object->level->layout;
	umode_t mode = revfs_field_mode(object, index);
	struct revfs_desc desc = {
		.name = entry->name,
		.mode = mode,
		.uid = object->uid,
		.gid = object->gid,
		.flags = REVFS_LAZY_NODE | (mode ? 0 : REVFS_HIDDEN),
	};
	struct revfs_node *node;

	if (entry->has_ops) {
		/* A blob's callbacks take the class's lock, so to lockdep they are the class's. */
		struct revfs_adapter blob = { sizeof(blob), layout->class, object->dir.priv };

		desc.size = entry->field->size;
		desc.ops = entry->field->ops ?: &revfs_blob_field_ops;
		desc.priv = object->dir.priv;
		node = revfs_callback_alloc(&object->dir, &desc, entry->field->ops ? NULL : &blob);
	} else {
		node = revfs_field_file_alloc(&object->dir, &desc, entry, object->dir.priv);
	}
	if (IS_ERR(node))
		return node;
	node->writable &= entry->writable;
	node->no_dump = entry->no_dump;
	node->debug = layout->debug;
	node->checks_open |= node->debug;
	return node;
}

/* The field's node, held, and made if need be; or an ERR_PTR. The field need not be visible. */
struct revfs_node *revfs_field_get(struct revfs_dir *dir, unsigned int index)
{
	struct revfs_object *object = revfs_as_object(&dir->node);
	struct revfs_node *new, *node = revfs_field_peek(object, index);

	lockdep_assert_held(&dir->rwsem);

	if (dir->lazy_state == REVFS_STATE_DEAD) {
		revfs_put(node);
		return ERR_PTR(-ENOENT);
	}
	if (node)
		return node;
	/* Removal needs the directory's lock, so the provider's table is still there. */
	new = revfs_field_alloc(object, index);
	if (IS_ERR(new))
		return new;
	new->fixed = true;
	new->cookie = REVFS_FIRST_COOKIE + index;
	new->ino = revfs_lazy_ino(dir, index);
	/* An even generation means visible, and an odd one not; see revfs_is_visible(). */
	new->gen = revfs_field_is_visible(dir, index) ? 2 : 1;
	node = revfs_field_install(object, index, new);
	if (node != new)
		revfs_put(new);
	return node;
}

static void revfs_field_nodes_free(struct rcu_head *rcu)
{
	kfree(container_of(rcu, struct revfs_field_nodes, rcu));
}

static void revfs_field_forget(struct revfs_node *node)
{
	struct revfs_object *object = revfs_object_of_field(node);
	unsigned int index = revfs_lazy_index(node->cookie);
	struct revfs_field_nodes *nodes;

	spin_lock(&object->dir.node.lock);
	nodes = revfs_locked_nodes(object);
	if (nodes && rcu_access_pointer(nodes->node[index]) == node) {
		RCU_INIT_POINTER(nodes->node[index], NULL);
		if (!--nodes->count) {
			RCU_INIT_POINTER(object->nodes, NULL);
			revfs_defer(&nodes->rcu, revfs_field_nodes_free,
				    struct_size(nodes, node, object->level->count));
		}
	}
	spin_unlock(&object->dir.node.lock);
}

static bool revfs_fields_list(struct revfs_dir *dir, unsigned int index,
			      struct revfs_listing *listing, bool hold)
{
	struct revfs_object *object = revfs_as_object(&dir->node);

	for (; index < object->level->count; index++) {
		struct revfs_entry *entry;

		if (!revfs_field_is_visible(dir, index))
			continue;
		entry = revfs_add_entry(listing, object->level->entries[index].name);
		if (!entry)
			return false;
		entry->node = hold ? revfs_field_peek(object, index) : NULL;
		entry->ino = revfs_lazy_ino(dir, index);
		entry->cookie = REVFS_FIRST_COOKIE + index;
		entry->type = DT_REG;
	}
	return true;
}

const struct revfs_lazy_ops revfs_fields_lazy_ops = {
	.find		= revfs_field_find,
	.is_visible	= revfs_field_is_visible,
	.get		= revfs_field_get,
	.list		= revfs_fields_list,
	.set_visible	= revfs_fields_set_visible,
	.remove		= revfs_fields_remove,
	.set_owner	= revfs_fields_set_owner,
	.notified	= revfs_fields_announce_notified,
	.forget		= revfs_field_forget,
};
