// SPDX-License-Identifier: GPL-2.0
/* Checking a provider's descriptors, singly or in groups, and making nodes of them. */
#include "provider/provider.h"

const struct revfs_maker *revfs_maker __ro_after_init;

static const char *const revfs_reasons[] = {
	[EEXIST]	= "the name is taken",
	[EINVAL]	= "the name is empty, '.' or '..', or has a slash",
	[ENAMETOOLONG]	= "the name or the symlink is too long",
	[ENOENT]	= "the directory or link_to has been removed",
	[ENOTDIR]	= "the parent is not a directory",
	[EXDEV]		= "link_to is in another tree",
};

/*
 * Say why a node was not created. A caller that checks only the last of several
 * calls would never learn of it otherwise. User space can cause failures through
 * a mkdir hook, hence the limit, which is wide enough for a driver's whole set-up.
 * If @why is NULL, @err chooses the reason. @field, the field at fault, may be NULL too.
 */
static noinline void revfs_log_failure(struct revfs_node *parent, const char *name, int err,
				       const char *why, const char *field)
{
	static DEFINE_RATELIMIT_STATE(limit, DEFAULT_RATELIMIT_INTERVAL, 200);
	struct revfs_tree *tree = revfs_tree_of(parent);
	char text[160], buf[128], *path = revfs_path(parent, buf, sizeof(buf));

	if (!__ratelimit(&limit))
		return;
	if (why && field) {
		snprintf(text, sizeof(text), "field '%*pE': %s", (int)strnlen(field, 64), field,
			 why);
		why = text;
	}
	if (!why && -err < ARRAY_SIZE(revfs_reasons))
		why = revfs_reasons[-err];
	name = name ?: "";
	path = IS_ERR(path) ? "..." : path;
	pr_err(KBUILD_MODNAME ": cannot create '%*pE' in %s:%*pE: %s (%pe)\n",
	       (int)strnlen(name, NAME_MAX), name,
	       tree == revfs_common_tree ? "common" : tree->name,
	       (int)strlen(path), path, why ?: "the call failed", ERR_PTR(err));
}

/* Fail a create call with -EINVAL and log @why. If @parent is an error, return that instead. */
struct revfs_node *revfs_refuse(struct revfs_node *parent, const char *name, const char *why)
{
	int err = revfs_check_node(parent);

	if (err)
		return ERR_PTR(err);
	revfs_log_failure(parent, name, -EINVAL, why, NULL);
	return ERR_PTR(-EINVAL);
}

static umode_t revfs_desc_type(const struct revfs_desc *desc)
{
	if (desc->ops || desc->value)
		return S_IFREG;
	return desc->symlink || desc->link_to ? S_IFLNK : S_IFDIR;
}

/* Returns the reason to refuse @desc, for the kernel log; or NULL if it is valid. */
static const char *revfs_desc_objection(const struct revfs_desc *desc)
{
	if (!!desc->ops + !!desc->value + !!desc->symlink + !!desc->link_to + !!desc->class > 1)
		return "it has more than one of ops, value, symlink, link_to and class";
	if (desc->class && !desc->priv)
		return "its object is NULL";
	if (desc->flags & ~(REVFS_HIDDEN | REVFS_TAGGED))
		return "it has an unknown flag";
	if (!revfs_mode_fits(desc->mode, revfs_desc_type(desc)))
		return "its mode has the type bits of another type of file";
	/* Nobody wants a directory that can be read or written but not entered. */
	if (revfs_desc_type(desc) == S_IFDIR && !desc->class && (desc->mode & 0666) &&
	    !(desc->mode & (S_IFDIR | 0111)))
		return "it has a file's mode, but no ops or value; for a directory, add S_IFDIR";
	if (desc->size < 0)
		return "its size is negative";
	if (!uid_valid(desc->uid) || !gid_valid(desc->gid))
		return "its uid or gid is invalid";
	if (desc->symlink && !*desc->symlink)
		return "its symlink is empty";
	if (!IS_ERR_OR_NULL(desc->link_to) && S_ISLNK(revfs_kind_of(desc->link_to)->type))
		return "link_to is a symlink";
	return desc->ops ? revfs_ops_objection(desc->ops) : NULL;
}

