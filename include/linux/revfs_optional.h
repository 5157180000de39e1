/* SPDX-License-Identifier: GPL-2.0 */
/*
 * With REVFS_OPTIONAL, each of revfs's functions is an inline one that calls revfs if it is
 * loaded. Otherwise it does nothing, or gives -ENODEV, which the other functions pass on.
 * <linux/revfs.h> includes this file before its prototypes, which so refer to the inline ones.
 *
 * Weak symbols would be shorter. But with CONFIG_MODVERSIONS, Debian's kernels refuse a module
 * that has no checksum for a symbol that exists, and a module built without revfs has none.
 * Any kernel also refuses one whose weak symbol is in a newer namespace.
 */
#ifndef _LINUX_REVFS_OPTIONAL_H
#define _LINUX_REVFS_OPTIONAL_H

#include <linux/revfs_calls.h>

#ifdef REVFS_OPTIONAL

#include <linux/err.h>
#include <linux/llist.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

/* The variables in this file are weak, so that a module has one of each for all its files. */
extern struct revfs_client __revfs_client;
struct revfs_client __revfs_client __weak;

/* On success revfs stays loaded until this module has gone. A built-in driver never finds it. */
static noinline __maybe_unused void __revfs_connect(void)
{
#ifdef MODULE
	const struct revfs_connector *connector = __symbol_get("revfs_connector");

	if (!connector)
		return;
	connector->connect(&__revfs_client, THIS_MODULE, __revfs_abi(), sizeof(struct revfs_calls));
	module_put(connector->owner);
#endif
}

/* revfs's functions, or NULL. A call on a failed @handle is not worth a search for revfs. */
static inline const struct revfs_calls *__revfs_calls(const void *handle)
{
	if (!READ_ONCE(__revfs_client.calls) && !IS_ERR_OR_NULL(handle))
		__revfs_connect();
	/* Pairs with revfs_connect(), which has pinned revfs by then. */
	return smp_load_acquire(&__revfs_client.calls);
}

/* A function is NULL in a revfs that was built without it. */
#define __REVFS_WRAPPER(wrapper, type, name, absent, handle, parameters, arguments) \
static inline type wrapper parameters						\
{										\
	const struct revfs_calls *__calls = __revfs_calls(handle);		\
										\
	return __calls && __calls->name ? __calls->name arguments : (absent);	\
}
#define __REVFS_SAME_NAME(type, name, ...)	__REVFS_WRAPPER(name, type, name, __VA_ARGS__)
#define __REVFS_INNER_NAME(type, name, ...)	__REVFS_WRAPPER(__##name, type, name, __VA_ARGS__)

REVFS_PLAIN_CALLS(__REVFS_SAME_NAME)
REVFS_OBJECT_CALLS(__REVFS_SAME_NAME)
REVFS_ASYNC_CALLS(__REVFS_INNER_NAME)

/*
 * A provider that checks no errors frees its object in the @done of revfs_remove_async(). So
 * @done must run even if the node was never created, and in a worker, since the caller may hold
 * a lock that @done takes.
 */
struct __revfs_removal {
	struct llist_node entry;
	void (*done)(void *arg);
	void *arg;
};

extern struct llist_head __revfs_removals;
struct llist_head __revfs_removals __weak;
extern atomic_t __revfs_removals_done;
atomic_t __revfs_removals_done __weak;

static inline void __revfs_finish_removals(struct work_struct *work)
{
	struct __revfs_removal *removal, *next;

	llist_for_each_entry_safe(removal, next, llist_del_all(&__revfs_removals), entry) {
		removal->done(removal->arg);
		/* Pairs with revfs_await_removals(). */
		atomic_inc_return_release(&__revfs_removals_done);
		kfree(removal);
		cond_resched();
	}
}

extern struct work_struct __revfs_removals_work;
__weak DECLARE_WORK(__revfs_removals_work, __revfs_finish_removals);

static inline int revfs_remove_async(struct revfs_node *node, void (*done)(void *arg), void *arg)
{
	struct __revfs_removal *removal;

	if (!IS_ERR(node) || !done)
		return __revfs_remove_async(node, done, arg);
	removal = kmalloc(sizeof(*removal), GFP_KERNEL | __GFP_NOFAIL);
	*removal = (struct __revfs_removal){ .done = done, .arg = arg };
	llist_add(&removal->entry, &__revfs_removals);
	queue_work(system_long_wq, &__revfs_removals_work);
	return 0;
}

/* A @done may ask for another removal, which one flush would not wait for. */
static inline void __revfs_flush_removals(void)
{
	while (flush_work(&__revfs_removals_work))
		;
}

/* A @done of either sort of removal may ask for one of the other sort. */
static inline void revfs_await_removals(struct revfs_node *node)
{
	int done;

	do {
		done = atomic_read_acquire(&__revfs_removals_done);
		__revfs_await_removals(node);
		__revfs_flush_removals();
	} while (done != atomic_read(&__revfs_removals_done));
}

static inline void revfs_tree_destroy(struct revfs_tree *tree)
{
	struct revfs_node *root = revfs_get(revfs_tree_root(tree));

	__revfs_tree_destroy(tree);
	revfs_await_removals(root);
	revfs_put(root);
}

#endif /* REVFS_OPTIONAL */
#endif /* _LINUX_REVFS_OPTIONAL_H */
