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
#include <linux/slab.h>
#include <linux/stringhash.h>

#include "tree/fields.h"

static void revfs_modes_free(struct rcu_head *rcu)
{
	kvfree(container_of(rcu, struct revfs_modes, rcu));
}

void revfs_modes_put(struct revfs_modes *modes)
{
	if (modes && refcount_dec_and_test(&modes->ref))
		revfs_defer(&modes->rcu, revfs_modes_free, sizeof(*modes));
}

static u16 *revfs_chain_for(const struct revfs_roster *roster, const char *name, size_t len)
{
	u32 hash = full_name_hash(NULL, name, len);

	return &roster->chains[reciprocal_scale(hash, roster->count)].first;
}

/* The index of the entry with this name, or -ENOENT. @name need not end in a NUL. */
int revfs_roster_find(const struct revfs_roster *roster, const char *name, size_t len)
{
	unsigned int link = roster->count ? *revfs_chain_for(roster, name, len) : 0;

	for (; link; link = roster->chains[link - 1].next) {
		const char *other = roster->names[link - 1];

		if (!strncmp(other, name, len) && !other[len])
			return link - 1;
	}
	return -ENOENT;
}

/* Let an entry of a new roster be found. False if an earlier one has its name. */
bool revfs_roster_hash(struct revfs_roster *roster, unsigned int index)
{
	const char *name = roster->names[index];
	u16 *first = revfs_chain_for(roster, name, strlen(name));

	if (revfs_roster_find(roster, name, strlen(name)) >= 0)
		return false;
	roster->chains[index].next = *first;
	*first = index + 1;
	return true;
}

/* The index of the field that has this name in @dir, left out or not; or -ENOENT. */
int revfs_field_find(const struct revfs_dir *dir, const char *name, size_t len)
{
	const struct revfs_roster *roster;
	int index;

	if (!revfs_is_object(&dir->node))
		return -ENOENT;
	roster = revfs_as_object(&dir->node)->roster;
	index = revfs_roster_find(roster, name, len);
	return index >= 0 && roster->subdirs[index] ? -ENOENT : index;
}

/* False for an entry that is a subdirectory. */
bool revfs_field_is_visible(const struct revfs_object *object, unsigned int index)
{
	lockdep_assert_held(&object->dir.rwsem);

	return object->dir.fields_state == REVFS_STATE_LIVE && !object->roster->subdirs[index] &&
	       revfs_field_mode(object, index);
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
		nodes = kzalloc(struct_size(nodes, node, object->roster->count),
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

/* The field's node, held, and made if need be; or an ERR_PTR. The field need not be visible. */
struct revfs_node *revfs_field_get(struct revfs_object *object, unsigned int index)
{
	struct revfs_node *new, *node = revfs_field_peek(object, index), *dir = &object->dir.node;
	struct revfs_desc desc compat_uninitialized;
	umode_t mode;

	lockdep_assert_held(&object->dir.rwsem);

	if (object->dir.fields_state == REVFS_STATE_DEAD) {
		revfs_put(node);
		return ERR_PTR(-ENOENT);
	}
	if (node)
		return node;
	mode = revfs_field_mode(object, index);
	desc = (struct revfs_desc){
		.name = object->roster->names[index],
		.mode = mode,
		.uid = object->uid,
		.gid = object->gid,
		.flags = REVFS_FIELD_NODE | (mode ? 0 : REVFS_HIDDEN),
	};
	/* Removal marks the fields dead under our lock, so the provider's table is still there. */
	new = revfs_kind_of(dir)->make_field(dir, index, &desc);
	if (IS_ERR(new))
		return new;
	new->fixed = true;
	new->cookie = REVFS_FIRST_COOKIE + index;
	new->ino = revfs_field_ino(object, index);
	new->gen = revfs_field_is_visible(object, index) ? 2 : 1;
	node = revfs_field_install(object, index, new);
	if (node != new)
		revfs_put(new);
	return node;
}

static void revfs_field_nodes_free(struct rcu_head *rcu)
{
	kfree(container_of(rcu, struct revfs_field_nodes, rcu));
}

/* The last reference to a field's node has gone. This runs in reclaim. */
void revfs_field_forget(struct revfs_node *node)
{
	struct revfs_object *object = revfs_object_of_field(node);
	unsigned int index = revfs_field_index(node->cookie);
	struct revfs_field_nodes *nodes;

	spin_lock(&object->dir.node.lock);
	nodes = revfs_locked_nodes(object);
	if (nodes && rcu_access_pointer(nodes->node[index]) == node) {
		RCU_INIT_POINTER(nodes->node[index], NULL);
		if (!--nodes->count) {
			RCU_INIT_POINTER(object->nodes, NULL);
			revfs_defer(&nodes->rcu, revfs_field_nodes_free,
				    struct_size(nodes, node, object->roster->count));
		}
	}
	spin_unlock(&object->dir.node.lock);
}

/* Like revfs_stat_attrs(), for a field that has no node. */
void revfs_field_stat(struct revfs_object *object, unsigned int index, struct revfs_stat *stat)
{
	s64 created = object->dir.tree->created;

	spin_lock(&object->dir.node.lock);
	*stat = (struct revfs_stat){
		.mode = S_IFREG | revfs_field_mode(object, index),
		.uid = object->uid,
		.gid = object->gid,
		.atime = created,
		.mtime = created,
		.ctime = created,
	};
	spin_unlock(&object->dir.node.lock);
}
