// SPDX-License-Identifier: GPL-2.0
/*
 * User space shapes the trees, so that every contestant gets its tree from the
 * same code. Each write to debugfs's revfs_yardstick_control/KIND is one of
 *
 *	d PATH		make a directory
 *	f PATH		make a file
 *	r PATH		remove a file
 *	t PATH		make an object that has the field core_id
 *	o N PATH	add or remove objects of 20 fields, until a directory has N
 *	w|m|g|e|v N PATH	likewise, of the other classes in enum yardstick_class
 *	clear		remove every directory
 */
#include <linux/debugfs.h>
#include <linux/fs.h>
#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <linux/mutex.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "yardstick.h"

#define COMMAND_MAX	128
#define OBJECTS_MAX	131072

struct directory {
	struct hlist_node hash;
	struct list_head list;
	void **objects;		/* NULL, or room for OBJECTS_MAX handles */
	unsigned int nr_objects;
	void *handle;
	char path[];
};

static struct tree {
	const struct yardstick_kind *kind;
	void *root;
	struct mutex lock;		/* the members below, and calls to @kind */
	struct list_head directories;	/* newest first, so children before parents */
	DECLARE_HASHTABLE(by_path, 10);
} trees[YARDSTICK_KINDS];

static struct dentry *control_dir;

static u32 hash_path(const char *path, size_t len)
{
	return jhash(path, len, 0);
}

/* The directory whose path is the first @len bytes of @path, or NULL. */
static struct directory *find_directory(struct tree *tree, const char *path, size_t len)
{
	struct directory *dir;

	hash_for_each_possible(tree->by_path, dir, hash, hash_path(path, len))
		if (!strncmp(dir->path, path, len) && !dir->path[len])
			return dir;
	return NULL;
}

static int make_directory(struct tree *tree, void *parent, const char *path, const char *name,
			  void *(*make)(void *parent, const char *name))
{
	size_t len = strlen(path);
	struct directory *dir;
	void *handle;

	if (!make)
		return -EOPNOTSUPP;
	if (find_directory(tree, path, len))
		return -EEXIST;
	dir = kzalloc(struct_size(dir, path, len + 1), GFP_KERNEL);
	if (!dir)
		return -ENOMEM;
	handle = make(parent, name);
	if (IS_ERR(handle)) {
		kfree(dir);
		return PTR_ERR(handle);
	}
	dir->handle = handle;
	memcpy(dir->path, path, len + 1);
	hash_add(tree->by_path, &dir->hash, hash_path(path, len));
	list_add(&dir->list, &tree->directories);
	return 0;
}

static int add_objects(struct tree *tree, struct directory *dir, unsigned int count,
		       enum yardstick_class class)
{
	while (dir->nr_objects < count) {
		/* Scattered, so that no index is fed in sorted order. The harness knows these. */
		u32 id = dir->nr_objects * 2654435761U;
		void *handle = tree->kind->make_object(dir->handle, id, class);

		if (IS_ERR(handle))
			return PTR_ERR(handle);
		dir->objects[dir->nr_objects++] = handle;
		cond_resched();
	}
	return 0;
}

static void remove_objects(struct tree *tree, struct directory *dir, unsigned int count)
{
	while (dir->nr_objects > count) {
		tree->kind->remove_dir(dir->objects[--dir->nr_objects]);
		cond_resched();
	}
}

/* @argument is "N PATH". */
static int resize(struct tree *tree, char *argument, enum yardstick_class class)
{
	const char *number = strsep(&argument, " ");
	struct directory *dir;
	unsigned int count;

	if (!tree->kind->make_object)
		return -EOPNOTSUPP;
	if (!argument || kstrtouint(number, 10, &count) || count > OBJECTS_MAX)
		return -EINVAL;
	dir = find_directory(tree, argument, strlen(argument));
	if (!dir)
		return -ENOENT;
	if (!dir->objects)
		dir->objects = kvcalloc(OBJECTS_MAX, sizeof(*dir->objects), GFP_KERNEL);
	if (!dir->objects)
		return -ENOMEM;
	remove_objects(tree, dir, count);
	return add_objects(tree, dir, count, class);
}

