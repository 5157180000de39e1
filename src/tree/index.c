// SPDX-License-Identifier: GPL-2.0
/*
 * A directory's index: one rbtree that serves both lookup and readdir.
 *
 * The key is a 31-bit cookie: 23 bits of a keyed hash of the name, then 8 bits
 * that tell colliding names apart. A node keeps its cookie while it stays put,
 * and no two share one, so a reader can resume anywhere, under any churn, with
 * a position that fits a 32-bit off_t and says nothing of kernel addresses.
 */
#include <linux/fs.h>
#include <linux/random.h>
#include <linux/siphash.h>

#include "tree/fields.h"

#define REVFS_BUCKET_SIZE	256
/* The cookies below the first bucket are for ".", ".." and an object's fields. */
#define REVFS_FIRST_BUCKET \
	DIV_ROUND_UP(REVFS_FIRST_COOKIE + REVFS_CLASS_MAX_FIELDS, REVFS_BUCKET_SIZE)
#define REVFS_BUCKETS		(INT_MAX / REVFS_BUCKET_SIZE - REVFS_FIRST_BUCKET)

static hsiphash_key_t revfs_hash_key __ro_after_init;

void __init revfs_index_init(void)
{
	get_random_bytes(&revfs_hash_key, sizeof(revfs_hash_key));
}

/* The first cookie of a name's bucket. */
static u32 revfs_bucket(const char *name, size_t len)
{
	u32 hash = hsiphash(name, len, &revfs_hash_key);

	return (REVFS_FIRST_BUCKET + reciprocal_scale(hash, REVFS_BUCKETS)) * REVFS_BUCKET_SIZE;
}

/* The first child whose cookie is at least @cookie. */
struct revfs_node *revfs_index_from(const struct revfs_dir *dir, u32 cookie)
{
	struct rb_node *rb = dir->children.rb_node;
	struct revfs_node *found = NULL;

	lockdep_assert(lockdep_is_held(&dir->rwsem) || lockdep_is_held_type(&dir->tree->rwsem, 0));

	while (rb) {
		struct revfs_node *node = rb_entry(rb, struct revfs_node, rb);

		if (node->cookie == cookie)
			return node;
		if (node->cookie > cookie) {
			found = node;
			rb = rb->rb_left;
		} else {
			rb = rb->rb_right;
		}
	}
	return found;
}

struct revfs_node *revfs_index_next(const struct revfs_node *node)
{
	return rb_entry_safe(rb_next(&node->rb), struct revfs_node, rb);
}

#define revfs_for_each_in_bucket(node, dir, bucket)				\
	for (node = revfs_index_from(dir, bucket);				\
	     node && node->cookie - (bucket) < REVFS_BUCKET_SIZE;		\
	     node = revfs_index_next(node))

/* The child with this name, visible or not, unless it is a field. @name need not end in a NUL. */
struct revfs_node *revfs_index_find(const struct revfs_dir *dir, const char *name, size_t len)
{
	u32 bucket = revfs_bucket(name, len);
	struct revfs_node *node;

	revfs_for_each_in_bucket(node, dir, bucket) {
		const char *other = revfs_name(dir, node);

		if (!strncmp(other, name, len) && !other[len])
			return node;
	}
	return NULL;
}

/* The child or field with this name, visible or not, and held; or NULL, or an ERR_PTR. */
struct revfs_node *revfs_get_child(struct revfs_dir *dir, const char *name, size_t len)
{
	int index = revfs_field_find(dir, name, len);
	struct revfs_node *node;

	if (index < 0)
		return revfs_get(revfs_index_find(dir, name, len));
	node = revfs_field_get(revfs_as_object(&dir->node), index);
	return node == ERR_PTR(-ENOENT) ? NULL : node;
}