static const char *revfs_tag_objection(const struct revfs_node *parent,
				       const struct revfs_desc *desc)
{
	if (parent->tagged != !!desc->tag)
		return parent->tagged ? "it needs a tag, since its directory is tagged" :
					"it has a tag, but its directory is not tagged";
	if (likely(!(desc->flags & REVFS_TAGGED)))
		return NULL;
	if (revfs_desc_type(desc) != S_IFDIR || desc->class)
		return "only a plain directory can be tagged";
	if (parent->tagged || parent->has_tag)
		return "it is below a tagged directory, and has that one's tag throughout";
	return revfs_tree_of(parent)->has_mounts ? NULL : "the mounts of its tree have no tags";
}

static int revfs_check_link(const struct revfs_dir *dir, const struct revfs_desc *desc)
{
	if (desc->symlink)
		return strnlen(desc->symlink, PATH_MAX) == PATH_MAX ? -ENAMETOOLONG : 0;
	if (IS_ERR_OR_NULL(desc->link_to))
		return PTR_ERR(desc->link_to);
	if (revfs_tree_of(desc->link_to) != dir->tree)
		return -EXDEV;
	return READ_ONCE(desc->link_to->state) == REVFS_STATE_DEAD ? -ENOENT : 0;
}

static struct revfs_node *revfs_alloc_described(struct revfs_node *parent,
						const struct revfs_desc *desc, bool adapted,
						struct revfs_objection *objection)
{
	struct revfs_dir *dir = revfs_as_dir(parent);
	int err;

	if (!revfs_is_dir(parent))
		return ERR_PTR(-ENOTDIR);
	err = revfs_check_name(desc->name);
	if (err)
		return ERR_PTR(err);
	err = revfs_check_link(dir, desc);
	if (err)
		return ERR_PTR(err);
	objection->why = revfs_desc_objection(desc);
	if (!objection->why)
		objection->why = revfs_tag_objection(parent, desc);
	if (objection->why)
		return ERR_PTR(-EINVAL);

	revfs_defer_throttle();
	if ((desc->value || desc->class) && !revfs_maker)
		return ERR_PTR(-EOPNOTSUPP);
	if (desc->value)
		return revfs_maker->alloc_value(dir, desc, objection);
	if (desc->class)
		return revfs_maker->alloc_object(dir, desc, objection);
	if (desc->ops)
		return revfs_callback_alloc(dir, desc, adapted ? desc->priv : NULL);
	if (desc->link_to)
		return revfs_link_alloc(dir, desc);
	return desc->symlink ? revfs_symlink_alloc(dir, desc) : revfs_dir_alloc(dir, desc);
}

/* Check @desc and allocate its node. A failure is logged. */
static struct revfs_node *revfs_desc_to_node(struct revfs_node *parent,
					     const struct revfs_desc *desc, bool adapted)
{
	struct revfs_objection fault = { };
	struct revfs_node *node = revfs_alloc_described(parent, desc, adapted, &fault);

	if (IS_ERR(node))
		revfs_log_failure(parent, desc->name, PTR_ERR(node), fault.why, fault.field);
	return node;
}

/* Put new nodes in @parent, all or none. A failure is logged. */
static int revfs_add_new(struct revfs_node *parent, struct revfs_node **nodes, size_t count)
{
	int err = revfs_add(revfs_as_dir(parent), nodes, count);
	size_t i = 0;

	if (!err || !count)
		return err;
	/* The node that failed is the first that was given no cookie. */
	while (i + 1 < count && nodes[i]->cookie)
		i++;
	/* The node is in no directory, so nothing can rename it. */
	revfs_log_failure(parent, rcu_dereference_protected(nodes[i]->name, true), err, NULL, NULL);
	return err;
}

struct revfs_node *revfs_create_one(struct revfs_node *parent, const struct revfs_desc *desc,
				    bool adapted)
{
	int err = revfs_check_node(parent);
	struct revfs_node *node;

	if (err)
		return ERR_PTR(err);
	if (!desc)
		return ERR_PTR(-EINVAL);
	node = revfs_desc_to_node(parent, desc, adapted);
	if (IS_ERR(node))
		return node;
	err = revfs_add_new(parent, &node, 1);
	if (!err && desc->class) {
		err = revfs_maker->complete_object(node, desc);
		if (err) {
			revfs_log_failure(parent, desc->name, err, NULL, NULL);
			revfs_remove(node);
		}
	}
	revfs_put(node);
	return err ? ERR_PTR(err) : node;
}

