/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Objects: directories that show a provider's struct, as its class describes it.
 *
 * A "layout" is revfs's own copy of a class. It has a "level" for each directory, and an
 * "entry" for each field and each subdirectory. Fields are the lazy children of their
 * directory (lazy.c). A typed value is a field that is in no object (value.c).
 */
#ifndef _REVFS_CLASS_H
#define _REVFS_CLASS_H

#include <linux/semaphore.h>

#include "core/call.h"
#include "object/format.h"

static_assert(REVFS_CLASS_MAX_FIELDS <= REVFS_MAX_LAZY);

/* How many different answers of the mode hook a layout keeps, for objects to share. */
#define REVFS_CACHED_MODES	8

/* One field or subdirectory. Constant. */
struct revfs_class_entry {
	struct revfs_format format;	/* of type NONE for a subdirectory, or a field with ops */
	const struct revfs_field *field;	/* the provider's: follow it only inside a call */
	const struct revfs_level *level;	/* its directory; NULL for a typed value */
	const struct revfs_level *subdir;	/* of a subdirectory; NULL for a field */
	const char *name;
	u32 value_size;
	u16 number;			/* its index in the layout, and in a struct revfs_modes */
	/* A level's entries are also its hash table of names. Each link is an index plus one. */
	u16 chain;			/* the first entry whose name hashes to this index, or 0 */
	u16 next;			/* the next entry whose name hashes as this one's, or 0 */
	bool readable : 1, writable : 1, no_dump : 1;
	bool has_ops : 1;		/* it has the provider's callbacks, or is a blob */
	bool refreshed : 1;		/* it depends on the class's refresh hook */
	bool needs_lock : 1;		/* the class has no lock, and a write could tear */
	bool direct : 1;		/* a load of one member gives the number */
	bool plain : 1;			/* direct, and shown as a number with no hook or lock */
};

/* One directory of a class. Constant. */
struct revfs_level {
	struct revfs_layout *layout;
	const struct revfs_class_entry *parent;	/* its entry one level up; NULL at the top */
	struct revfs_class_entry *entries;	/* in the order of the provider's table */
	unsigned int count;
};

/*
 * A class, checked and copied when its first object is created. It lives as long
 * as an object's node does, which may be longer than the provider's module.
 * The members from @class on are constant.
 */
struct revfs_layout {
	refcount_t ref;
	/* Under revfs_layouts_lock: */
	struct hlist_node hashed;	/* by @class, while there are @users */
	unsigned long users;		/* objects that have not been removed */
	unsigned int next_modes;
	struct revfs_modes *modes[REVFS_CACHED_MODES];	/* counted */

	const struct revfs_class *class;	/* the provider's: follow it only inside a call */
	char module[MODULE_NAME_LEN];	/* the module that creates its objects */
	struct revfs_lock lock, seqcount;	/* a seqlock is split into these two */
	size_t object_size;		/* how far into the provider's struct the class reaches */
	bool debug;
	bool marks_refreshed;		/* some field has .refreshed */
	bool reads_lock;		/* readers take @lock without trying @seqcount first */
	unsigned int nr_entries, nr_levels;
	/* A directory's entries are together, and come after its own entry. */
	struct revfs_class_entry *entries;
	struct rcu_head rcu;
	struct revfs_level levels[];
};

/* The mode of each entry of a class; 0 if it is left out. Constant, and mostly shared. */
struct revfs_modes {
	refcount_t ref;
	struct rcu_head rcu;
	/* The next two are zero in modes that are shared; see revfs_date_modes(). */
	u64 serial;			/* rises with each update of the object */
	u64 *came_back;			/* for each entry: the serial at which it last came back */
	umode_t mode[];
};

static inline u64 revfs_came_back(const struct revfs_modes *modes, unsigned int number)
{
	return modes->came_back ? modes->came_back[number] : 0;
}

/* The fields that have a node just now. These pointers hold no references. */
struct revfs_field_nodes {
	struct rcu_head rcu;
	unsigned int count;
	struct revfs_node __rcu *node[];
};

/* An object, or a subdirectory of one. */
struct revfs_object {
	struct revfs_dir dir;		/* its priv is the provider's struct */
	const struct revfs_level *level;	/* constant */
	struct revfs_modes __rcu *modes;	/* dir.rwsem: counted */
	struct revfs_field_nodes __rcu *nodes;	/* dir.node.lock: NULL if there are none */
	atomic_long_t notified;		/* a bit for each notified index, modulo BITS_PER_LONG */
	kuid_t uid;			/* dir.rwsem and dir.node.lock: the fields' owner */
	kgid_t gid;
};

static inline struct revfs_object *revfs_as_object(const struct revfs_node *node)
{
	return container_of(revfs_as_dir(node), struct revfs_object, dir);
}

/* The top directory of an object whose class has a ->refresh_ms. */
struct revfs_paced_object {
	struct revfs_object object;
	/*
	 * Held across the refresh hook. To lockdep, mutexes here would all be one, and would link
	 * the locks of unrelated providers. The call that the hook runs in has a class already.
	 */
	struct semaphore turn;
	ktime_t due;			/* turn: the hook may not run before this */
	int err;			/* turn: what readers get until then */
};

static inline struct revfs_paced_object *revfs_as_paced(const struct revfs_node *node)
{
	return container_of(revfs_as_object(node), struct revfs_paced_object, object);
}

static inline struct revfs_object *revfs_object_of_field(const struct revfs_node *node)
{
	return container_of(revfs_fixed_parent(node), struct revfs_object, dir);
}

