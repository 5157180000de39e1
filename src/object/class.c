// SPDX-License-Identifier: GPL-2.0
/* Objects as instances of a class: finding its layout, asking its mode hook, making nodes. */
#include <linux/hashtable.h>

#include "object/class.h"

static struct revfs_kind revfs_object_kind, revfs_paced_kind;

/*
 * A layout is found by the address of its class, but only while it has an object
 * that is not removed. After that the module may go, and another class may come to
 * lie at the same address.
 */
static DEFINE_HASHTABLE(revfs_layouts, 6);
static DEFINE_SPINLOCK(revfs_layouts_lock);

/* Add a user and a reference to the layout for @desc. If it has none, use @new, or return NULL. */
static struct revfs_layout *revfs_layout_find(const struct revfs_desc *desc,
					      struct revfs_layout *new)
{
	const struct revfs_class *class = desc->class;
	struct revfs_layout *layout;

	spin_lock(&revfs_layouts_lock);
	hash_for_each_possible(revfs_layouts, layout, hashed, (unsigned long)class) {
		/* Several modules may share a class. */
		if (layout->class == class && !strcmp(layout->module, desc->module))
			break;
	}
	if (!layout && new) {
		hash_add(revfs_layouts, &new->hashed, (unsigned long)class);
		layout = new;
	}
	if (layout) {
		layout->users++;
		refcount_inc(&layout->ref);
	}
	spin_unlock(&revfs_layouts_lock);
	return layout;
}

static struct revfs_layout *revfs_layout_use(const struct revfs_desc *desc,
					     struct revfs_objection *objection)
{
	struct revfs_layout *new, *layout = revfs_layout_find(desc, NULL);

	if (layout)
		return layout;
	new = revfs_layout_build(desc->class, desc->module, objection);
	if (IS_ERR(new))
		return new;
	layout = revfs_layout_find(desc, new);
	revfs_layout_put(new);
	return layout;
}

void revfs_layout_unuse(struct revfs_layout *layout)
{
	spin_lock(&revfs_layouts_lock);
	if (!--layout->users)
		hash_del(&layout->hashed);
	spin_unlock(&revfs_layouts_lock);
}

static void revfs_modes_free(struct rcu_head *rcu)
{
	kvfree(container_of(rcu, struct revfs_modes, rcu));
}

void revfs_modes_put(struct revfs_modes *modes)
{
	if (modes && refcount_dec_and_test(&modes->ref))
		revfs_defer(&modes->rcu, revfs_modes_free, sizeof(*modes));
}

/*
 * Return modes that equal @new, held: cached ones if there are any, and otherwise
 * @new, whose reference goes to the cache. Without @new, return the first cached, or NULL.
 */
static struct revfs_modes *revfs_share_modes(struct revfs_layout *layout, struct revfs_modes *new)
{
	struct revfs_modes *modes = NULL, *evicted = NULL;

	spin_lock(&revfs_layouts_lock);
	for (int i = 0; i < REVFS_CACHED_MODES && layout->modes[i] && !modes; i++) {
		if (!new || !memcmp(layout->modes[i]->mode, new->mode,
				    flex_array_size(new, mode, layout->nr_entries)))
			modes = layout->modes[i];
	}
	if (!modes && new) {
		unsigned int slot = layout->next_modes++ % REVFS_CACHED_MODES;

		modes = new;
		evicted = layout->modes[slot];
		layout->modes[slot] = new;
	}
	if (modes)
		refcount_inc(&modes->ref);
	spin_unlock(&revfs_layouts_lock);
	revfs_modes_put(evicted);
	return modes;
}

/* The modes that the class gives @data now, held; or NULL if memory is short. */
static struct revfs_modes *revfs_ask_modes(struct revfs_layout *layout, void *data)
{
	const struct revfs_class *class = layout->class;
	struct revfs_modes *new, *modes = class->mode ? NULL : revfs_share_modes(layout, NULL);

	if (modes)
		return modes;
	new = kzalloc(struct_size(new, mode, layout->nr_entries), GFP_KERNEL_ACCOUNT);
	if (!new)
		return NULL;
	refcount_set(&new->ref, 1);
	for (unsigned int i = 0; i < layout->nr_entries; i++) {
		const struct revfs_class_entry *entry = &layout->entries[i];
		const struct revfs_class_entry *parent = entry->level->parent;

		/* The entries of a subdirectory that is left out are left out too. */
		if (parent && !new->mode[parent->number])
			continue;
		new->mode[i] = class->mode ? class->mode(data, entry->field) : entry->field->mode;
		new->mode[i] &= layout->debug ? 0700 : S_IALLUGO;
	}
	modes = revfs_share_modes(layout, new);
	if (modes != new)
		kfree(new);
	return modes;
}

