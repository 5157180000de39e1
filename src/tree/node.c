// SPDX-License-Identifier: GPL-2.0
/* The life of a node: its memory, name, number and references. */
#include <linux/fs.h>
#include <linux/slab.h>

#include "tree/tree.h"

#define REVFS_INO_BATCH		1024

/* A name that is too long for ->short_name, or that a rename gave. */
struct revfs_long_name {
	struct rcu_head rcu;
	char text[];
};

static struct kmem_cache *revfs_node_cache;
static atomic64_t revfs_last_ino_batch;
static DEFINE_PER_CPU(u64, revfs_last_ino);

int __init revfs_nodes_init(void)
{
	revfs_node_cache = kmem_cache_create(KBUILD_MODNAME "_node", REVFS_NODE_SIZE, 0,
					     SLAB_ACCOUNT, NULL);
	return revfs_node_cache ? 0 : -ENOMEM;
}

void revfs_nodes_exit(void)
{
	kmem_cache_destroy(revfs_node_cache);
}

/* CPUs take numbers in batches, so that creating shares no counter. */
static u64 revfs_next_ino(void)
{
	u64 *last = get_cpu_ptr(&revfs_last_ino);
	u64 ino;

	if (!(*last & (REVFS_INO_BATCH - 1)))
		*last = atomic64_fetch_add(REVFS_INO_BATCH, &revfs_last_ino_batch);
	ino = ++*last;
	put_cpu_ptr(&revfs_last_ino);
	return ino;
}

int revfs_check_name(const char *name)
{
	if (!name || !*name)
		return -EINVAL;
	if (strnlen(name, NAME_MAX + 1) > NAME_MAX)
		return -ENAMETOOLONG;
	if (strchr(name, '/') || !strcmp(name, ".") || !strcmp(name, ".."))
		return -EINVAL;
	return 0;
}

const char *revfs_name_dup(const char *name)
{
	size_t size = strlen(name) + 1;
	struct revfs_long_name *copy;

	revfs_defer_throttle();
	copy = kmalloc(struct_size(copy, text, size), GFP_KERNEL_ACCOUNT);
	return copy ? memcpy(copy->text, name, size) : NULL;
}

static void revfs_long_name_free(struct rcu_head *rcu)
{
	kfree(container_of(rcu, struct revfs_long_name, rcu));
}

void revfs_name_free(const struct revfs_node *node, const char *name)
{
	struct revfs_long_name *copy;

	if (!name || name == node->short_name)
		return;
	copy = (void *)name - offsetof(struct revfs_long_name, text);
	revfs_defer(&copy->rcu, revfs_long_name_free, sizeof(*copy) + strlen(name));
}

static void *revfs_dir_priv(const struct revfs_node *node)
{
	return READ_ONCE(revfs_as_dir(node)->priv);
}

/* The provider's code that a directory calls is its tree's hooks. */
static const void *revfs_dir_lock_class(const struct revfs_node *node)
{
	return revfs_as_dir(node)->tree->ops;
}

const struct revfs_kind revfs_dir_kind = {
	.type		= S_IFDIR,
	.access		= REVFS_AS_DIR,
	.priv		= revfs_dir_priv,
	.lock_class	= revfs_dir_lock_class,
};

static void revfs_node_init(struct revfs_node *node, unsigned int kind, umode_t mode)
{
	node->kind = kind;
	node->mode = revfs_kinds[kind]->type | (mode & S_IALLUGO);
	node->ino = revfs_next_ino();
	RCU_INIT_POINTER(node->name, node->short_name);
	refcount_set(&node->ref, 1);
	spin_lock_init(&node->lock);
}

static void revfs_dir_init(struct revfs_dir *dir, struct revfs_tree *tree)
{
	dir->rev = 1;
	dir->tree = tree;
	init_rwsem(&dir->rwsem);
	revfs_attrs_init(&dir->attrs, revfs_now());
	dir->node.attrs = &dir->attrs;
}

void revfs_root_init(struct revfs_tree *tree)
{
	revfs_node_init(&tree->root.node, REVFS_KIND_DIR, 0755);
	revfs_dir_init(&tree->root, tree);
}

static int revfs_set_first_name(struct revfs_node *node, const char *name)
{
	if (strscpy(node->short_name, name, sizeof(node->short_name)) >= 0)
		return 0;
	name = revfs_name_dup(name);
	RCU_INIT_POINTER(node->name, name);
	return name ? 0 : -ENOMEM;
}

static int revfs_node_fill(struct revfs_tree *tree, struct revfs_node *node,
			   const struct revfs_desc *desc)
{
	node->uid = desc->uid;
	node->gid = desc->gid;
	node->state = desc->flags & REVFS_HIDDEN ? REVFS_STATE_HIDDEN : REVFS_STATE_LIVE;
	node->gen = 1;
	if (tree->editable && !node->attrs) {
		node->attrs = kmalloc(sizeof(*node->attrs), GFP_KERNEL_ACCOUNT);
		if (!node->attrs)
			return -ENOMEM;
		revfs_attrs_init(node->attrs, revfs_now());
	}
	return revfs_set_first_name(node, desc->name);
}

static struct revfs_node *revfs_node_zalloc(struct revfs_tree *tree, unsigned int kind, size_t size)
{
	struct revfs_node *node;
	struct revfs_dir *dir;

	if (kind == REVFS_KIND_DIR) {
		dir = kzalloc(size, GFP_KERNEL_ACCOUNT);
		if (!dir)
			return NULL;
		revfs_dir_init(dir, tree);
		return &dir->node;
	}
	if (size <= REVFS_NODE_SIZE)
		return kmem_cache_zalloc(revfs_node_cache, GFP_KERNEL);
	node = kzalloc(size, GFP_KERNEL_ACCOUNT);
	if (node)
		node->oversized = true;
	return node;
}

