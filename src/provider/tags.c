// SPDX-License-Identifier: GPL-2.0
/*
 * Tags: children that only some mounts see.
 *
 * Each child of a tagged directory has a tag, and so has each mount. Every node
 * below such a child carries a copy of its tag. A walk from a working directory
 * never looks at the ancestors, and with the copy it can still tell in one step
 * that its directory has gone to another tag.
 *
 * A mount's tag never changes, so a dentry's stamp vouches for the tag too, and
 * revalidation does not know of tags at all.
 */
#include "provider/provider.h"

/* Whether a name has appeared under @tag since the tagged directory had the revision @rev. */
bool revfs_tag_has_gained(struct revfs_dir *dir, const void *tag, unsigned long rev)
{
	struct revfs_node *node;
	bool gained = false;

	down_read(&dir->rwsem);
	node = revfs_index_from(dir, tag, 0);
	for (; !gained && revfs_index_has(dir, tag, node); node = revfs_index_next(node))
		gained = (long)(revfs_tagged_attrs(node)->appeared - rev) > 0;
	up_read(&dir->rwsem);
	return gained;
}

/* Find a free cookie for @node under @tag. Returns 1 if @node has that tag and name already. */
static int revfs_reserve_tagged(struct revfs_node *node, const void *tag, const char *name,
				u32 *cookie)
{
	struct revfs_dir *dir = revfs_parent(node);
	int ret;

	if (node->state == REVFS_STATE_DEAD)
		return -ENOENT;
	if (!dir->node.tagged)
		return -EINVAL;
	down_write(&dir->rwsem);
	name = name ?: revfs_name(dir, node);
	if (revfs_index_find(dir, tag, name, strlen(name)) == node)
		ret = 1;
	else
		ret = revfs_index_reserve(dir, tag, name, cookie);
	up_write(&dir->rwsem);
	return ret;
}

/*
 * The subtree is hidden under the old tag and published under the new one. That
 * gives each side its events, outdates the dentries below the top, and takes the
 * open files from the old tag's users, with no rule that only tags need.
 * Unless *@name is NULL it is the new name, and becomes the old one, for the caller to free.
 */
static void revfs_retag(struct revfs_drain *drain, const void *tag, const char **name, u32 cookie)
{
	struct revfs_node *top = drain->top, *node = NULL;
	struct revfs_event settle = { .type = REVFS_EV_SETTLE, .node = top, .name = "" };
	bool live = top->state == REVFS_STATE_LIVE;
	struct revfs_dir *dir = revfs_parent(top);

	lockdep_assert_held_write(&dir->tree->rwsem);

	revfs_drain_begin(drain);
	if (live)
		revfs_hide_locked(top, drain);
	if (revfs_is_dir(top))
		revfs_emit(&settle, NULL);
	down_write(&dir->rwsem);
	revfs_index_erase(dir, top);
	WRITE_ONCE(revfs_tagged_attrs(top)->tag, tag);
	top->cookie = cookie;
	if (*name) {
		write_seqlock_irq(&dir->tree->rename_lock);
		*name = rcu_replace_pointer(top->name, *name, true);
		write_sequnlock_irq(&dir->tree->rename_lock);
	}
	revfs_index_insert(dir, top);
	up_write(&dir->rwsem);
	while ((node = revfs_walk(top, node, true)) != top)
		WRITE_ONCE(revfs_tagged_attrs(node)->tag, tag);
	if (live)
		revfs_publish_locked(top, NULL);
}

/**
 * revfs_set_tag() - give a child of a tagged directory to another tag
 * @node: the child
 * @tag: its new tag, and that of all below it
 * @new_name: the name that it has there, or NULL for the same
 *
 * To mounts with the old tag this is a removal, and their open files get ENODEV.
 * To those with the new tag it is a creation. Callbacks that have begun are not
 * waited for: a worker releases the open files, as after revfs_remove_async(). So a
 * callback or hook that must not act for the old tag compares revfs_tag() with its
 * mount's tag, under the lock that the provider holds around this call.
 *
 * Context: May sleep, under any lock of the provider's. May be called from a callback.
 * Return: 0; -EEXIST if @tag has that name already; -EINVAL if @tag is NULL or the
 * node's directory is not tagged; -ENOENT if the node was removed; or another error.
 */
int revfs_set_tag(struct revfs_node *node, const void *tag, const char *new_name)
{
	struct revfs_drain drain = { .top = node };
	int ret = revfs_check_removable(node);
	struct revfs_tree *tree;
	const char *name = NULL;
	u32 cookie;

	if (ret)
		return ret;
	if (!tag)
		return -EINVAL;
	ret = new_name ? revfs_check_name(new_name) : 0;
	if (ret)
		return ret;
	revfs_defer_throttle();
	if (new_name) {
		name = revfs_name_dup(new_name);
		if (!name)
			return -ENOMEM;
	}
	tree = revfs_tree_of(revfs_hold(node));
	down_write(&tree->rwsem);
	ret = revfs_reserve_tagged(node, tag, name, &cookie);
	if (!ret)
		revfs_retag(&drain, tag, &name, cookie);
	up_write(&tree->rwsem);
	/* Only files that are owed a release need the worker. */
	if (!ret && READ_ONCE(tree->tracks_opens))
		revfs_drain_async(&drain, NULL, NULL);
	else
		revfs_drain_end(&drain);
	revfs_name_free(node, name);
	revfs_put(node);
	return min(ret, 0);
}
EXPORT_SYMBOL_GPL(revfs_set_tag);

/**
 * revfs_tag() - a node's tag
 * @node: the node
 *
 * Context: Any.
 * Return: The tag of the child of a tagged directory that @node is, or is below; or NULL.
 */
const void *revfs_tag(const struct revfs_node *node)
{
	return IS_ERR_OR_NULL(node) ? NULL : revfs_tag_of(node);
}
EXPORT_SYMBOL_GPL(revfs_tag);
