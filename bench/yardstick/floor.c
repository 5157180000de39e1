// SPDX-License-Identifier: GPL-2.0
/*
 * Filesystems that do nothing, and so cost what the VFS alone costs.
 *
 * revfs_floor		devices/system/cpu/cpuN/topology/core_id for each CPU: pinned
 *			dentries, cached misses, no revalidation and a constant read
 * revfs_planted	the same, with one atomic per file that each read increments;
 *			the counting plugin must find it
 * revfs_cold_floor	every name exists, and each lookup makes a new inode
 */
#include <linux/cpumask.h>
#include <linux/fs.h>
#include <linux/fs_context.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/stringify.h>

#include "yardstick.h"

/* In the cold floor, names as long as the harness's file names are files. */
#define COLD_FILE_NAME_LEN	8

struct floor_type {
	struct file_system_type type;
	const struct inode_operations *dir_ops;
	const struct file_operations *file_ops;		/* NULL: there is no fixed tree */
};

/* Holds a dentry until unmount. They are chained from s_fs_info, children first. */
struct pin {
	struct pin *next;
	struct dentry *dentry;
	atomic_t reads ____cacheline_aligned;
};

static const struct floor_type *floor_type(const struct super_block *sb)
{
	return container_of(sb->s_type, struct floor_type, type);
}

static ssize_t floor_read(struct file *file, char __user *buf, size_t len, loff_t *pos)
{
	static const char text[] = __stringify(YARDSTICK_VALUE) "\n";

	return simple_read_from_buffer(buf, len, pos, text, sizeof(text) - 1);
}

static ssize_t planted_read(struct file *file, char __user *buf, size_t len, loff_t *pos)
{
	struct pin *pin = file_inode(file)->i_private;

	atomic_inc(&pin->reads);
	return floor_read(file, buf, len, pos);
}

/* No owner: that would be one atomic for all files. The mount pins the module. */
static const struct file_operations floor_file_ops = { .read = floor_read };
static const struct file_operations planted_file_ops = { .read = planted_read };

static struct inode *floor_inode(struct super_block *sb, bool is_dir)
{
	struct inode *inode = new_inode(sb);

	if (!inode)
		return NULL;
	inode->i_ino = get_next_ino();
	inode->i_flags |= S_NOATIME;
	if (is_dir) {
		inode->i_mode = S_IFDIR | 0555;
		inode->i_op = floor_type(sb)->dir_ops;
		inode->i_fop = &simple_dir_operations;
	} else {
		inode->i_mode = S_IFREG | 0444;
		inode->i_fop = floor_type(sb)->file_ops ?: &floor_file_ops;
	}
	return inode;
}

/* Not simple_lookup(), which keeps the miss from being cached. */
static struct dentry *floor_lookup(struct inode *dir, struct dentry *dentry, unsigned int flags)
{
	return d_splice_alias(NULL, dentry);
}

static struct dentry *cold_lookup(struct inode *dir, struct dentry *dentry, unsigned int flags)
{
	struct inode *inode = floor_inode(dir->i_sb, dentry->d_name.len != COLD_FILE_NAME_LEN);

	return inode ? d_splice_alias(inode, dentry) : ERR_PTR(-ENOMEM);
}

static const struct inode_operations floor_dir_ops = { .lookup = floor_lookup };
static const struct inode_operations cold_dir_ops = { .lookup = cold_lookup };

/* Returns NULL if memory is short, or if @parent is NULL. */
static struct dentry *floor_add(struct dentry *parent, const char *name, bool is_dir)
{
	struct pin *pin = parent ? kzalloc(sizeof(*pin), GFP_KERNEL) : NULL;
	struct inode *inode;

	if (!pin)
		return NULL;
	pin->next = parent->d_sb->s_fs_info;
	parent->d_sb->s_fs_info = pin;
	pin->dentry = d_alloc_name(parent, name);
	inode = pin->dentry ? floor_inode(parent->d_sb, is_dir) : NULL;
	if (!inode)
		return NULL;
	inode->i_private = pin;
	d_add(pin->dentry, inode);
	return pin->dentry;
}

static int floor_populate(struct dentry *dir)
{
	char name[16];
	int cpu;

	dir = floor_add(dir, "devices", true);
	dir = floor_add(dir, "system", true);
	dir = floor_add(dir, "cpu", true);
	for_each_online_cpu(cpu) {
		struct dentry *topology;

		snprintf(name, sizeof(name), "cpu%d", cpu);
		topology = floor_add(floor_add(dir, name, true), "topology", true);
		if (!floor_add(topology, "core_id", false))
			return -ENOMEM;
	}
	return 0;
}

static const struct super_operations floor_super_ops = { .statfs = simple_statfs };

static int floor_fill_super(struct super_block *sb, struct fs_context *fc)
{
	sb->s_op = &floor_super_ops;
	sb->s_blocksize = PAGE_SIZE;
	sb->s_blocksize_bits = PAGE_SHIFT;
	sb->s_root = d_make_root(floor_inode(sb, true));
	if (!sb->s_root)
		return -ENOMEM;
	return floor_type(sb)->file_ops ? floor_populate(sb->s_root) : 0;
}

static int floor_get_tree(struct fs_context *fc)
{
	return get_tree_nodev(fc, floor_fill_super);
}

static const struct fs_context_operations floor_context_ops = { .get_tree = floor_get_tree };

static int floor_init_fs_context(struct fs_context *fc)
{
	fc->ops = &floor_context_ops;
	return 0;
}

static void floor_kill_sb(struct super_block *sb)
{
	struct pin *pin, *next;

	for (pin = sb->s_fs_info; pin; pin = next) {
		next = pin->next;
		dput(pin->dentry);
		kfree(pin);
	}
	kill_anon_super(sb);
}

#define FLOOR_TYPE(_name, _dir_ops, _file_ops) {		\
	.type.owner = THIS_MODULE,				\
	.type.name = (_name),					\
	.type.init_fs_context = floor_init_fs_context,		\
	.type.kill_sb = floor_kill_sb,				\
	.dir_ops = (_dir_ops),					\
	.file_ops = (_file_ops),				\
}

static struct floor_type floor_types[] = {
	FLOOR_TYPE("revfs_floor", &floor_dir_ops, &floor_file_ops),
	FLOOR_TYPE("revfs_planted", &floor_dir_ops, &planted_file_ops),
	FLOOR_TYPE("revfs_cold_floor", &cold_dir_ops, NULL),
};

static void unregister_types(int count)
{
	while (count--)
		unregister_filesystem(&floor_types[count].type);
}

int yardstick_floor_init(void)
{
	int i, err;

	for (i = 0; i < ARRAY_SIZE(floor_types); i++) {
		err = register_filesystem(&floor_types[i].type);
		if (err) {
			unregister_types(i);
			return err;
		}
	}
	return 0;
}

void yardstick_floor_exit(void)
{
	unregister_types(ARRAY_SIZE(floor_types));
}
