// SPDX-License-Identifier: GPL-2.0
/* Misbehaves when it is loaded, so that the test runner can be seen to notice. */
#include <linux/module.h>
#include <linux/revfs.h>
#include <linux/slab.h>

static char *fault = "";
module_param(fault, charp, 0);
MODULE_PARM_DESC(fault, "warn, leak, crash, inversion, nested or completion");

static DEFINE_MUTEX(faults_mutex);
static struct revfs_tree *faults_tree;
static struct revfs_node *faults_file;

static int faults_store(struct revfs_file *file, char *buf, size_t len)
{
	mutex_lock(&faults_mutex);
	mutex_unlock(&faults_mutex);
	return 0;
}

static const struct revfs_file_ops faults_ops = { .store = faults_store };

/* A callback that removes another file, under the mutex that the other's store takes. */
static int faults_remove_other(struct revfs_file *file, char *buf, size_t len)
{
	mutex_lock(&faults_mutex);
	revfs_remove(xchg(&faults_file, NULL));
	mutex_unlock(&faults_mutex);
	return 0;
}

static const struct revfs_file_ops faults_remover_ops = { .store = faults_remove_other };

static void faults_done(void *arg)
{
	mutex_lock(&faults_mutex);
	mutex_unlock(&faults_mutex);
}

/* Destroying a tree under a mutex that a completion hook takes; here that has run already. */
static void faults_invert_completion(void)
{
	struct revfs_tree *first = revfs_tree_create("first", NULL, NULL);
	struct revfs_tree *second = revfs_tree_create("second", NULL, NULL);

	revfs_remove_async(revfs_create_dir(revfs_tree_root(first), "d", 0755), faults_done, NULL);
	revfs_tree_destroy(first);
	mutex_lock(&faults_mutex);
	revfs_tree_destroy(second);
	mutex_unlock(&faults_mutex);
}

static int __init faults_init(void)
{
	WARN_ON(!strcmp(fault, "warn"));
	if (!strcmp(fault, "crash"))
		panic("planted");
	/* Many, since stale pointers hide some: a slab's per-CPU sheaves keep dozens. */
	for (int i = 0; i < 200 && !strcmp(fault, "leak"); i++) {
		if (!kzalloc(100, GFP_KERNEL))
			return -ENOMEM;
	}
	if (!strcmp(fault, "completion"))
		faults_invert_completion();
	if (!strcmp(fault, "inversion") || !strcmp(fault, "nested")) {
		faults_tree = revfs_tree_create("faults", NULL, NULL);
		faults_file = revfs_create_file(revfs_tree_root(faults_tree), "f", 0644,
						&faults_ops, NULL);
	}
	if (!strcmp(fault, "nested"))
		revfs_create_file(revfs_tree_root(faults_tree), "remove", 0200, &faults_remover_ops,
				  NULL);
	return 0;
}

/* Removing under the mutex that the store takes can deadlock, though here it does not. */
static void __exit faults_exit(void)
{
	mutex_lock(&faults_mutex);
	revfs_remove(faults_file);
	mutex_unlock(&faults_mutex);
	revfs_tree_destroy(faults_tree);
}

module_init(faults_init);
module_exit(faults_exit);
MODULE_DESCRIPTION("Planted faults for the tests of revfs's test runner");
MODULE_LICENSE("GPL");
