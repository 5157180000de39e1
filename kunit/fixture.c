// SPDX-License-Identifier: GPL-2.0
#include <linux/device.h>
#include <linux/file.h>
#include <linux/fs_context.h>
#include <linux/kthread.h>
#include <linux/module.h>

#include "fixture.h"

/* The entry of a fixture's array that holds @value. */
#define SLOT(test, array, value) ({					\
	size_t __i = 0;							\
	while (FIXTURE(test)->array[__i] != (value))			\
		KUNIT_ASSERT_LT(test, ++__i, ARRAY_SIZE(FIXTURE(test)->array));	\
	&FIXTURE(test)->array[__i]; })

struct job {
	int (*fn)(void *arg);
	void *arg;
	struct completion started;
};

int fixture_init(struct kunit *test)
{
	test->priv = kunit_kzalloc(test, sizeof(struct fixture), GFP_KERNEL);
	if (!test->priv)
		return -ENOMEM;
	use_tree_ops(test, NULL);
	return 0;
}

void fixture_exit(struct kunit *test)
{
	struct fixture *fixture = test->priv;

	FOR_EACH(thread, fixture->threads) {
		if (*thread)
			join(test, *thread);
	}
	FOR_EACH(file, fixture->files) {
		if (*file)
			close_file(test, *file);
	}
	FOR_EACH(mount, fixture->mounts)
		mntput(*mount);
	revfs_tree_destroy(fixture->tree);
}

void use_tree_ops(struct kunit *test, const struct revfs_tree_ops *ops)
{
	struct fixture *fixture = test->priv;

	revfs_tree_destroy(fixture->tree);
	fixture->tree = revfs_tree_create("kunit", ops, test);
	fixture->root = MUST(test, revfs_tree_root(fixture->tree));
}

struct revfs_node *add_dir(struct kunit *test, struct revfs_node *parent, const char *name)
{
	return MUST(test, revfs_create_dir(parent, name, 0755));
}

static int show_zero(struct seq_file *m, struct revfs_file *file)
{
	seq_puts(m, "0\n");
	return 0;
}

const struct revfs_file_ops zero_ops = { .show = show_zero };

struct revfs_node *add_file(struct kunit *test, struct revfs_node *parent, const char *name)
{
	return MUST(test, revfs_create_file(parent, name, 0444, &zero_ops, NULL));
}

struct revfs_node *add_hidden_dir(struct kunit *test, struct revfs_node *parent, const char *name)
{
	struct revfs_desc desc = { .name = name, .mode = 0755, .flags = REVFS_HIDDEN };

	return MUST(test, revfs_create(parent, &desc));
}

struct device *add_device(struct kunit *test)
{
	/* With no owner: 6.1 runs the suites before their module is in sysfs. */
	return MUST(test, __root_device_register("revfs-test", NULL));
}

bool tree_has(struct kunit *test, const char *path)
{
	struct revfs_node *node = revfs_find(ROOT(test), path);

	revfs_put(node);
	return !IS_ERR(node);
}

const char *path_of(struct kunit *test, struct revfs_node *node)
{
	return MUST(test, revfs_path(node, MUST(test, kunit_kzalloc(test, 512, GFP_KERNEL)), 512));
}

struct vfsmount *try_mount(struct kunit *test, const char *name, const char *options)
{
	struct file_system_type *type = MUST(test, get_fs_type(name));
	/* An internal mount goes at once with its last mntput(), even in a kernel thread. */
	struct fs_context *fc = fs_context_for_mount(type, SB_KERNMOUNT);
	struct vfsmount *mount;
	char text[64];

	module_put(type->owner);
	if (IS_ERR(fc))
		return ERR_CAST(fc);
	strscpy(text, options, sizeof(text));
	mount = ERR_PTR(generic_parse_monolithic(fc, text)) ?: fc_mount(fc);
	put_fs_context(fc);
	if (!IS_ERR(mount))
		*SLOT(test, mounts, NULL) = mount;
	return mount;
}

struct vfsmount *mnt(struct kunit *test)
{
	return FIXTURE(test)->mounts[0] ?: MUST(test, try_mount(test, "revfs", "tree=kunit"));
}

struct vfsmount *second_mnt(struct kunit *test)
{
	return MUST(test, try_mount(test, "revfs", "tree=kunit,max_negative=65535"));
}

int lookup_in(struct vfsmount *mount, const char *path)
{
	struct file *file = file_open_root_mnt(mount, path, O_PATH | O_NOFOLLOW, 0);

	if (IS_ERR(file))
		return PTR_ERR(file);
	__fput_sync(file);
	return 0;
}

int lookup(struct kunit *test, const char *path)
{
	return lookup_in(mnt(test), path);
}