/* See revfs_create(). Only an object has a use for the name of its @module. */
struct revfs_node *__revfs_create(struct revfs_node *parent, const char *module,
				  const struct revfs_desc *desc)
{
	struct revfs_desc object compat_uninitialized;

	if (desc && desc->class) {
		object = *desc;
		object.module = module;
		desc = &object;
	}
	return revfs_create_one(parent, desc, false);
}
EXPORT_SYMBOL_GPL(__revfs_create);

/**
 * revfs_create_file() - create a file that root owns
 * @parent: the directory to put it in
 * @name: its name
 * @mode: permission bits
 * @ops: its callbacks
 * @priv: for revfs_file_priv()
 *
 * Context: As revfs_create().
 * Return: As revfs_create().
 */
struct revfs_node *revfs_create_file(struct revfs_node *parent, const char *name, umode_t mode,
				     const struct revfs_file_ops *ops, void *priv)
{
	struct revfs_desc desc = { .name = name, .mode = mode, .ops = ops, .priv = priv };

	return ops ? revfs_create(parent, &desc) : revfs_refuse(parent, name, "it has no ops");
}
EXPORT_SYMBOL_GPL(revfs_create_file);

/* Create a node for each entry of a table that @describe keeps. If any fails, none appears. */
int revfs_create_all(struct revfs_node *parent, size_t total, revfs_describe_fn *describe,
		     void *table, bool adapted)
{
	int err = revfs_check_dir(parent);
	struct revfs_node **nodes;
	size_t count = 0;

	if (err)
		return err;
	nodes = kcalloc(total, sizeof(*nodes), GFP_KERNEL);
	if (!nodes)
		return -ENOMEM;
	for (size_t i = 0; i < total && !err; i++) {
		struct revfs_desc desc = { };

		if (!describe(table, i, &desc))
			continue;
		if (desc.class)
			nodes[count] = revfs_refuse(parent, desc.name, "a group has no objects");
		else
			nodes[count] = revfs_desc_to_node(parent, &desc, adapted);
		err = PTR_ERR_OR_ZERO(nodes[count++]);
	}
	if (!err)
		err = revfs_add_new(parent, nodes, count);
	while (count--)
		revfs_put(nodes[count]);
	kfree(nodes);
	return err;
}

struct revfs_group_table {
	const struct revfs_group *group;
	void *priv;
};

static bool revfs_describe_member(void *arg, size_t index, struct revfs_desc *desc)
{
	const struct revfs_group_table *table = arg;
	const struct revfs_desc *file = &table->group->files[index];

	*desc = *file;
	desc->priv = file->priv ?: table->priv;
	return !table->group->visible || table->group->visible(file, table->priv);
}

/**
 * revfs_create_group() - create a table of files, whole or not at all
 * @parent: the directory to put them in
 * @group: the table
 * @priv: the ``priv`` of each entry that has none of its own
 *
 * Context: May sleep. May be called from a callback.
 * Return: 0, or the first error that revfs_create() would give.
 */
int revfs_create_group(struct revfs_node *parent, const struct revfs_group *group, void *priv)
{
	struct revfs_group_table table = { group, priv };
	size_t total = 0;

	if (!group || !group->files)
		return revfs_check_dir(parent) ?: -EINVAL;
	while (group->files[total].name)
		total++;
	return revfs_create_all(parent, total, revfs_describe_member, &table, false);
}
EXPORT_SYMBOL_GPL(revfs_create_group);

/**
 * revfs_remove_group() - remove the files of a table, by name
 * @parent: the directory that they are in
 * @group: the table; its visibility hook must answer as it did before
 * @priv: for that hook
 *
 * Removing the directory removes them too.
 *
 * Context: As revfs_remove().
 */
void revfs_remove_group(struct revfs_node *parent, const struct revfs_group *group, void *priv)
{
	if (!group || !group->files)
		return;
	for (const struct revfs_desc *file = group->files; file->name; file++) {
		if (!group->visible || group->visible(file, priv))
			revfs_remove_by_name(parent, file->name);
	}
}
EXPORT_SYMBOL_GPL(revfs_remove_group);
