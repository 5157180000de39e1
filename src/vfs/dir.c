// SPDX-License-Identifier: GPL-2.0
/* An open directory: readdir and the ioctls. */
#include <linux/file.h>
#include <linux/sched.h>
#include <linux/uaccess.h>

#include "vfs/vfs.h"

/* The sizes of the first versions of the ioctls' arguments. */
#define REVFS_STATS_SIZE_V0	offsetofend(struct revfs_stats, max_negatives)
#define REVFS_BULK_SIZE_V0	offsetofend(struct revfs_bulk, cursor)
#define REVFS_OPEN_SIZE_V0	offsetofend(struct revfs_open_set, reserved)

/* Like dir_emit_dots(), except that the inode numbers always have 64 bits. */
static bool revfs_emit_dots(struct revfs_dir *dir, struct dir_context *ctx)
{
	struct revfs_dir *parent;
	u64 parent_ino;

	if (ctx->pos == 0) {
		if (!dir_emit(ctx, ".", 1, dir->node.ino, DT_DIR))
			return false;
		ctx->pos = 1;
	}
	if (ctx->pos == 1) {
		rcu_read_lock();
		parent = rcu_dereference(dir->node.parent) ?: dir;
		parent_ino = parent->node.ino;
		rcu_read_unlock();
		if (!dir_emit(ctx, "..", 2, parent_ino, DT_DIR))
			return false;
		ctx->pos = REVFS_FIRST_COOKIE;
	}
	return true;
}

/* The position is a cookie, and the only state. dir_emit() may fault, so it runs unlocked. */
static int revfs_readdir(struct file *filp, struct dir_context *ctx)
{
	struct revfs_dir *dir = revfs_dir_of(file_inode(filp));
	const void *tag = revfs_origin(file_inode(filp))->tag;
	struct revfs_listing listing;

	if (!revfs_emit_dots(dir, ctx) || ctx->pos >= INT_MAX)
		return 0;
	do {
		revfs_copy_entries(dir, tag, ctx->pos, &listing, false);
		for (unsigned int i = 0; i < listing.count; i++) {
			const struct revfs_entry *entry = &listing.entries[i];

			ctx->pos = entry->cookie;
			if (!dir_emit(ctx, listing.names + entry->name_offset, entry->name_len,
				      entry->ino, entry->type))
				return 0;
			ctx->pos++;
		}
		cond_resched();
	} while (listing.count);
	return 0;
}

static int revfs_get_stats(struct revfs_super *super, void __user *arg, size_t size)
{
	struct revfs_tree *tree = super->tree;
	struct revfs_stats stats = {
		.size = sizeof(stats),
		.nodes = percpu_counter_sum_positive(&tree->nodes.used),
		.bytes = percpu_counter_sum_positive(&tree->bytes.used),
		.negatives = percpu_counter_sum_positive(&super->nr_negative),
		.max_nodes = READ_ONCE(tree->nodes.limit),
		.max_bytes = READ_ONCE(tree->bytes.limit),
		.max_value = READ_ONCE(super->tree->max_value),
		.max_negatives = READ_ONCE(super->max_negative),
	};
	size_t known = min(size, sizeof(stats));
	int cpu;

	for_each_possible_cpu(cpu) {
		stats.lookups += READ_ONCE(per_cpu_ptr(super->counters, cpu)->lookups);
		stats.restamps += READ_ONCE(per_cpu_ptr(super->counters, cpu)->restamps);
	}
	return copy_to_user(arg, &stats, known) || clear_user(arg + known, size - known) ?
	       -EFAULT : 0;
}

/* An ioctl that gives a descriptor, close-on-exec, for the file that @make makes of @dir. */
static int revfs_open_descriptor(struct file *dir, void __user *user, size_t size,
				 struct file *(*make)(struct file *dir))
{
	int fd, err = size < REVFS_OPEN_SIZE_V0 ? -EINVAL : 0;
	struct revfs_open_set arg;
	struct file *file;

	BUILD_BUG_ON(sizeof(struct revfs_open_server) != sizeof(arg));
	if (!err)
		err = copy_struct_from_user(&arg, sizeof(arg), user, size);
	if (err)
		return err;
	if (arg.flags || arg.reserved)
		return -EINVAL;
	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		return fd;
	file = make(dir);
	if (IS_ERR(file)) {
		put_unused_fd(fd);
		return PTR_ERR(file);
	}
	fd_install(fd, file);
	return fd;
}

static long revfs_dir_ioctl(struct file *filp, unsigned int cmd, unsigned long address)
{
	void __user *arg = (void __user *)address;
	size_t size = _IOC_SIZE(cmd);

	switch (cmd & ~IOCSIZE_MASK) {
	case REVFS_IOC_STATS & ~IOCSIZE_MASK:
		if (size < REVFS_STATS_SIZE_V0)
			return -EINVAL;
		return revfs_get_stats(revfs_super_of(file_inode(filp)->i_sb), arg, size);
	case REVFS_IOC_BULK & ~IOCSIZE_MASK:
		return size < REVFS_BULK_SIZE_V0 ? -EINVAL : revfs_bulk_read(filp, arg, size);
	case REVFS_IOC_OPEN_SET & ~IOCSIZE_MASK:
		return revfs_open_descriptor(filp, arg, size, revfs_set_file);
	case REVFS_IOC_OPEN_SERVER & ~IOCSIZE_MASK:
		return revfs_open_descriptor(filp, arg, size, revfs_server_file);
	case REVFS_IOC_MOUNT_TYPE:
		return revfs_super_of(file_inode(filp)->i_sb)->type;
	default:
		return -ENOTTY;
	}
}

const struct file_operations revfs_dir_fops = {
	.llseek		= generic_file_llseek,
	.read		= generic_read_dir,
	.iterate_shared	= revfs_readdir,
	.unlocked_ioctl	= revfs_dir_ioctl,
	.compat_ioctl	= compat_ptr_ioctl,
	.fsync		= noop_fsync,
};
