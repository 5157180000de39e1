// SPDX-License-Identifier: GPL-2.0
/*
 * Paths and ancestry. Walks towards the root run under RCU and check
 * tree->rename_lock, so they give only answers that were true at some moment.
 * One that a rename disturbs goes again with the lock held, and cannot starve.
 */
#include <linux/string.h>

#include "core/tree.h"

/* A path that is built from its end. */
struct revfs_pathbuf {
	char *start, *pos;	/* pos is NULL once it has overflowed */
};

static struct revfs_node *revfs_up(const struct revfs_node *node)
{
	struct revfs_dir *parent = rcu_dereference(node->parent);

	return parent ? &parent->node : NULL;
}

/* Run @walk until no rename has disturbed it. */
static void *revfs_stable_walk(const struct revfs_node *node, void *(*walk)(void *arg), void *arg)
{
	seqlock_t *lock = &revfs_tree_of(node)->rename_lock;
	unsigned long flags;
	unsigned int seq;
	void *ret;

	rcu_read_lock();
	seq = read_seqbegin(lock);
	ret = walk(arg);
	if (read_seqretry(lock, seq)) {
		read_seqlock_excl_irqsave(lock, flags);
		ret = walk(arg);
		read_sequnlock_excl_irqrestore(lock, flags);
	}
	rcu_read_unlock();
	return ret;
}

struct revfs_ancestry {
	const struct revfs_node *top;
	struct revfs_node *node;
};

static void *revfs_walk_ancestry(void *arg)
{
	const struct revfs_ancestry *query = arg;
	struct revfs_node *node, *parent;

	for (node = query->node; node; node = parent) {
		parent = revfs_up(node);
		if (parent == query->top)
			break;
	}
	return node;
}

/* Whether @node is @top or under it. A removed node is still under its last parent. */
bool revfs_is_within(const struct revfs_node *top, struct revfs_node *node)
{
	struct revfs_ancestry query = { top, node };

	return node == top ||
	       (revfs_is_dir(top) && revfs_stable_walk(node, revfs_walk_ancestry, &query));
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

struct revfs_path_query {
	struct revfs_node *node;
	char *buf;
	size_t size;
	/* For a relative path: */
	struct revfs_node *target;
	const void *tag;
};

static void *revfs_walk_path(void *arg)
{
	const struct revfs_path_query *query = arg;
	struct revfs_pathbuf path = { query->buf, query->buf + query->size };
	struct revfs_node *node = query->node;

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

static void *revfs_walk_relative(void *arg)
{
	const struct revfs_path_query *query = arg;
	struct revfs_pathbuf path = { query->buf, query->buf + query->size };
	struct revfs_node *from = revfs_up(query->node), *to = query->target;
	size_t from_depth = revfs_depth(from), to_depth = revfs_depth(to), ups = 0;

	if (!revfs_tag_shows(query->tag, query->node))
		return ERR_PTR(-ENOENT);
	revfs_prepend(&path, "", 1);
	/* Only a walk that a move has disturbed can step off the root. */
	while (from && to && from != to && path.pos) {
		if (to_depth >= from_depth && to_depth) {
			/* Ask at each step: a removed node misses its ancestor's changes of tag. */
			if (!revfs_tag_shows(query->tag, to))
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
 * before it renames, so a walk that stands has no new name with the old tag. Does not sleep.
 */
char *revfs_relative_path(struct revfs_node *node, struct revfs_node *target, const void *tag,
			  char *buf, size_t size)
{
	struct revfs_path_query query = { node, buf, size, target, tag };

	return revfs_stable_walk(node, revfs_walk_relative, &query);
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
	struct revfs_path_query query = { node, buf, size };
	int err = revfs_check_node(node);

	return err ? ERR_PTR(err) : revfs_stable_walk(node, revfs_walk_path, &query);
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

static struct revfs_node *revfs_step_down(struct revfs_node *parent, const void *tag,
					  const char *name, size_t len)
{
	struct revfs_dir *dir = revfs_as_dir(parent);
	struct revfs_node *node;

	if (!revfs_is_dir(parent))
		return ERR_PTR(-ENOTDIR);
	down_read(&dir->rwsem);
	node = revfs_get_child(dir, tag, name, len);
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
