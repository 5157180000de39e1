/* SPDX-License-Identifier: GPL-2.0 */
/* Objects: directories with children that a table implies. See fields.c. */
#ifndef _REVFS_FIELDS_H
#define _REVFS_FIELDS_H

#include "tree/tree.h"

/* A hash table with a chain for each entry. These are indexes plus one, and 0 ends a chain. */
struct revfs_chain {
	u16 first;			/* of the chain with this number */
	u16 next;			/* after the entry with this number */
};

/* The names in one directory of a class. This is revfs's own copy, and constant. */
struct revfs_roster {
	unsigned int first;		/* where its entries begin in a struct revfs_modes */
	unsigned int count;
	const char **names;		/* in table order, subdirectories included */
	struct revfs_roster **subdirs;	/* for each entry; NULL for a field */
	struct revfs_chain *chains;	/* of all entries, by name */
};

/* The mode of each entry of a class; 0 if it is left out. Constant, and mostly shared. */
struct revfs_modes {
	refcount_t ref;
	struct rcu_head rcu;
	/* Both zero in modes that are shared; see revfs_date_modes(). */
	u64 serial;			/* rises with each update of the object */
	u64 *came_back;			/* for each entry: the serial since which it is there */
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

struct revfs_object {
	struct revfs_dir dir;		/* its priv is the provider's struct */
	const struct revfs_roster *roster;	/* constant */
	struct revfs_modes __rcu *modes;	/* dir.rwsem: counted */
	struct revfs_field_nodes __rcu *nodes;	/* dir.node.lock: NULL if there are none */
	atomic_long_t notified;		/* bit n: a field whose index is n modulo the width */
	kuid_t uid;			/* dir.rwsem and dir.node.lock: the fields' owner */
	kgid_t gid;
};

static inline struct revfs_object *revfs_as_object(const struct revfs_node *node)
{
	return container_of(revfs_as_dir(node), struct revfs_object, dir);
}

/* A field's node never moves, and it holds its parent. */
static inline struct revfs_object *revfs_object_of_field(const struct revfs_node *node)
{
	return revfs_as_object(&rcu_dereference_protected(node->parent, true)->node);
}

/* The object itself, for it or for a subdirectory of it, which likewise never moves. */
static inline struct revfs_node *revfs_top_of(struct revfs_object *object)
{
	struct revfs_node *dir = &object->dir.node;

	while (dir->fixed)
		dir = &rcu_dereference_protected(dir->parent, true)->node;
	return dir;
}

/* A field's cookie and inode number both follow from its index. */
static inline unsigned int revfs_field_index(u32 cookie)
{
	return cookie - REVFS_FIRST_COOKIE;
}

static inline u64 revfs_field_ino(const struct revfs_object *object, unsigned int index)
{
	return object->dir.node.ino + 1 + index;
}

/* The mode that the class gives any of its entries now, or 0. */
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

/* The mode of an entry of this directory, or 0. */
static inline umode_t revfs_field_mode(const struct revfs_object *object, unsigned int index)
{
	return revfs_entry_mode(object, object->roster->first + index);
}

/* Call this under RCU. The node may be one whose last reference has gone. */
static inline struct revfs_node *revfs_field_node(struct revfs_object *object, unsigned int index)
{
	struct revfs_field_nodes *nodes = rcu_dereference(object->nodes);

	return nodes ? rcu_dereference(nodes->node[index]) : NULL;
}

/* fields.c */
void revfs_modes_put(struct revfs_modes *modes);
bool revfs_roster_hash(struct revfs_roster *roster, unsigned int index);
int revfs_roster_find(const struct revfs_roster *roster, const char *name, size_t len);
int revfs_field_find(const struct revfs_dir *dir, const char *name, size_t len);
bool revfs_field_is_visible(const struct revfs_object *object, unsigned int index);
struct revfs_node *revfs_field_peek(struct revfs_object *object, unsigned int index);
struct revfs_node *revfs_field_get(struct revfs_object *object, unsigned int index);
void revfs_field_forget(struct revfs_node *node);
void revfs_field_stat(struct revfs_object *object, unsigned int index, struct revfs_stat *stat);

/* object.c */
void revfs_fields_publish(struct revfs_node *dir);
void revfs_fields_hide(struct revfs_node *dir, struct revfs_drain *drain);
void revfs_fields_remove(struct revfs_node *dir, struct revfs_drain *drain);
void revfs_fields_announce_notified(struct revfs_object *object);
void revfs_fields_set_owner(struct revfs_object *object, kuid_t uid, kgid_t gid);
int revfs_object_set_modes(struct revfs_object *object, struct revfs_modes *modes);

#endif /* _REVFS_FIELDS_H */
