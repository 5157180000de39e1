// SPDX-License-Identifier: GPL-2.0
/*
 * A tree whose removals have something to wait for. Each write to debugfs's
 * revfs_yardstick_control/drains is one of
 *
 *	s N	make N objects in "sleepers", in whose file "wait" a reader sleeps until killed
 *	o N	make N objects in "top", whose file "held" takes a mutex when it is released
 *	c N	make "top" a chain of N such objects, each inside the last and named 0
 *	r N	remove N objects of "top", one by one
 *	a N	likewise, but asynchronously and under that mutex; then wait for the workers
 *	t 0	remove "top" at once
 *
 * The tree's file "asleep" counts the readers that sleep.
 */
#include <linux/debugfs.h>
#include <linux/mutex.h>
#include <linux/revfs.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "yardstick.h"

#define OBJECTS_MAX	100000

static DEFINE_MUTEX(command_lock);	/* the four below */
static struct revfs_tree *tree;
static struct revfs_node *sleepers, *top, **objects;
static unsigned int nr_objects;

static DEFINE_MUTEX(release_lock);
static atomic_t asleep;

static int wait_show(struct seq_file *m, struct revfs_file *file)
{
	int err;

	atomic_inc(&asleep);
	err = revfs_wait_event(file, false);
	atomic_dec(&asleep);
	return err;
}

static void held_release(struct revfs_file *file)
{
	mutex_lock(&release_lock);
	mutex_unlock(&release_lock);
}

static const struct revfs_file_ops wait_ops = { .show = wait_show };
static const struct revfs_file_ops held_ops = { .show = wait_show, .release = held_release };

static const struct revfs_field drain_fields[] = {
	{ .name = "wait", .mode = 0444, .ops = &wait_ops },
	{ .name = "held", .mode = 0444, .ops = &held_ops },
	{ }
};

static const struct revfs_class drain_class = { .name = "drain", .fields = drain_fields };

/* Replace *@dir with a directory of @count objects, which are noted in @made if that is set. */
static int make_objects(struct revfs_node **dir, const char *name, unsigned int count, bool chain,
			struct revfs_node **made)
{
	struct revfs_node *node;

	revfs_remove(*dir);
	*dir = revfs_create_dir(revfs_tree_root(tree), name, 0755);
	node = *dir;
	for (unsigned int i = 0; i < count && !IS_ERR(node); i++) {
		node = revfs_create_object(chain ? node : *dir, &drain_class, &asleep, "%u",
					   chain ? 0 : i);
		if (made)
			made[i] = node;
		cond_resched();
	}
	return PTR_ERR_OR_ZERO(node);
}

static int obey(char verb, unsigned int count)
{
	if ((verb == 'r' || verb == 'a') && count > nr_objects)
		return -EINVAL;
	switch (verb) {
	case 's':
		return make_objects(&sleepers, "sleepers", count, false, NULL);
	case 'o':
	case 'c':
		nr_objects = 0;
		if (make_objects(&top, "top", count, verb == 'c', objects))
			return -ENOMEM;
		nr_objects = count;
		return 0;
	case 'r':
		while (count--)
			revfs_remove(objects[--nr_objects]);
		return 0;
	case 'a':
		mutex_lock(&release_lock);
		while (count--)
			revfs_remove_async(objects[--nr_objects], NULL, NULL);
		mutex_unlock(&release_lock);
		revfs_await_removals(top);
		return 0;
	case 't':
		revfs_remove(top);
		top = NULL;
		nr_objects = 0;
		return 0;
	default:
		return -EINVAL;
	}
}

static ssize_t drains_write(struct file *file, const char __user *buf, size_t len, loff_t *pos)
{
	unsigned int count;
	char verb;
	int err;

	if (len < 3 || get_user(verb, buf) || kstrtouint_from_user(buf + 2, len - 2, 10, &count) ||
	    count > OBJECTS_MAX)
		return -EINVAL;
	mutex_lock(&command_lock);
	err = obey(verb, count);
	mutex_unlock(&command_lock);
	return err ?: len;
}

static const struct file_operations drains_fops = { .owner = THIS_MODULE, .write = drains_write };

/* The control file goes with @dir. After a failure, still call yardstick_drains_exit(). */
int yardstick_drains_init(struct dentry *dir)
{
	struct revfs_node *node;

	objects = kvcalloc(OBJECTS_MAX, sizeof(*objects), GFP_KERNEL);
	if (!objects)
		return -ENOMEM;
	tree = revfs_tree_create("yardstick-drains", NULL, NULL);
	node = revfs_create_value(revfs_tree_root(tree), "asleep", 0444, .atomic = &asleep);
	if (IS_ERR(node))
		return PTR_ERR(node);
	debugfs_create_file("drains", 0200, dir, NULL, &drains_fops);
	return 0;
}

void yardstick_drains_exit(void)
{
	revfs_tree_destroy(tree);
	kvfree(objects);
}
