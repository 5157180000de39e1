// SPDX-License-Identifier: GPL-2.0
/* The life of a node: its memory, name, number and references. */
#include "core/guard.h"

#define REVFS_INO_BATCH		1024U

/* A name that is too long for ->short_name, or that a rename gave. */
struct revfs_long_name {
	struct rcu_head rcu;
	char text[];
};

struct revfs_ino_batch {
	u64 next, end;
};

const struct revfs_kind *revfs_kinds[] __ro_after_init = { &revfs_dir_kind };
static unsigned int revfs_nr_kinds __ro_after_init = 1;
static struct kmem_cache *revfs_node_cache;
static atomic64_t revfs_last_ino;
static DEFINE_PER_CPU(struct revfs_ino_batch, revfs_ino_batch);

int __init revfs_nodes_init(void)
{
	revfs_node_cache = kmem_cache_create(KBUILD_MODNAME "_node", REVFS_NODE_SIZE, 0,
					     SLAB_ACCOUNT, NULL);
	return revfs_node_cache ? 0 : -ENOMEM;
}

int __init revfs_register_kinds(struct revfs_kind *const *kinds)
{
	for (struct revfs_kind *kind; (kind = *kinds); kinds++) {
		if (WARN_ON(revfs_nr_kinds == ARRAY_SIZE(revfs_kinds)))
			return -ENOSPC;
		kind->index = revfs_nr_kinds++;
		revfs_kinds[kind->index] = kind;
		if (!kind->cache_name)
			continue;
		kind->cache = kmem_cache_create(kind->cache_name, kind->cache_size, 0,
						SLAB_ACCOUNT, NULL);
		if (!kind->cache)
			return -ENOMEM;
	}
	return 0;
}

void revfs_nodes_exit(void)
{
	for (unsigned int i = 0; i < revfs_nr_kinds; i++)
		kmem_cache_destroy(revfs_kinds[i]->cache);
	kmem_cache_destroy(revfs_node_cache);
}

/* Return the first of @count new inode numbers. Each CPU takes a batch, to share no counter. */
static u64 revfs_take_inos(unsigned int count)
{
	struct revfs_ino_batch *batch = get_cpu_ptr(&revfs_ino_batch);
	unsigned int size = max(count, REVFS_INO_BATCH);
	u64 ino;

	if (batch->end - batch->next < count) {
		batch->next = atomic64_fetch_add(size, &revfs_last_ino) + 1;
		batch->end = batch->next + size;
	}
	ino = batch->next;
	batch->next += count;
	put_cpu_ptr(&revfs_ino_batch);
	return ino;
}

int revfs_check_name(const char *name)
{
	size_t len;

	if (!name)
		return -EINVAL;
	len = strchrnul(name, '/') - name;
	if (len > NAME_MAX)
		return -ENAMETOOLONG;
	if (!len || name[len] || (len <= 2 && name[0] == '.' && name[len - 1] == '.'))
		return -EINVAL;
	return 0;
}