static void clear(struct tree *tree)
{
	struct directory *dir, *next;

	list_for_each_entry_safe(dir, next, &tree->directories, list) {
		remove_objects(tree, dir, 0);
		kvfree(dir->objects);
		tree->kind->remove_dir(dir->handle);
		hash_del(&dir->hash);
		list_del(&dir->list);
		kfree(dir);
	}
}

static int obey(struct tree *tree, char verb, const char *path)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	struct directory *dir = slash ? find_directory(tree, path, slash - path) : NULL;
	void *parent = dir ? dir->handle : tree->root;

	lockdep_assert_held(&tree->lock);
	if (slash && !dir)
		return -ENOENT;
	if (!*name)
		return -EINVAL;
	if (verb == 'd')
		return make_directory(tree, parent, path, name, tree->kind->make_dir);
	if (verb == 't')
		return make_directory(tree, parent, path, name, tree->kind->make_topology);
	/* Removing a directory as a file would leave its handle dangling. */
	if (find_directory(tree, path, strlen(path)))
		return -EISDIR;
	if (verb == 'f')
		return tree->kind->make_file(parent, name);
	if (verb == 'r')
		return tree->kind->remove_file(parent, name);
	return -EINVAL;
}

static bool is_class(char verb)
{
	return verb == YARDSTICK_NARROW || verb == YARDSTICK_WIDE || verb == YARDSTICK_MIXED ||
	       verb == YARDSTICK_GUARDED || verb == YARDSTICK_EXPORTED || verb == YARDSTICK_VARIED;
}

static ssize_t control_write(struct file *file, const char __user *buf, size_t len, loff_t *pos)
{
	struct tree *tree = file->private_data;
	char command[COMMAND_MAX] = {};
	int err = 0;

	if (len < 3 || len >= sizeof(command))
		return -EINVAL;
	if (copy_from_user(command, buf, len))
		return -EFAULT;
	command[command[len - 1] == '\n' ? len - 1 : len] = '\0';
	mutex_lock(&tree->lock);
	if (!strcmp(command, "clear"))
		clear(tree);
	else if (command[1] != ' ')
		err = -EINVAL;
	else if (is_class(command[0]))
		err = resize(tree, command + 2, command[0]);
	else
		err = obey(tree, command[0], command + 2);
	mutex_unlock(&tree->lock);
	return err ?: len;
}

static const struct file_operations control_fops = {
	.owner = THIS_MODULE,
	.open = simple_open,
	.write = control_write,
};

static int tree_init(struct tree *tree, const struct yardstick_kind *kind)
{
	tree->root = kind->make_root();
	if (IS_ERR(tree->root))
		return PTR_ERR(tree->root);
	tree->kind = kind;
	mutex_init(&tree->lock);
	INIT_LIST_HEAD(&tree->directories);
	debugfs_create_file(kind->name, 0200, control_dir, tree, &control_fops);
	return 0;
}

static void tree_exit(struct tree *tree)
{
	clear(tree);
	tree->kind->remove_root(tree->root);
}

void yardstick_control_exit(void)
{
	int i;

	debugfs_remove(control_dir);
	yardstick_drains_exit();
	for (i = 0; i < YARDSTICK_KINDS && trees[i].kind; i++)
		tree_exit(&trees[i]);
}

int yardstick_control_init(void)
{
	int i, err;

	control_dir = debugfs_create_dir(KBUILD_MODNAME "_control", NULL);
	yardstick_copy_init(control_dir);
	err = yardstick_drains_init(control_dir);
	for (i = 0; i < YARDSTICK_KINDS && !err; i++)
		err = tree_init(&trees[i], &yardstick_kinds[i]);
	if (err)
		yardstick_control_exit();
	return err;
}
