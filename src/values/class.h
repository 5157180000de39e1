/* SPDX-License-Identifier: GPL-2.0 */
/* Classes, as revfs keeps them, and reading and writing their objects' fields. */
#ifndef _REVFS_CLASS_H
#define _REVFS_CLASS_H

#include "tree/fields.h"
#include "values/format.h"

/* Objects whose mode hook answers in one of this many ways share their modes. */
#define REVFS_CACHED_MODES	8

/* One field or subdirectory. */
struct revfs_class_entry {
	struct revfs_format format;	/* of type NONE for a subdirectory, or a field with ops */
	const struct revfs_field *field;	/* the provider's: follow it only inside a call */
	const struct revfs_level *level;	/* the directory that it is in */
	u32 value_size;
	bool readable : 1, writable : 1, no_dump : 1;
	bool has_ops : 1;		/* as a blob has, too */
	bool needs_lock : 1;		/* the class has no lock, and a write could tear */
	bool direct : 1;		/* a load of one member gives the number */
	bool plain : 1;			/* ... which is shown as it is, with no hook or lock */
};

/* One directory of a class. */
struct revfs_level {
	struct revfs_roster roster;
	struct revfs_layout *layout;
	const struct revfs_class_entry *parent;	/* its own entry; NULL at the top */
};

/*
 * A class, checked and copied when its first object is created. It lives as long
 * as an object's node does, which may be longer than the provider's module.
 * Constant but for the first five members.
 */
struct revfs_layout {
	refcount_t ref;
	/* Under revfs_layouts_lock: */
	struct hlist_node hashed;	/* by @class, while there are @users */
	unsigned long users;		/* objects that have not been removed */
	unsigned int next_modes;
	struct revfs_modes *modes[REVFS_CACHED_MODES];	/* counted */

	const struct revfs_class *class;	/* the provider's, like an entry's field */
	struct revfs_lock lock, seqcount;	/* a seqlock is one of each */
	size_t object_size;		/* how far into the provider's struct the class reaches */
	bool has_refresh, debug;
	bool reads_lock;		/* readers go straight to @lock, and not by @seqcount */
	unsigned int nr_entries, nr_levels;
	/* A directory's entries are together in these, and come after its own entry. */
	struct revfs_class_entry *entries;
	const char **names;
	struct revfs_roster **subdirs;
	struct revfs_chain *chains;
	struct rcu_head rcu;
	struct revfs_level levels[];
};

/* Nothing has to be done around a load of a member. */
static inline bool revfs_layout_is_bare(const struct revfs_layout *layout)
{
	return !layout->has_refresh && !layout->lock.type && !layout->seqcount.type;
}

/* Why a class was refused. */
struct revfs_class_objection {
	const char *field;		/* its name, or NULL if the class itself is wrong */
	const char *why;
};

static inline struct revfs_level *revfs_level_of(const struct revfs_object *object)
{
	return container_of((struct revfs_roster *)object->roster, struct revfs_level, roster);
}

static inline struct revfs_layout *revfs_layout_of(const struct revfs_object *object)
{
	return revfs_level_of(object)->layout;
}

static inline const struct revfs_class_entry *revfs_entry_of(const struct revfs_object *object,
							     unsigned int index)
{
	return &revfs_layout_of(object)->entries[object->roster->first + index];
}

/* An entry's index in its layout, and in a struct revfs_modes. */
static inline unsigned int revfs_entry_number(const struct revfs_class_entry *entry)
{
	return entry - entry->level->layout->entries;
}

static inline const char *revfs_entry_name(const struct revfs_class_entry *entry)
{
	return entry->level->layout->names[revfs_entry_number(entry)];
}

/* layout.c */
struct revfs_layout *revfs_layout_build(const struct revfs_class *class,
					struct revfs_class_objection *objection);
void revfs_layout_put(struct revfs_layout *layout);

/* class.c */
struct revfs_node *revfs_instance_alloc(struct revfs_dir *dir, const struct revfs_desc *desc,
					struct revfs_class_objection *objection);
int revfs_instance_add_subdirs(struct revfs_node *dir);

/* member.c */
const struct revfs_file *revfs_file_under_spinlock(void);
int revfs_members_refresh(struct revfs_object *object);
int revfs_members_read(struct revfs_object *object, const struct revfs_file *file,
		       int (*read)(struct revfs_object *object, void *arg), void *arg);
int revfs_member_fetch(struct revfs_object *object, const struct revfs_class_entry *entry,
		       void *value);
int revfs_member_store(struct revfs_object *object, const struct revfs_file *file,
		       const struct revfs_class_entry *entry, void *value);
extern const struct revfs_file_ops revfs_blob_field_ops;

/* field.c */
struct revfs_node *revfs_field_alloc(struct revfs_node *dir, unsigned int index,
				     const struct revfs_desc *desc);
struct revfs_node *revfs_entry_node(struct revfs_node *top, const struct revfs_class_entry *entry);

/* What a scan keeps while it reads fields as text. */
struct revfs_field_scan {
	struct revfs_file *dir;		/* their directory, or an ancestor within the object */
	const struct revfs_modes *modes;	/* when a set found them; NULL in a bulk read */
	struct revfs_node *last;	/* starts as NULL; put it at the end of the scan */
};

/* The field has been removed, hidden or left out. No callback can return this. */
#define REVFS_FIELD_GONE	1

int revfs_field_scan(struct revfs_field_scan *scan, const struct revfs_class_entry *entry,
		     bool refresh, struct revfs_version *version);

#endif /* _REVFS_CLASS_H */