/* Choose the cookie for a new name. It stays free while the caller holds the lock. */
int revfs_index_reserve(const struct revfs_dir *dir, const char *name, u32 *cookie)
{
	u32 bucket = revfs_bucket(name, strlen(name)), free = bucket;
	struct revfs_node *node;

	lockdep_assert_held_write(&dir->rwsem);

	if (revfs_is_object(&dir->node) && revfs_field_find(dir, name, strlen(name)) >= 0)
		return -EEXIST;
	revfs_for_each_in_bucket(node, dir, bucket) {
		if (!strcmp(revfs_name(dir, node), name))
			return -EEXIST;
		if (node->cookie == free)
			free++;
	}
	if (free - bucket == REVFS_BUCKET_SIZE)
		return -ENOSPC;
	*cookie = free;
	return 0;
}

static bool revfs_cookie_less(struct rb_node *a, const struct rb_node *b)
{
	return rb_entry(a, struct revfs_node, rb)->cookie <
	       rb_entry(b, struct revfs_node, rb)->cookie;
}

void revfs_index_insert(struct revfs_dir *dir, struct revfs_node *node)
{
	lockdep_assert_held(&dir->tree->rwsem);
	lockdep_assert_held_write(&dir->rwsem);

	rb_add(&node->rb, &dir->children, revfs_cookie_less);
}

void revfs_index_erase(struct revfs_dir *dir, struct revfs_node *node)
{
	lockdep_assert_held(&dir->tree->rwsem);
	lockdep_assert_held_write(&dir->rwsem);

	rb_erase(&node->rb, &dir->children);
}

/* Add an entry with this name, for the caller to fill in; or return NULL if there is no room. */
static __always_inline struct revfs_entry *revfs_add_entry(struct revfs_listing *listing,
							   const char *name)
{
	struct revfs_entry *entry = &listing->entries[listing->count];
	size_t len = strlen(name);

	if (listing->count == ARRAY_SIZE(listing->entries) ||
	    listing->used + len > sizeof(listing->names))
		return NULL;
	memcpy(listing->names + listing->used, name, len);
	entry->name_offset = listing->used;
	entry->name_len = len;
	listing->used += len;
	listing->count++;
	return entry;
}

/* Returns false if the listing is full. */
static bool revfs_copy_fields(struct revfs_object *object, u32 cookie,
			      struct revfs_listing *listing, bool hold)
{
	unsigned int index = revfs_field_index(max_t(u32, cookie, REVFS_FIRST_COOKIE));

	for (; index < object->roster->count; index++) {
		struct revfs_entry *entry;

		if (!revfs_field_is_visible(object, index))
			continue;
		entry = revfs_add_entry(listing, object->roster->names[index]);
		if (!entry)
			return false;
		entry->node = hold ? revfs_field_peek(object, index) : NULL;
		entry->ino = revfs_field_ino(object, index);
		entry->cookie = REVFS_FIRST_COOKIE + index;
		entry->type = DT_REG;
	}
	return true;
}

static void revfs_copy_children(struct revfs_dir *dir, u32 cookie, struct revfs_listing *listing,
				bool hold)
{
	struct revfs_node *node;

	for (node = revfs_index_from(dir, cookie); node; node = revfs_index_next(node)) {
		struct revfs_entry *entry;

		if (!revfs_is_visible(node))
			continue;
		entry = revfs_add_entry(listing, revfs_name(dir, node));
		if (!entry)
			break;
		entry->node = hold ? revfs_hold(node) : NULL;
		entry->ino = node->ino;
		entry->cookie = node->cookie;
		entry->type = S_DT(READ_ONCE(node->mode));
		if (hold && revfs_is_dir(node))
			break;
	}
}

/*
 * The one iterator over a directory: copy the next visible entries from @cookie
 * on, an object's fields first. None means the end. With @hold, each entry holds
 * its node if it has one, and a directory ends the run, since the caller will go
 * down into it.
 */
void revfs_copy_entries(struct revfs_dir *dir, u32 cookie, struct revfs_listing *listing, bool hold)
{
	listing->count = 0;
	listing->used = 0;
	down_read(&dir->rwsem);
	if (!revfs_is_object(&dir->node) ||
	    revfs_copy_fields(revfs_as_object(&dir->node), cookie, listing, hold))
		revfs_copy_children(dir, cookie, listing, hold);
	up_read(&dir->rwsem);
}
