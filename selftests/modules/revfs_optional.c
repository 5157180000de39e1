// SPDX-License-Identifier: GPL-2.0
/*
 * An optional provider that uses each sort of call and checks no result. Writing to its
 * parameter "cycle" publishes the tree "optional" anew.
 */
#define REVFS_OPTIONAL

#include <linux/delay.h>
#include <linux/module.h>
#include <linux/revfs.h>

struct thing {
	u32 number;
	struct revfs_node *dir, *spare;
};

static DEFINE_MUTEX(lock);
static struct revfs_tree *tree;
static struct thing *thing;
static unsigned int freed, freed_in_time;
static bool fail, by_destroying;

module_param(freed_in_time, uint, 0444);
module_param(fail, bool, 0444);

static int show_number(struct seq_file *m, struct revfs_file *file)
{
	seq_printf(m, "%u\n", ((struct thing *)revfs_file_priv(file))->number);
	return 0;
}

static const struct revfs_file_ops number_ops = { .show = show_number };
static const struct revfs_field fields[] = { REVFS_FIELD(struct thing, number, 0444), { } };
static const struct revfs_class thing_class = { .name = "thing", .fields = fields };

/* This takes the lock that the remover holds. */
static void free_thing(void *old)
{
	msleep(200);
	mutex_lock(&lock);
	revfs_put(((struct thing *)old)->dir);
	revfs_put(((struct thing *)old)->spare);
	kfree(old);
	freed++;
	mutex_unlock(&lock);
}

/* One removal leads to another, while withdraw() is waiting for the first. */
static void remove_spare(void *old)
{
	msleep(200);
	revfs_remove_async(((struct thing *)old)->spare, free_thing, old);
}

/* The first is of a node that could not be created, which revfs itself never hears of. */
static void remove_dir(void *old)
{
	msleep(200);
	revfs_remove_async(((struct thing *)old)->dir, remove_spare, old);
}

static void withdraw(void)
{
	mutex_lock(&lock);
	if (thing)
		revfs_remove_async(ERR_PTR(-ENOMEM), remove_dir, thing);
	thing = NULL;
	mutex_unlock(&lock);
	/* Either way of waiting must be enough, so take turns. */
	if (by_destroying) {
		revfs_tree_destroy(tree);
		tree = NULL;
	} else {
		revfs_await_removals(revfs_tree_root(tree));
	}
	by_destroying = !by_destroying;
	WRITE_ONCE(freed_in_time, READ_ONCE(freed));
	revfs_tree_destroy(tree);
	tree = NULL;
}

static int publish(void)
{
	struct revfs_node *file;

	thing = kzalloc(sizeof(*thing), GFP_KERNEL);
	if (!thing)
		return -ENOMEM;
	thing->number = 42;
	tree = revfs_tree_create("optional", NULL, NULL);
	thing->dir = revfs_create_object(revfs_tree_root(tree), &thing_class, thing, "thing");
	thing->spare = revfs_create_dir(revfs_tree_root(tree), "spare", 0755);
	revfs_get(thing->dir);
	revfs_get(thing->spare);
	revfs_create_file(thing->dir, "callback", 0444, &number_ops, thing);
	revfs_create_value(thing->dir, "value", 0444, .u32 = &thing->number);
	revfs_hide(thing->dir);
	revfs_publish(thing->dir);
	revfs_update_object(thing->dir);
	file = revfs_find(thing->dir, "callback");
	local_irq_disable();
	revfs_notify(file);
	revfs_notify_field(thing->dir, "number");
	local_irq_enable();
	revfs_put(file);
	return 0;
}

static int cycle(const char *text, const struct kernel_param *param)
{
	withdraw();
	return publish();
}

module_param_call(cycle, cycle, NULL, NULL, 0200);

static int __init revfs_optional_init(void)
{
	int err = publish();

	if (!err && fail) {
		withdraw();
		err = -EIO;
	}
	return err;
}

static void __exit revfs_optional_exit(void)
{
	kernel_param_lock(THIS_MODULE);
	withdraw();
	kernel_param_unlock(THIS_MODULE);
}

module_init(revfs_optional_init);
module_exit(revfs_optional_exit);
MODULE_DESCRIPTION("A provider for which revfs is optional");
MODULE_LICENSE("GPL");
