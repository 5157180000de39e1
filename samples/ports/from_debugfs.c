// SPDX-License-Identifier: GPL-2.0
/* One struct, published as "ring0" both in debugfs and in revfs's common tree. */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/revfs.h>

static struct ring {
	u32 head, tail, limit;
	unsigned long overruns;
	bool paused;
} ring0 = { .head = 7, .tail = 3, .limit = 64 };

static int state_show(struct seq_file *m, void *unused)
{
	struct ring *ring = m->private;

	seq_printf(m, "%u of %u in use\n", ring->head - ring->tail, ring->limit);
	return 0;
}

/* With debugfs: */
DEFINE_SHOW_ATTRIBUTE(state);

static struct dentry *ring_add_to_debugfs(struct ring *ring, const char *name)
{
	struct dentry *dir = debugfs_create_dir(name, NULL);

	debugfs_create_u32("head", 0444, dir, &ring->head);
	debugfs_create_u32("tail", 0444, dir, &ring->tail);
	debugfs_create_u32("limit", 0644, dir, &ring->limit);
	debugfs_create_ulong("overruns", 0444, dir, &ring->overruns);
	debugfs_create_bool("paused", 0644, dir, &ring->paused);
	debugfs_create_file("state", 0444, dir, ring, &state_fops);
	return dir;
}

/* With revfs: */
static const struct revfs_field ring_fields[] = {
	REVFS_FIELD(struct ring, head, 0444),
	REVFS_FIELD(struct ring, tail, 0444),
	REVFS_FIELD(struct ring, limit, 0644),
	REVFS_FIELD(struct ring, overruns, 0444, .counter = true),
	REVFS_FIELD(struct ring, paused, 0644),
	{ }
};

static const struct revfs_class ring_class = {
	.name = "ring", .fields = ring_fields, .debug = true,
};

static struct revfs_node *ring_add_to_revfs(struct ring *ring, const char *name)
{
	struct revfs_node *dir;

	dir = revfs_create_object(revfs_common_root(), &ring_class, ring, "%s", name);
	revfs_create_show(dir, "state", 0444, state_show, ring);
	return dir;
}

/* The module: */
static struct dentry *debugfs_dir;
static struct revfs_node *revfs_dir;

static int __init ring_init(void)
{
	revfs_dir = ring_add_to_revfs(&ring0, "ring0");
	if (IS_ERR(revfs_dir))
		return PTR_ERR(revfs_dir);
	debugfs_dir = ring_add_to_debugfs(&ring0, "ring0");
	return 0;
}

static void __exit ring_exit(void)
{
	debugfs_remove(debugfs_dir);
	revfs_remove(revfs_dir);
}

module_init(ring_init);
module_exit(ring_exit);
MODULE_DESCRIPTION("A port from debugfs to revfs");
MODULE_LICENSE("GPL");
