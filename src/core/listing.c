// SPDX-License-Identifier: GPL-2.0
/* Listing a directory, for readdir and for scans. */
#include "core/tree.h"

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
 * on, lazy children first. None means the end. With @hold, each entry holds
 * its node if it has one, and a directory ends the run, since the caller will go
 * down into it.
 */
void revfs_copy_entries(struct revfs_dir *dir, const void *tag, u32 cookie,
			struct revfs_listing *listing, bool hold)
{
	const struct revfs_lazy_ops *lazy = revfs_lazy_ops_of(&dir->node);
	unsigned int index = revfs_lazy_index(max_t(u32, cookie, REVFS_FIRST_COOKIE));

	listing->count = 0;
	listing->used = 0;
	down_read(&dir->rwsem);
	if (!revfs_has_left(dir, tag) && (!lazy || lazy->list(dir, index, listing, hold)))
		revfs_copy_children(dir, tag, cookie, listing, hold);
	up_read(&dir->rwsem);
}
