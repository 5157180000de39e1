/* SPDX-License-Identifier: GPL-2.0 */
/* A shrinker for a list_lru that has a list for each cgroup. */
#ifndef _REVFS_COMPAT_SHRINKER_H
#define _REVFS_COMPAT_SHRINKER_H

#include <linux/list_lru.h>
#include <linux/shrinker.h>
#include <linux/slab.h>

#include "compat/probed.h"

#ifdef HAVE_LIST_LRU_OBJ
#define compat_list_lru_add_obj list_lru_add_obj
#define compat_list_lru_del_obj list_lru_del_obj
#else
#define compat_list_lru_add_obj list_lru_add
#define compat_list_lru_del_obj list_lru_del
#endif

/* This defines fn_op(): fn with the signature that this kernel calls. */
#ifdef HAVE_LRU_ISOLATE_LOCK
#define COMPAT_LRU_ISOLATE(fn)							\
static enum lru_status fn##_op(struct list_head *item, struct list_lru_one *list, \
			       spinlock_t *lock, void *arg)			\
{ return fn(item, list, arg); }
#else
#define COMPAT_LRU_ISOLATE(fn)							\
static enum lru_status fn##_op(struct list_head *item, struct list_lru_one *list, void *arg) \
{ return fn(item, list, arg); }
#endif

typedef unsigned long compat_shrink_fn(struct shrinker *shrinker, struct shrink_control *sc);

#define COMPAT_SHRINKER_FLAGS (SHRINKER_MEMCG_AWARE | SHRINKER_NUMA_AWARE)

#ifdef HAVE_SHRINKER_ALLOC
#define compat_shrinker_free shrinker_free

/* Set up @lru and register its shrinker; or return NULL. */
static inline struct shrinker *compat_lru_shrinker_create(struct list_lru *lru,
							  compat_shrink_fn *count,
							  compat_shrink_fn *scan, const char *name)
{
	struct shrinker *shrinker = shrinker_alloc(COMPAT_SHRINKER_FLAGS, "%s", name);

	if (!shrinker || list_lru_init_memcg(lru, shrinker)) {
		shrinker_free(shrinker);
		return NULL;
	}
	shrinker->count_objects = count;
	shrinker->scan_objects = scan;
	shrinker_register(shrinker);
	return shrinker;
}
#else
static inline void compat_shrinker_free(struct shrinker *shrinker)
{
	unregister_shrinker(shrinker);
	kfree(shrinker);
}

static inline unsigned long compat_count_nothing(struct shrinker *shrinker,
						 struct shrink_control *sc)
{
	return 0;
}

/* The list needs the shrinker's id, which only registering gives. Until then, count nothing. */
static inline struct shrinker *compat_lru_shrinker_create(struct list_lru *lru,
							  compat_shrink_fn *count,
							  compat_shrink_fn *scan, const char *name)
{
	struct shrinker *shrinker = kzalloc(sizeof(*shrinker), GFP_KERNEL);

	if (!shrinker)
		return NULL;
	shrinker->count_objects = compat_count_nothing;
	shrinker->scan_objects = scan;
	shrinker->seeks = DEFAULT_SEEKS;
	shrinker->flags = COMPAT_SHRINKER_FLAGS;
	if (register_shrinker(shrinker, "%s", name) || list_lru_init_memcg(lru, shrinker)) {
		compat_shrinker_free(shrinker);
		return NULL;
	}
	/* Reclaim that calls @count must find the list set up. */
	smp_store_release(&shrinker->count_objects, count);
	return shrinker;
}
#endif

#endif /* _REVFS_COMPAT_SHRINKER_H */