struct file *try_open(struct kunit *test, const char *path, int flags)
{
	struct file *file = file_open_root_mnt(mnt(test), path, flags, flags & O_CREAT ? 0644 : 0);

	/* A failed open is put from a worker, and pins the mount until then. */
	if (IS_ERR(file))
		flush_delayed_fput();
	else
		*SLOT(test, files, NULL) = file;
	return file;
}

struct file *must_open(struct kunit *test, const char *path, int flags)
{
	return MUST(test, try_open(test, path, flags));
}

void close_file(struct kunit *test, struct file *file)
{
	*SLOT(test, files, file) = NULL;
	__fput_sync(file);
}

ssize_t read_at(struct file *file, void *buf, size_t len, loff_t pos)
{
	return kernel_read(file, buf, len, &pos);
}

ssize_t write_at(struct file *file, const char *text, loff_t pos)
{
	return kernel_write(file, text, strlen(text), &pos);
}

const char *text_at(struct kunit *test, struct file *file, loff_t pos)
{
	char *text = MUST(test, kunit_kzalloc(test, 256, GFP_KERNEL));
	ssize_t len = read_at(file, text, 255, pos);

	if (len < 0)
		sprintf(text, "error %zd", -len);
	return text;
}

const char *get(struct kunit *test, const char *path)
{
	struct file *file = must_open(test, path, O_RDONLY);
	const char *text = text_at(test, file, 0);

	close_file(test, file);
	return text;
}

int put(struct kunit *test, const char *path, const char *text)
{
	struct file *file = try_open(test, path, O_WRONLY | O_CREAT | O_TRUNC);
	ssize_t ret;

	if (IS_ERR(file))
		return PTR_ERR(file);
	ret = write_at(file, text, 0);
	close_file(test, file);
	return ret == strlen(text) ? 0 : ret;
}

void try_spellings_on(struct kunit *test, const char *path, const struct spelling *rows,
		      size_t count)
{
	for (const struct spelling *row = rows; row < rows + count; row++) {
		const char *before = get(test, path);

		KUNIT_EXPECT_EQ_MSG(test, put(test, path, row->text), row->error, "'%s'",
				    row->text);
		KUNIT_EXPECT_STREQ_MSG(test, get(test, path), row->shown ?: before, "'%s'",
				       row->text);
	}
}

struct kstat stat_of(struct kunit *test, const char *path)
{
	struct file *file = must_open(test, path, O_PATH | O_NOFOLLOW);
	struct kstat stat;

	KUNIT_ASSERT_EQ(test, vfs_getattr(&file->f_path, &stat, STATX_BASIC_STATS, 0), 0);
	close_file(test, file);
	return stat;
}

/* The vfs_*() helpers differ too much between kernels, so these two call the operations. */
long user_mkdir(struct kunit *test, const char *name)
{
	struct dentry *root = mnt(test)->mnt_root, *dentry = MUST(test, d_alloc_name(root, name));
	struct inode *dir = d_inode(root);
	long ret;

	inode_lock(dir);
	ret = (long)dir->i_op->mkdir(IDMAP(mnt(test)), dir, dentry, 0755);
	inode_unlock(dir);
	dput(dentry);
	return ret;
}

int user_rename(struct kunit *test, const char *path, const char *new_dir, const char *new_name)
{
	struct file *from = must_open(test, path, O_PATH), *to = must_open(test, new_dir, O_PATH);
	struct dentry *old = from->f_path.dentry;
	struct dentry *new = MUST(test, d_alloc_name(to->f_path.dentry, new_name));
	struct inode *dir = file_inode(to);
	int err;

	inode_lock(dir);
	err = dir->i_op->rename(IDMAP(mnt(test)), d_inode(old->d_parent), old, dir, new, 0);
	inode_unlock(dir);
	dput(new);
	close_file(test, from);
	close_file(test, to);
	return err;
}

static int run_job(void *arg)
{
	struct job job = *(struct job *)arg;

	complete(&((struct job *)arg)->started);
	return job.fn(job.arg);
}

struct task_struct *spawn(struct kunit *test, int (*fn)(void *arg), void *arg)
{
	struct job job = { .fn = fn, .arg = arg };
	struct task_struct *thread = MUST(test, kthread_create(run_job, &job, "revfs-test"));

	init_completion(&job.started);
	*SLOT(test, threads, NULL) = get_task_struct(thread);
	wake_up_process(thread);
	wait_for_completion(&job.started);
	return thread;
}

int join(struct kunit *test, struct task_struct *thread)
{
	int ret = kthread_stop(thread);

	*SLOT(test, threads, thread) = NULL;
	put_task_struct(thread);
	return ret;
}

MODULE_DESCRIPTION("KUnit suites for revfs");
MODULE_LICENSE("GPL");