const char *revfs_name_dup(const char *name)
{
	size_t size = strlen(name) + 1;
	struct revfs_long_name *copy;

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

void *revfs_dir_priv(const struct revfs_node *node)
{
	return READ_ONCE(revfs_as_dir(node)->priv);
}

/* Directories and users' links call only the tree's hooks, so those are their lockdep class. */
const void *revfs_hooks_lock_class(const struct revfs_node *node)
{
	return revfs_tree_of(node)->ops;
}

const struct revfs_kind revfs_dir_kind = {
	.type		= S_IFDIR,
	.priv		= revfs_dir_priv,
	.lock_class	= revfs_hooks_lock_class,
};

static void revfs_node_init(struct revfs_node *node, const struct revfs_kind *kind, umode_t mode)
{
	node->kind = kind->index;
	node->mode = kind->type | (mode & S_IALLUGO);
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
	revfs_node_init(&tree->root.node, &revfs_dir_kind, 0755);
	tree->root.node.ino = revfs_take_inos(1);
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

/* Below a child of a tagged directory the tag is the parent's, and revfs_insert() sets it. */
static int revfs_tag_init(struct revfs_node *node, const struct revfs_desc *desc)
{
	struct revfs_tagged_attrs *tagged;

	node->checks_open = true;
	if (desc->flags & REVFS_LAZY_NODE)
		return 0;
	tagged = kzalloc(sizeof(*tagged), GFP_KERNEL_ACCOUNT);
	if (!tagged)
		return -ENOMEM;
	revfs_attrs_init(&tagged->attrs, revfs_now());
	tagged->tag = desc->tag;
	node->attrs = &tagged->attrs;
	node->has_tag = true;
	return 0;
}

/* Most of a provider's files need no attrs, and most directories only the embedded ones. */
static int revfs_first_attrs(struct revfs_dir *parent, struct revfs_node *node,
			     const struct revfs_desc *desc)
{
	if (unlikely(parent->node.tagged || parent->node.has_tag || parent->node.ordered))
		return parent->node.ordered ? revfs_order_init(node) : revfs_tag_init(node, desc);
	if (!parent->tree->editable || node->attrs)
		return 0;
	node->attrs = kmalloc(sizeof(*node->attrs), GFP_KERNEL_ACCOUNT);
	if (!node->attrs)
		return -ENOMEM;
	revfs_attrs_init(node->attrs, revfs_now());
	return 0;
}

/* A lazy child keeps the owner in @desc, however its directory has been chowned. */
static void revfs_inherit_owner(struct revfs_dir *parent, struct revfs_node *node,
				const struct revfs_desc *desc)
{
	if (desc->flags & REVFS_LAZY_NODE)
		return;
	if (revfs_is_dir(node))
		revfs_as_dir(node)->delegated = true;
	if ((desc->flags & REVFS_BY_USER) || !uid_eq(desc->uid, GLOBAL_ROOT_UID) ||
	    !gid_eq(desc->gid, GLOBAL_ROOT_GID))
		return;
	spin_lock(&parent->node.lock);
	node->uid = parent->node.uid;
	node->gid = parent->node.gid;
	spin_unlock(&parent->node.lock);
}

/* Give a new node the first of @count numbers. The rest are for its lazy children. */
int revfs_number_node(struct revfs_tree *tree, struct revfs_node *node, unsigned int count)
{
	node->ino = revfs_take_inos(count);
	return unlikely(tree->flags & REVFS_TREE_HANDLES) ? revfs_index_number(node) : 0;
}

static struct revfs_node *revfs_node_zalloc(struct revfs_tree *tree, const struct revfs_kind *kind,
					    size_t size)
{
	struct revfs_node *node;
	struct revfs_dir *dir;

	if (S_ISDIR(kind->type)) {
		if (kind->cache)
			dir = kmem_cache_zalloc(kind->cache, GFP_KERNEL);
		else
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
 * @desc, which the caller has checked, this uses the name, mode, owner, flags and tag.
 * A directory with lazy children has no number yet: give it to revfs_number_node().
 */
struct revfs_node *revfs_node_alloc(struct revfs_dir *parent, const struct revfs_kind *kind,
				    size_t size, const struct revfs_desc *desc)
{
	struct revfs_tree *tree = parent->tree;
	struct revfs_node *node;
	int err;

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
	node->uid = desc->uid;
	node->gid = desc->gid;
	if (unlikely(READ_ONCE(parent->delegated)))
		revfs_inherit_owner(parent, node, desc);
	node->state = desc->flags & REVFS_HIDDEN ? REVFS_STATE_HIDDEN : REVFS_STATE_LIVE;
	node->gen = 1;

	err = revfs_first_attrs(parent, node, desc);
	if (!err)
		err = revfs_set_first_name(node, desc->name);
	if (!err && !kind->lazy && !(desc->flags & REVFS_LAZY_NODE))
		err = revfs_number_node(tree, node, 1);
	if (err) {
		revfs_put(node);
		return ERR_PTR(err);
	}
	return node;
}

struct revfs_node *revfs_dir_alloc(struct revfs_dir *parent, const struct revfs_desc *desc)
{
	struct revfs_node *node;

	node = revfs_node_alloc(parent, &revfs_dir_kind, sizeof(struct revfs_dir), desc);
	if (!IS_ERR(node)) {
		revfs_as_dir(node)->priv = desc->priv;
		node->tagged = !!(desc->flags & REVFS_TAGGED);
	}
	return node;
}

/* A grace period has passed, so no RCU walk is reading the node any more. */
static void revfs_node_free(struct rcu_head *rcu)
{
	struct revfs_node *node = container_of(rcu, struct revfs_node, rcu);
	const struct revfs_kind *kind = revfs_kind_of(node);

	if (kind->free)
		kind->free(node);
	/* A walk reads the tag, which is among the attrs, to work out a link's body. */
	if (!revfs_is_dir(node) || node->attrs != &revfs_as_dir(node)->attrs)
		kfree(node->attrs);
	if (revfs_is_root(node))
		revfs_tree_free(revfs_as_dir(node)->tree);
	else if (kind->cache)
		kmem_cache_free(kind->cache, revfs_as_dir(node));
	else if (revfs_is_dir(node))
		kfree(revfs_as_dir(node));
	else if (node->oversized)
		kfree(node);
	else
		kmem_cache_free(revfs_node_cache, node);
}

/*
 * A removed node of an editable tree takes up room for as long as it is open somewhere,
 * that is while it has an inode. Sets hold nodes too, but never read a removed one, and
 * any user can open a set and keep it. So give the room back when the last inode has gone.
 * The caller holds @node. May sleep, but waits for no lock.
 */
void revfs_vacate(struct revfs_node *node)
{
	struct revfs_tree *tree;
	bool unused;

	if (likely(READ_ONCE(node->state) != REVFS_STATE_DEAD))
		return;
	tree = revfs_tree_of(node);
	if (!tree->editable)
		return;
	spin_lock(&node->lock);
	unused = RB_EMPTY_ROOT(&node->mirrors);
	if (unused && !revfs_has_flag(node, REVFS_NODE_VACATED)) {
		revfs_assign_flag(node, REVFS_NODE_VACATED, true);
		revfs_xattrs_free(tree, node->attrs);
		revfs_uncharge_node(tree);
	}
	spin_unlock(&node->lock);
	if (unused && revfs_kind_of(node)->vacate)
		revfs_kind_of(node)->vacate(node);
}

/* Drop a reference. If others remain they may all be sets', so try to vacate the node first. */
void revfs_vacate_and_put(struct revfs_node *node)
{
	if (refcount_read(&node->ref) > 1)
		revfs_vacate(node);
	revfs_put(node);
}

/* Give back all that a node without references holds, except its parent. */
static noinline void revfs_node_release(struct revfs_node *node)
{
	const struct revfs_kind *kind = revfs_kind_of(node);
	struct revfs_tree *tree = revfs_tree_of(node);
	size_t bytes = revfs_is_dir(node) ? sizeof(struct revfs_dir) : REVFS_NODE_SIZE;

	if (kind->free)
		bytes += kind->size(node);
	if (revfs_is_lazy(node))
		revfs_lazy_ops_of(&revfs_fixed_parent(node)->node)->forget(node);
	if (kind->release)
		kind->release(node);
	if (node->attrs)
		revfs_xattrs_free(tree, node->attrs);
	if (unlikely(revfs_has_flag(node, REVFS_NODE_BACKLOGGED)))
		revfs_backlog_forget(node);
	if (unlikely(!RB_EMPTY_ROOT(&tree->numbers)))
		revfs_forget_number(tree, node);
	revfs_name_free(node, rcu_dereference_protected(node->name, true));
	if (likely(!revfs_has_flag(node, REVFS_NODE_VACATED)))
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
 * Context: Process context, callbacks included. Does not sleep. The last reference to a
 * removed node needs interrupts enabled, which they are not under a class's spinlock.
 */
void revfs_put(struct revfs_node *node)
{
	/* Loop instead of recursing: freeing a leaf may free a deep chain of ancestors. */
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
 * it. For an object or a field, the object's struct; for a typed value, the variable.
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
 * Return: 0, -ENOTDIR, or -EINVAL for an object, whose pointer is its struct.
 */
int revfs_set_priv(struct revfs_node *dir, void *priv)
{
	int err = revfs_check_dir(dir);

	if (err)
		return err;
	if (revfs_lazy_ops_of(dir))
		return -EINVAL;
	WRITE_ONCE(revfs_as_dir(dir)->priv, priv);
	return 0;
}
EXPORT_SYMBOL_GPL(revfs_set_priv);

/**
 * revfs_delegate() - let a directory's owner own what is created below it
 * @dir: the directory; usually the one that a mkdir hook is given, which belongs to
 *	whoever asked for it
 *
 * From now on a node that is created in @dir with no owner of its own takes the
 * owner and group of @dir, and a new directory there is delegated too. What was
 * created before stays as it is.
 *
 * Context: Any.
 * Return: 0 or -ENOTDIR.
 */
int revfs_delegate(struct revfs_node *dir)
{
	int err = revfs_check_dir(dir);

	if (!err)
		WRITE_ONCE(revfs_as_dir(dir)->delegated, true);
	return err;
}
EXPORT_SYMBOL_GPL(revfs_delegate);
