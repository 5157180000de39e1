// SPDX-License-Identifier: GPL-2.0
/*
 * Paths and ancestry. Walks towards the root run under RCU and check
 * tree->rename_lock, so they give only answers that were true at some moment.
 * A walk that a rename disturbs is repeated with the lock held, and cannot starve.
 */
#include "core/tree.h"

/* A path that is built from its end. */
struct revfs_pathbuf {
	char *start, *pos;	/* pos is NULL once it has overflowed */
};

/* Evaluate @walk under RCU, and again under the lock if a rename has disturbed it. */
#define revfs_stable_walk(node, walk) ({				\
	seqlock_t *__lock = &revfs_tree_of(node)->rename_lock;		\
	unsigned long __flags;						\
	unsigned int __seq;						\
	typeof(walk) __result;						\
									\
	rcu_read_lock();						\
	__seq = read_seqbegin(__lock);					\
	__result = (walk);						\
	if (read_seqretry(__lock, __seq)) {				\
		read_seqlock_excl_irqsave(__lock, __flags);		\
		__result = (walk);					\
		read_sequnlock_excl_irqrestore(__lock, __flags);	\
	}								\
	rcu_read_unlock();						\
	__result;							\
})

static bool revfs_has_ancestor(const struct revfs_node *node, const struct revfs_node *top)
{
	while (node && node != top)
		node = revfs_up(node);
	return node;
}

/* Whether @node is @top or under it. A removed node is still under its last parent. */
bool revfs_is_within(const struct revfs_node *top, struct revfs_node *node)
{
	return node == top ||
	       (revfs_is_dir(top) && revfs_stable_walk(node, revfs_has_ancestor(node, top)));
}

static void revfs_prepend(struct revfs_pathbuf *path, const char *text, size_t len)
{
	if (path->pos && len <= (size_t)(path->pos - path->start))
		path->pos = memcpy(path->pos - len, text, len);
	else
		path->pos = NULL;
}

/* Prepend "/name" for @node, and step up from it. */
static struct revfs_node *revfs_prepend_name(struct revfs_pathbuf *path, struct revfs_node *node)
{
	const char *name = rcu_dereference(node->name);

	revfs_prepend(path, name, strlen(name));
	revfs_prepend(path, "/", 1);
	return revfs_up(node);
}

static char *revfs_build_path(struct revfs_node *node, char *buf, size_t size)
{
	struct revfs_pathbuf path = { buf, buf + size };

	revfs_prepend(&path, "", 1);
	if (revfs_is_root(node))
		revfs_prepend(&path, "/", 1);
	while (path.pos && !revfs_is_root(node))
		node = revfs_prepend_name(&path, node);
	return path.pos ?: ERR_PTR(-ENAMETOOLONG);
}

static size_t revfs_depth(const struct revfs_node *node)
{
	size_t depth = 0;

	while ((node = revfs_up(node)))
		depth++;
	return depth;
}

static char *revfs_build_relative(struct revfs_node *node, struct revfs_node *to, const void *tag,
				  char *buf, size_t size)
{
	struct revfs_pathbuf path = { buf, buf + size };
	struct revfs_node *from = revfs_up(node);
	size_t from_depth = revfs_depth(from), to_depth = revfs_depth(to), ups = 0;

	if (!revfs_tag_shows(tag, node))
		return ERR_PTR(-ENOENT);
	revfs_prepend(&path, "", 1);
	/* Only a walk that a move has disturbed can step off the root. */
	while (from && to && from != to && path.pos) {
		if (to_depth >= from_depth && to_depth) {
			/* Check each step: a change of tag skips removed descendants. */
			if (!revfs_tag_shows(tag, to))
				return ERR_PTR(-ENOENT);
			to = revfs_prepend_name(&path, to);
			to_depth--;
		} else {
			from = revfs_up(from);
			from_depth--;
			ups++;
		}
	}
	while (ups-- && path.pos)
		revfs_prepend(&path, "/..", 3);
	if (path.pos && !*path.pos)
		revfs_prepend(&path, "/.", 2);
	return path.pos ? path.pos + 1 : ERR_PTR(-ENAMETOOLONG);
}