/* The top directory of an object, given that directory or any of its subdirectories. */
static inline struct revfs_node *revfs_top_of(struct revfs_object *object)
{
	struct revfs_node *dir = &object->dir.node;

	while (dir->fixed)
		dir = &revfs_fixed_parent(dir)->node;
	return dir;
}

/* The present mode of the entry with this number in the layout; 0 if it is left out. */
static inline umode_t revfs_entry_mode(const struct revfs_object *object, unsigned int number)
{
	umode_t mode;

	rcu_read_lock();
	mode = rcu_dereference(object->modes)->mode[number];
	rcu_read_unlock();
	return mode;
}

/* Whether an entry has been there without a break since the object had the modes @then. */
static inline bool revfs_entry_has_stayed(const struct revfs_object *object, unsigned int number,
					  const struct revfs_modes *then)
{
	const struct revfs_modes *now;
	bool stayed;

	rcu_read_lock();
	now = rcu_dereference(object->modes);
	stayed = now->mode[number] && revfs_came_back(now, number) <= then->serial;
	rcu_read_unlock();
	return stayed;
}

/* Like revfs_entry_mode(), for the entry with this index in the object's own level. */
static inline umode_t revfs_field_mode(const struct revfs_object *object, unsigned int index)
{
	return revfs_entry_mode(object, object->level->entries[index].number);
}

/* The field's node or NULL, under RCU. The node's last reference may have gone already. */
static inline struct revfs_node *revfs_field_node(struct revfs_object *object, unsigned int index)
{
	struct revfs_field_nodes *nodes = rcu_dereference(object->nodes);

	return nodes ? rcu_dereference(nodes->node[index]) : NULL;
}

/* A provider's struct and what guards it, as member.c needs them. Use it inside one call. */
struct revfs_members {
	void *data;
	struct revfs_node *node;	/* its ->lock stands in if there is no @lock */
	u32 lock_type;			/* enum revfs_lock_type */
	void *lock;
	seqcount_t *seqcount;		/* or NULL */
	bool reads_lock;		/* as in struct revfs_layout */
};

/* The node of a field that has no ops, or of a typed value. All constant. */
struct revfs_field_file {
	struct revfs_node node;
	const struct revfs_class_entry *entry;
	void *data;			/* the provider's struct, or the value's variable */
};

static inline struct revfs_field_file *revfs_as_field(const struct revfs_node *node)
{
	return container_of((struct revfs_node *)node, struct revfs_field_file, node);
}

/* check.c */
const char *revfs_field_objection(const struct revfs_field *field);
const char *revfs_class_objection(const struct revfs_class *class);

/* layout.c */
const char *revfs_fill_entry(struct revfs_class_entry *entry, const struct revfs_field *field,
			     bool has_lock, struct revfs_lock seqcount);
int revfs_level_find(const struct revfs_level *level, const char *name, size_t len);
struct revfs_layout *revfs_layout_build(const struct revfs_class *class, const char *module,
					struct revfs_objection *objection);
void revfs_layout_put(struct revfs_layout *layout);

/* class.c */
void revfs_modes_put(struct revfs_modes *modes);
void revfs_layout_unuse(struct revfs_layout *layout);

/* lazy.c */
extern const struct revfs_lazy_ops revfs_fields_lazy_ops;
bool revfs_field_is_visible(const struct revfs_dir *dir, u64 index);
struct revfs_node *revfs_field_peek(struct revfs_object *object, unsigned int index);
struct revfs_node *revfs_field_get(struct revfs_dir *dir, unsigned int index);

/* change.c */
void revfs_fields_set_visible(struct revfs_dir *dir, bool visible, struct revfs_drain *drain);
void revfs_fields_remove(struct revfs_dir *dir, struct revfs_drain *drain);
void revfs_fields_set_owner(struct revfs_dir *dir, kuid_t uid, kgid_t gid);
void revfs_fields_announce_notified(struct revfs_dir *dir);
int revfs_object_set_modes(struct revfs_object *object, struct revfs_modes *modes);

/* refresh.c */
int revfs_refresh_object(struct revfs_object *dir);

/* member.c */
void revfs_object_members(struct revfs_object *object, struct revfs_members *members);
int revfs_members_read(const struct revfs_members *members, const struct revfs_file *file,
		       int (*read)(const struct revfs_members *members, void *arg), void *arg);
int revfs_member_fetch(const struct revfs_members *members, const struct revfs_class_entry *entry,
		       void *value);
int revfs_member_store(const struct revfs_members *members, const struct revfs_file *file,
		       const struct revfs_class_entry *entry, void *value);
extern const struct revfs_file_ops revfs_blob_field_ops;

/* field.c */
extern struct revfs_kind revfs_field_kind;
struct revfs_node *revfs_field_file_alloc(struct revfs_dir *dir, const struct revfs_desc *desc,
					  const struct revfs_class_entry *entry, void *data);
int revfs_field_show(const struct revfs_members *members, const struct revfs_file *file,
		     const struct revfs_class_entry *entry, struct revfs_version *version);

/* Take the text of a field whose entry is plain. The caller is inside a call. */
static __always_inline void revfs_show_plain(const struct revfs_class_entry *entry, void *data,
					     struct revfs_version *version)
{
	const struct revfs_format *format = &entry->format;

	revfs_print_scalar(format, revfs_load(format->type, data + format->offset), version);
}

/* value.c */
void revfs_values_init(void);
struct revfs_node *revfs_value_alloc(struct revfs_dir *dir, const struct revfs_desc *desc,
				     struct revfs_objection *objection);
void revfs_value_members(struct revfs_node *node, struct revfs_members *members);
const void *revfs_field_lock_class(const struct revfs_node *node);
void revfs_field_release(struct revfs_node *node);

#endif /* _REVFS_CLASS_H */