/*
 * Allocate a node for @parent, without putting it there; revfs_insert() does that.
 * @size is the size of the kind's struct, whose own members start as zero. Of
 * @desc, which the caller has checked, this uses the name, mode, owner and flags.
 */
struct revfs_node *revfs_node_alloc(struct revfs_dir *parent, unsigned int kind, size_t size,
				    const struct revfs_desc *desc)
{
	struct revfs_tree *tree = parent->tree;
	struct revfs_node *node;
	int err;

	revfs_defer_throttle();
	err = revfs_charge_node(tree);
	if (err)
		return ERR_PTR(err);
	node = revfs_node_zalloc(tree, kind, size);
	if (!node) {
		revfs_uncharge_node(tree);
		return ERR_PTR(-ENOMEM);
	}
	revfs_node_init(node, kind, desc->mode);
	revfs_hold(&parent->node);
	RCU_INIT_POINTER(node->parent, parent);

	err = revfs_node_fill(tree, node, desc);
	if (err) {
		revfs_put(node);
		return ERR_PTR(err);
	}
	return node;
}

struct revfs_node *revfs_dir_alloc(struct revfs_dir *parent, const struct revfs_desc *desc)
{
	struct revfs_node *node;

	node = revfs_node_alloc(parent, REVFS_KIND_DIR, sizeof(struct revfs_dir), desc);
	if (!IS_ERR(node))
		revfs_as_dir(node)->priv = desc->priv;
	return node;
}

/* A grace period has passed, so no RCU walk is reading the node any more. */
static void revfs_node_free(struct rcu_head *rcu)
{
	struct revfs_node *node = container_of(rcu, struct revfs_node, rcu);
	const struct revfs_kind *kind = revfs_kind_of(node);

	if (kind->free)
		kind->free(node);
	if (revfs_is_root(node))
		revfs_tree_free(revfs_as_dir(node)->tree);
	else if (revfs_is_dir(node))
		kfree(revfs_as_dir(node));
	else if (node->oversized)
		kfree(node);
	else
		kmem_cache_free(revfs_node_cache, node);
}

/* Give back all that a node without references holds, except its parent. */
static noinline void revfs_node_release(struct revfs_node *node)
{
	const struct revfs_kind *kind = revfs_kind_of(node);
	struct revfs_tree *tree = revfs_tree_of(node);
	size_t bytes = revfs_is_dir(node) ? sizeof(struct revfs_dir) : REVFS_NODE_SIZE;

	if (kind->free)
		bytes += kind->size(node);
	if (kind->release)
		kind->release(node);
	if (node->attrs)
		revfs_xattrs_free(tree, node->attrs);
	if (!revfs_is_dir(node))
		kfree(node->attrs);
	revfs_name_free(node, rcu_dereference_protected(node->name, true));
	revfs_uncharge_node(tree);
	revfs_defer(&node->rcu, revfs_node_free, bytes);
}

/**
 * revfs_get() - keep a node's pointer valid
 * @node: a node that is in its tree or already held; NULL and ERR_PTR pass through
 *
 * A held node can still be removed. Calls on it then fail with ENOENT.
 *
 * Context: Any.
 * Return: @node.
 */
struct revfs_node *revfs_get(struct revfs_node *node)
{
	return IS_ERR_OR_NULL(node) ? node : revfs_hold(node);
}
EXPORT_SYMBOL_GPL(revfs_get);

/**
 * revfs_put() - drop a reference from revfs_get(), revfs_find() or revfs_get_parent()
 * @node: the node; NULL and ERR_PTR are ignored
 *
 * Context: Process context, callbacks included. Does not sleep.
 */
void revfs_put(struct revfs_node *node)
{
	/* A loop, since the last reference to a deep chain may be its leaf's. */
	while (!IS_ERR_OR_NULL(node) && refcount_dec_and_test(&node->ref)) {
		struct revfs_dir *parent = rcu_dereference_protected(node->parent, true);

		revfs_node_release(node);
		node = parent ? &parent->node : NULL;
	}
}
EXPORT_SYMBOL_GPL(revfs_put);

/**
 * revfs_ino() - a node's inode number
 * @node: the node
 *
 * Context: Any.
 * Return: A number that no other node has or will have while revfs is loaded,
 * or 0 for NULL or an ERR_PTR.
 */
u64 revfs_ino(const struct revfs_node *node)
{
	return IS_ERR_OR_NULL(node) ? 0 : node->ino;
}
EXPORT_SYMBOL_GPL(revfs_ino);

/**
 * revfs_priv() - the provider's pointer in a node
 * @node: the node
 *
 * Context: Any.
 * Return: The ``priv`` that it was created with or that revfs_set_priv() gave
 * it. For a typed value, the variable.
 */
void *revfs_priv(const struct revfs_node *node)
{
	if (IS_ERR_OR_NULL(node) || !revfs_kind_of(node)->priv)
		return NULL;
	return revfs_kind_of(node)->priv(node);
}
EXPORT_SYMBOL_GPL(revfs_priv);

/**
 * revfs_set_priv() - give a directory a pointer for revfs_priv()
 * @dir: the directory; usually the root, or the one that a mkdir hook is given
 * @priv: the pointer
 *
 * Context: Any.
 * Return: 0, or -ENOTDIR.
 */
int revfs_set_priv(struct revfs_node *dir, void *priv)
{
	int err = revfs_check_dir(dir);

	if (!err)
		WRITE_ONCE(revfs_as_dir(dir)->priv, priv);
	return err;
}
EXPORT_SYMBOL_GPL(revfs_set_priv);