/*
 * The path from the directory of @node to @target, somewhere in @buf; or -ENOENT if it
 * would tell a mount with @tag of another tag's names. A change of tag stores the tag
 * before it renames, so a walk that is not retried never pairs the new name with the old
 * tag. Does not sleep.
 */
char *revfs_relative_path(struct revfs_node *node, struct revfs_node *target, const void *tag,
			  char *buf, size_t size)
{
	return revfs_stable_walk(node, revfs_build_relative(node, target, tag, buf, size));
}

/**
 * revfs_path() - a node's path from the root of its tree
 * @node: the node; a removed one gives its last path
 * @buf: room for the path
 * @size: its size
 *
 * Context: Process context, callbacks included, but not under a raw spinlock. Does not sleep.
 * Return: The path, which starts with a slash and lies at the end of @buf, or
 * ERR_PTR(-ENAMETOOLONG).
 */
char *revfs_path(struct revfs_node *node, char *buf, size_t size)
{
	int err = revfs_check_node(node);

	return err ? ERR_PTR(err) : revfs_stable_walk(node, revfs_build_path(node, buf, size));
}
EXPORT_SYMBOL_GPL(revfs_path);

/**
 * revfs_get_parent() - the directory that a node is in, or was last in
 * @node: the node
 *
 * Context: Any.
 * Return: The directory, held for revfs_put(), or ERR_PTR(-ENOENT) for the root.
 */
struct revfs_node *revfs_get_parent(struct revfs_node *node)
{
	int err = revfs_check_node(node);
	struct revfs_node *parent;

	if (err)
		return ERR_PTR(err);
	rcu_read_lock();
	/* A parent with no references is one that a move has just replaced. */
	do {
		parent = revfs_up(node);
	} while (parent && !refcount_inc_not_zero(&parent->ref));
	rcu_read_unlock();
	return parent ?: ERR_PTR(-ENOENT);
}
EXPORT_SYMBOL_GPL(revfs_get_parent);

/* The child with this name, lazy or not, visible or not, and held; or an ERR_PTR. */
static struct revfs_node *revfs_step_down(struct revfs_node *parent, const void *tag,
					  const char *name, size_t len)
{
	struct revfs_dir *dir = revfs_as_dir(parent);
	struct revfs_node *node;
	int index;

	if (!revfs_is_dir(parent))
		return ERR_PTR(-ENOTDIR);
	down_read(&dir->rwsem);
	index = revfs_lazy_find(dir, name, len);
	if (index >= 0)
		node = revfs_lazy_ops_of(parent)->get(dir, index);
	else
		node = revfs_get(revfs_index_find(dir, tag, name, len));
	up_read(&dir->rwsem);
	return node ?: ERR_PTR(-ENOENT);
}

/**
 * revfs_find_tagged() - find a node by a path that leads through a tagged directory
 * @dir: where to start
 * @path: as for revfs_find()
 * @tag: which children of the tagged directory to look among
 *
 * Context: As revfs_find().
 * Return: As revfs_find().
 */
struct revfs_node *revfs_find_tagged(struct revfs_node *dir, const char *path, const void *tag)
{
	int err = path ? revfs_check_dir(dir) : -EINVAL;
	struct revfs_node *node;

	if (err)
		return ERR_PTR(err);
	node = revfs_hold(dir);
	while (!IS_ERR(node) && *(path += strspn(path, "/"))) {
		struct revfs_node *parent = node;
		size_t len = strcspn(path, "/");

		node = revfs_step_down(parent, tag, path, len);
		revfs_put(parent);
		path += len;
	}
	return node;
}
EXPORT_SYMBOL_GPL(revfs_find_tagged);
