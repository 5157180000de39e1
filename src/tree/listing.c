// SPDX-License-Identifier: GPL-2.0
/* Listing a directory, for readdir and for scans. */
#include <linux/fs.h>

#include "tree/fields.h"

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

static void revfs_copy_children(struct revfs_dir *dir, const void *tag, u32 cookie,
				struct revfs_listing *listing, bool hold)
{
	struct revfs_node *node = revfs_index_from(dir, tag, cookie);

	for (; revfs_index_has(dir, tag, node); node = revfs_index_next(node)) {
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
void revfs_copy_entries(struct revfs_dir *dir, const void *tag, u32 cookie,
			struct revfs_listing *listing, bool hold)
{
	listing->count = 0;
	listing->used = 0;
	down_read(&dir->rwsem);
	if (!revfs_has_left(dir, tag) &&
	    (!revfs_is_object(&dir->node) ||
	     revfs_copy_fields(revfs_as_object(&dir->node), cookie, listing, hold)))
		revfs_copy_children(dir, tag, cookie, listing, hold);
	up_read(&dir->rwsem);
}
