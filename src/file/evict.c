// SPDX-License-Identifier: GPL-2.0
/*
 * Old versions of large values, as memory that can be reclaimed.
 *
 * A reader keeps the version that it has begun to read, for as long as it likes, but the
 * pages are charged to their writer. So a version that only readers hold goes on an LRU,
 * where reclaim in the writer's cgroup finds it. Eviction empties the version's top table,
 * and its readers get ESTALE.
 *
 * A reader may stall while it copies to user space, so it holds one page at a time, and
 * never the tables.
 */
#include <linux/mm.h>
#include <linux/slab.h>

#include "compat/shrinker.h"
#include "file/blob.h"

static struct kmem_cache *revfs_table_cache;
static struct list_lru revfs_old_versions;
static struct shrinker *revfs_shrinker;

static struct revfs_blob *revfs_blob_of(struct revfs_table *table)
{
	return (void *)table - offsetof(struct revfs_blob, data);
}

/* Allocate an empty table with one reference, or return NULL. */
struct revfs_blob *revfs_table_alloc(unsigned int height, size_t len)
{
	struct revfs_blob *blob;

	blob = kmem_cache_alloc_lru(revfs_table_cache, &revfs_old_versions,
				    GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN);
	if (!blob)
		return NULL;
	blob->height = height;
	blob->len = len;
	refcount_set(&blob->ref, 1);
	INIT_LIST_HEAD(&revfs_table_of(blob)->lru);
	spin_lock_init(&revfs_table_of(blob)->lock);
	return blob;
}

/* The recursion through revfs_blob_put() is five levels deep for a value of 1 GiB. */
static void revfs_table_empty(struct revfs_blob *blob)
{
	void **slots = revfs_table_of(blob)->slots;

	for (int i = 0; i < REVFS_TABLE_SLOTS; i++) {
		if (blob->height > 1)
			revfs_blob_put(slots[i]);
		else if (slots[i])
			put_page(slots[i]);
	}
}

void revfs_table_free(struct revfs_blob *blob)
{
	struct revfs_table *table = revfs_table_of(blob);

	if (table->evictable)
		compat_list_lru_del_obj(&revfs_old_versions, &table->lru);
	if (!table->evicted)
		revfs_table_empty(blob);
	kmem_cache_free(revfs_table_cache, blob);
}

/* From now on, nobody but readers will use @blob, which the caller holds, or which is NULL. */
void revfs_blob_allow_eviction(struct revfs_blob *blob)
{
	if (!blob || !blob->height)
		return;
	revfs_table_of(blob)->evictable = true;
	compat_list_lru_add_obj(&revfs_old_versions, &revfs_table_of(blob)->lru);
}

/* Take a reference to the page with byte @pos. Returns NULL if the version has been evicted. */
struct page *revfs_table_get_page(struct revfs_blob *blob, size_t pos)
{
	struct revfs_table *table = revfs_table_of(blob);
	struct page *page = NULL;

	spin_lock(&table->lock);
	if (!table->evicted) {
		page = revfs_table_page(blob, pos);
		get_page(page);
	}
	spin_unlock(&table->lock);
	return page;
}

static enum lru_status revfs_isolate_version(struct list_head *item, struct list_lru_one *list,
					     void *victims)
{
	/* A table with no references is being freed, by a task that waits for the list's lock. */
	if (!refcount_inc_not_zero(&revfs_blob_of(list_entry(item, struct revfs_table, lru))->ref))
		return LRU_SKIP;
	list_lru_isolate_move(list, item, victims);
	return LRU_REMOVED;
}

COMPAT_LRU_ISOLATE(revfs_isolate_version)

static unsigned long revfs_evict_versions(struct shrinker *shrinker, struct shrink_control *sc)
{
	struct revfs_table *table, *next;
	unsigned long count;
	LIST_HEAD(victims);

	count = list_lru_shrink_walk(&revfs_old_versions, sc, revfs_isolate_version_op, &victims);
	list_for_each_entry_safe(table, next, &victims, lru) {
		list_del_init(&table->lru);
		spin_lock(&table->lock);
		table->evicted = true;
		spin_unlock(&table->lock);
		revfs_table_empty(revfs_blob_of(table));
		revfs_blob_put(revfs_blob_of(table));
		cond_resched();
	}
	return count;
}

static unsigned long revfs_count_versions(struct shrinker *shrinker, struct shrink_control *sc)
{
	unsigned long count = list_lru_shrink_count(&revfs_old_versions, sc);

	if (!count)
		return SHRINK_EMPTY;
	/* Eviction fails a reader, so only a real shortage may cause it, and not drop_caches. */
	return current->flags & PF_MEMALLOC ? count : 0;
}

int __init revfs_blobs_init(void)
{
	size_t size = sizeof(struct revfs_blob) + sizeof(struct revfs_table);

	revfs_table_cache = kmem_cache_create(KBUILD_MODNAME "_table", size, 0, SLAB_ACCOUNT, NULL);
	if (!revfs_table_cache)
		return -ENOMEM;
	revfs_shrinker = compat_lru_shrinker_create(&revfs_old_versions, revfs_count_versions,
						    revfs_evict_versions, KBUILD_MODNAME);
	if (revfs_shrinker)
		return 0;
	kmem_cache_destroy(revfs_table_cache);
	return -ENOMEM;
}

void revfs_blobs_exit(void)
{
	compat_shrinker_free(revfs_shrinker);
	list_lru_destroy(&revfs_old_versions);
	kmem_cache_destroy(revfs_table_cache);
}