/*
 * A set must not read a field that has been left out since it was opened, even if
 * the field is back, perhaps with a stricter mode. So once a field has come back,
 * its object has modes of its own, which say when. Returns the modes to follow
 * @old, held, or NULL if memory is short. Drops @asked.
 */
static struct revfs_modes *revfs_date_modes(struct revfs_modes *asked,
					    const struct revfs_modes *old, unsigned int count)
{
	size_t size = round_up(struct_size(asked, mode, count), sizeof(u64));
	bool dated = old->came_back;
	struct revfs_modes *new;

	for (unsigned int i = 0; i < count; i++)
		dated |= !old->mode[i] && asked->mode[i];
	if (!dated)
		return asked;
	new = kvzalloc(size + count * sizeof(u64), GFP_KERNEL_ACCOUNT);
	if (new) {
		refcount_set(&new->ref, 1);
		new->serial = old->serial + 1;
		new->came_back = (void *)new + size;
		for (unsigned int i = 0; i < count; i++) {
			new->mode[i] = asked->mode[i];
			new->came_back[i] = old->mode[i] ? revfs_came_back(old, i) : new->serial;
		}
	}
	revfs_modes_put(asked);
	return new;
}

/* Like revfs_node_alloc(), for the directory of an object that @level describes. */
static struct revfs_node *revfs_level_alloc(struct revfs_dir *parent, const struct revfs_desc *desc,
					    const struct revfs_level *level,
					    struct revfs_modes *modes)
{
	bool paced = !level->parent && level->layout->class->refresh_ms;
	struct revfs_object *object;
	struct revfs_node *node;

	node = revfs_node_alloc(parent, paced ? &revfs_paced_kind : &revfs_object_kind,
				paced ? sizeof(struct revfs_paced_object) : sizeof(*object), desc);
	if (IS_ERR(node))
		return node;
	if (paced)
		sema_init(&revfs_as_paced(node)->turn, 1);
	object = revfs_as_object(node);
	object->dir.lazy_state = REVFS_STATE_HIDDEN;
	if (revfs_number_node(parent->tree, node, 1 + level->count)) {
		revfs_put(node);
		return ERR_PTR(-ENOMEM);
	}
	object->dir.priv = desc->priv;
	object->uid = node->uid;
	object->gid = node->gid;
	object->level = level;
	refcount_inc(&modes->ref);
	RCU_INIT_POINTER(object->modes, modes);
	return node;
}

/*
 * Like revfs_node_alloc(), for a descriptor with a class. An object that has
 * subdirectories starts hidden, for revfs_object_complete() to finish.
 */
static struct revfs_node *revfs_object_alloc(struct revfs_dir *dir, const struct revfs_desc *desc,
					     struct revfs_objection *objection)
{
	struct revfs_layout *layout = revfs_layout_use(desc, objection);
	struct revfs_node *node = ERR_PTR(-ENOMEM);
	struct revfs_modes *modes = NULL;

	if (IS_ERR(layout))
		return ERR_CAST(layout);
	if (desc->size && desc->size < layout->object_size) {
		*objection = (struct revfs_objection){
			.why = "its class has members that lie beyond the end of its struct",
		};
		node = ERR_PTR(-EINVAL);
	} else {
		modes = revfs_ask_modes(layout, desc->priv);
	}
	if (modes)
		node = revfs_level_alloc(dir, desc, &layout->levels[0], modes);
	revfs_modes_put(modes);
	if (IS_ERR(node)) {
		revfs_layout_unuse(layout);
		revfs_layout_put(layout);
	} else if (layout->nr_levels > 1) {
		node->state = REVFS_STATE_HIDDEN;
	}
	return node;
}

/* Create the subdirectories below @object, which is new and not visible yet. */
static int revfs_add_subdirs(struct revfs_object *object)
{
	/* The provider has not been given the object yet, so it cannot be updating it. */
	struct revfs_modes *modes = rcu_dereference_protected(object->modes, true);
	int err = 0;

	for (unsigned int i = 0; i < object->level->count && !err; i++) {
		const struct revfs_class_entry *entry = &object->level->entries[i];
		const struct revfs_desc desc = {
			.name = entry->name,
			.mode = modes->mode[entry->number],
			.uid = object->uid,
			.gid = object->gid,
			.flags = modes->mode[entry->number] ? 0 : REVFS_HIDDEN,
			.priv = object->dir.priv,
		};
		struct revfs_node *node;

		if (!entry->subdir)
			continue;
		node = revfs_level_alloc(&object->dir, &desc, entry->subdir, modes);
		if (IS_ERR(node))
			return PTR_ERR(node);
		node->fixed = true;
		err = revfs_add(&object->dir, &node, 1);
		if (!err)
			err = revfs_add_subdirs(revfs_as_object(node));
		revfs_put(node);
	}
	return err;
}

