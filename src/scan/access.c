// SPDX-License-Identifier: GPL-2.0
/*
 * What may an ordinary caller have in a set? Whatever it could open and read.
 *
 * Checking modes would miss LSMs, Landlock and mounts that cover a file, and
 * security_file_open() is not exported. So each file is really looked up through
 * the caller's mount, opened with the caller's credentials, and closed again.
 *
 * Nothing here passes a path name: audit would keep a copy of every name, charged to
 * nobody, until the ioctl returned.
 */
#include <linux/cred.h>
#include <linux/delay.h>
#include <linux/file.h>

#include "compat/open.h"
#include "scan/set.h"

/* How long one set waits, in all, for directories that a provider's hooks keep locked. */
#define REVFS_PROBE_PATIENCE_MS	1000
#define REVFS_PROBE_STEP_MS	10

/*
 * fput() would keep every file until the ioctl returns, millions of them, past
 * RLIMIT_NOFILE. Linux 6.1 allows __fput_sync() only in a kernel thread.
 */
static void revfs_close_work(struct work_struct *work)
{
	struct revfs_prober *prober = container_of(work, struct revfs_prober, close_work);

	while (prober->nr_opened)
		__fput_sync(prober->opened[--prober->nr_opened]);
}

static void revfs_close_opened(struct revfs_prober *prober)
{
	queue_work(revfs_wq, &prober->close_work);
	flush_work(&prober->close_work);
}

/* Start at the directory @top. The caller has zeroed @prober. */
void revfs_prober_init(struct revfs_prober *prober, struct file *top)
{
	prober->dirs[0] = top->f_path;
	INIT_WORK(&prober->close_work, revfs_close_work);
}

static int revfs_try_open(struct revfs_prober *prober, const struct path *path)
{
	bool is_dir = revfs_is_dir(revfs_node_of(d_inode(path->dentry)));
	struct file *file;
	loff_t pos = 0;
	int err;

	err = path_permission(path, MAY_OPEN | MAY_READ | (is_dir ? MAY_EXEC : 0));
	if (err)
		return err;
	file = dentry_open(path, O_RDONLY | O_NONBLOCK | O_LARGEFILE, current_cred());
	if (IS_ERR(file))
		return PTR_ERR(file);
	err = compat_security_file_post_open(file, MAY_READ);
	if (!err)
		err = rw_verify_area(READ, file, &pos, 1);
	prober->opened[prober->nr_opened++] = file;
	if (prober->nr_opened == REVFS_PROBE_BATCH)
		revfs_close_opened(prober);
	return err;
}

/*
 * A mkdir hook and its kin run under their directory's lock, and may hang. A lookup would wait
 * for that lock, and no signal would end the wait. Returns false if the lock stays taken.
 */
static bool revfs_await_hooks(struct revfs_prober *prober, struct inode *dir)
{
	if (!revfs_dir_of(dir)->tree->ops)
		return true;
	while (!inode_trylock_shared(dir)) {
		if (prober->waited_ms >= REVFS_PROBE_PATIENCE_MS)
			return false;
		msleep(REVFS_PROBE_STEP_MS);
		prober->waited_ms += REVFS_PROBE_STEP_MS;
	}
	inode_unlock_shared(dir);
	return true;
}

/*
 * Whether the caller can read node number @ino as @name in the directory at @depth.
 * Returns 1 or 0; -EAGAIN if a lease, a move or a hook is in the way; or an error that
 * ends the walk. A directory that can be listed and entered becomes the next depth's.
 */
int revfs_probe(struct revfs_prober *prober, unsigned int depth, struct qstr *name, u64 ino)
{
	const struct path *dir = &prober->dirs[depth];
	struct dentry *dentry;
	int err;

	if (!revfs_await_hooks(prober, d_inode(dir->dentry)))
		return -EAGAIN;
	dentry = compat_lookup_one_positive_unlocked(dir, name);
	err = PTR_ERR_OR_ZERO(dentry);
	if (!err) {
		struct path path = { .mnt = mntget(dir->mnt), .dentry = dentry };
		struct revfs_node *node = revfs_node_of(d_inode(dentry));

		err = node->ino == ino && !path_is_mountpoint(&path) ?
		      revfs_try_open(prober, &path) : -ENOENT;
		if (!err && revfs_is_dir(node))
			swap(prober->dirs[depth + 1], path);
		path_put(&path);
	}
	if (err == -EWOULDBLOCK || err == -ESTALE)
		return -EAGAIN;
	return err == -ENOMEM || err == -ENFILE || err == -EINTR ? err : !err;
}

void revfs_prober_finish(struct revfs_prober *prober)
{
	revfs_close_opened(prober);
	for (int depth = 1; depth < REVFS_BULK_DEPTH; depth++)
		path_put(&prober->dirs[depth]);
}