/* Give a new object its subdirectories, if it has any, and then show it whole. */
static int revfs_object_complete(struct revfs_node *node, const struct revfs_desc *desc)
{
	int err;

	if (revfs_as_object(node)->level->layout->nr_levels == 1)
		return 0;
	err = revfs_add_subdirs(revfs_as_object(node));
	if (err || (desc->flags & REVFS_HIDDEN))
		return err;
	return revfs_publish(node);
}

/* See revfs_create_object(). */
struct revfs_node *__revfs_vcreate_object(struct revfs_node *parent, const char *module,
					  const struct revfs_class *class, void *object,
					  size_t size, const char *name_format, va_list args)
{
	/* One byte more than a name may have, so that one which was cut short is refused. */
	char name[NAME_MAX + 2] compat_uninitialized;
	struct revfs_desc desc = {
		.name = name, .priv = object, .size = size, .class = class, .module = module,
	};

	if (!name_format)
		return revfs_refuse(parent, NULL, "it has no name");
	vsnprintf(name, sizeof(name), name_format, args);
	if (!class)
		return revfs_refuse(parent, name, "it has no class");
	desc.mode = class->debug ? 0700 : 0755;
	return revfs_create_one(parent, &desc, false);
}
EXPORT_SYMBOL_GPL(__revfs_vcreate_object);

/**
 * revfs_update_object() - ask the class's mode hook again
 * @dir: the object
 *
 * Fields appear, vanish and change their modes as the hook now says. One that
 * vanishes is hidden: this waits for its callbacks, as revfs_hide() does. A mode
 * that chmod has set stays until the hook's answer for that field changes.
 *
 * Context: As revfs_hide(), so not under the class's lock. Calls for one object
 * must not overlap.
 * Return: 0; -ENOENT if the object was removed; -EINVAL if @dir is no object;
 * -ENOMEM, and then nothing has changed; or -EBUSY as for revfs_hide().
 */
int revfs_update_object(struct revfs_node *dir)
{
	int err = revfs_check_removable(dir);
	struct revfs_object *object;
	struct revfs_modes *modes;

	if (err)
		return err;
	if (!revfs_lazy_ops_of(dir))
		return -EINVAL;
	if (READ_ONCE(dir->state) == REVFS_STATE_DEAD)
		return -ENOENT;
	object = revfs_as_object(revfs_hold(dir));
	modes = revfs_ask_modes(object->level->layout, object->dir.priv);
	/* Updates do not overlap, so the old modes stay until this one replaces them. */
	if (modes)
		modes = revfs_date_modes(modes, rcu_dereference_protected(object->modes, true),
					 object->level->layout->nr_entries);
	err = modes ? revfs_object_set_modes(object, modes) : -ENOMEM;
	revfs_modes_put(modes);
	revfs_put(dir);
	return err;
}
EXPORT_SYMBOL_GPL(revfs_update_object);

static void revfs_object_release(struct revfs_node *dir)
{
	struct revfs_object *object = revfs_as_object(dir);

	revfs_modes_put(rcu_dereference_protected(object->modes, true));
	if (!object->level || dir->fixed)
		return;
	/* An object that was never added to its directory has not been through removal. */
	if (object->dir.lazy_state != REVFS_STATE_DEAD)
		revfs_layout_unuse(object->level->layout);
	revfs_layout_put(object->level->layout);
}

static const void *revfs_object_lock_class(const struct revfs_node *dir)
{
	return revfs_as_object(dir)->level->layout->class;
}

static struct revfs_kind revfs_object_kind __ro_after_init = {
	.type		= S_IFDIR,
	.lazy		= &revfs_fields_lazy_ops,
	.cache_name	= KBUILD_MODNAME "_object",
	.cache_size	= sizeof(struct revfs_object),
	.priv		= revfs_dir_priv,
	.release	= revfs_object_release,
	.lock_class	= revfs_object_lock_class,
};

/* The same, but larger. Such objects are few, so they have no cache. */
static struct revfs_kind revfs_paced_kind __ro_after_init = {
	.type		= S_IFDIR,
	.lazy		= &revfs_fields_lazy_ops,
	.priv		= revfs_dir_priv,
	.release	= revfs_object_release,
	.lock_class	= revfs_object_lock_class,
};

static int __init revfs_objects_init(void)
{
	static const struct revfs_maker maker = {
		.alloc_value	= revfs_value_alloc,
		.alloc_object	= revfs_object_alloc,
		.complete_object = revfs_object_complete,
	};

	revfs_values_init();
	revfs_maker = &maker;
	return 0;
}

const struct revfs_feature revfs_object_feature __refconst = {
	.kinds	= { &revfs_object_kind, &revfs_paced_kind, &revfs_field_kind },
	.init	= revfs_objects_init,
};
