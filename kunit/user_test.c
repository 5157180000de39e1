// SPDX-License-Identifier: GPL-2.0
/* What user space can do to a provider's tree, and what it hears from it. */
#include <linux/fsnotify_backend.h>
#include <linux/module.h>
#include <linux/statfs.h>
#include <linux/xattr.h>

#include "fixture.h"

static int hook_mkdir(struct revfs_node *parent, struct revfs_node *dir, const char *name)
{
	struct kunit *test = revfs_tree_priv(dir);

	add_file(test, dir, "f");
	KUNIT_EXPECT_FALSE(test, revfs_is_visible(dir));
	return *name == '!' ? -EDOM : 0;
}

static int hook_rmdir(struct revfs_node *dir)
{
	return revfs_remove_self(dir);
}

static int hook_rename(struct revfs_node *dir, struct revfs_node *parent, const char *name)
{
	return *name == '!' ? -EDOM : 0;
}

static const struct revfs_tree_ops hooks = {
	.mkdir = hook_mkdir, .rmdir = hook_rmdir, .rename = hook_rename,
	.magic = 0x1234, .flags = REVFS_TREE_USER_XATTRS,
};

static struct dentry *dentry_of(struct kunit *test, const char *path)
{
	return must_open(test, path, O_PATH)->f_path.dentry;
}

static void hooks_decide_on_mkdir_rename_and_rmdir(struct kunit *test)
{
	struct inode *root;

	use_tree_ops(test, &hooks);
	root = d_inode(mnt(test)->mnt_root);
	KUNIT_EXPECT_EQ(test, user_mkdir(test, "!"), -EDOM);
	KUNIT_EXPECT_FALSE(test, tree_has(test, "!"));
	KUNIT_EXPECT_EQ(test, user_mkdir(test, "d"), 0);
	KUNIT_EXPECT_EQ(test, user_rename(test, "d", ".", "!"), -EDOM);
	KUNIT_EXPECT_EQ(test, user_rename(test, "d", ".", "e"), 0);
	KUNIT_EXPECT_STREQ(test, get(test, "e/f"), "0\n");
	KUNIT_EXPECT_EQ(test, root->i_op->rmdir(root, dentry_of(test, "e")), 0);
	KUNIT_EXPECT_FALSE(test, tree_has(test, "e"));
}

static void without_hooks_user_space_changes_nothing(struct kunit *test)
{
	add_dir(test, ROOT(test), "d");
	KUNIT_EXPECT_EQ(test, user_mkdir(test, "e"), -EPERM);
	KUNIT_EXPECT_EQ(test, user_rename(test, "d", ".", "e"), -EPERM);
	KUNIT_EXPECT_EQ(test,
			vfs_setxattr(IDMAP(mnt(test)), dentry_of(test, "d"), "user.a", "1", 1, 0),
			-EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test,
			vfs_getxattr(IDMAP(mnt(test)), dentry_of(test, "d"), "user.a", NULL, 0),
			-EOPNOTSUPP);
}

static void a_hook_that_is_not_set_refuses(struct kunit *test)
{
	static const struct revfs_tree_ops no_hooks = { };
	struct inode *root;

	use_tree_ops(test, &no_hooks);
	root = d_inode(mnt(test)->mnt_root);
	add_dir(test, ROOT(test), "d");
	KUNIT_EXPECT_EQ(test, user_mkdir(test, "e"), -EPERM);
	KUNIT_EXPECT_EQ(test, user_rename(test, "d", ".", "e"), -EPERM);
	KUNIT_EXPECT_EQ(test, root->i_op->rmdir(root, dentry_of(test, "d")), -EPERM);
	KUNIT_EXPECT_TRUE(test, tree_has(test, "d"));
}

static void rmdir_spares_a_directory_that_has_just_moved(struct kunit *test)
{
	struct revfs_node *dir;
	struct dentry *dentry;
	struct inode *root;

	use_tree_ops(test, &hooks);
	root = d_inode(mnt(test)->mnt_root);
	dir = add_dir(test, ROOT(test), "d");
	dentry = dentry_of(test, "d");
	KUNIT_ASSERT_EQ(test, revfs_rename(dir, "e"), 0);
	KUNIT_EXPECT_EQ(test, root->i_op->rmdir(root, dentry), -ENOENT);
	KUNIT_EXPECT_TRUE(test, tree_has(test, "e"));
}

static void attributes_outlive_the_inode(struct kunit *test)
{
	struct iattr attr = {
		.ia_valid = ATTR_MODE | ATTR_MTIME | ATTR_MTIME_SET,
		.ia_mode = S_IFREG | 0600,
		.ia_mtime = { 1234, 5 },
	};
	struct revfs_node *node;
	struct dentry *dentry;
	char value;

	use_tree_ops(test, &hooks);
	node = add_file(test, ROOT(test), "f");
	dentry = dentry_of(test, "f");
	KUNIT_EXPECT_EQ(test, vfs_setxattr(IDMAP(mnt(test)), dentry, "user.a", "1", 1, 0), 0);
	inode_lock(d_inode(dentry));
	KUNIT_EXPECT_EQ(test, notify_change(IDMAP(mnt(test)), dentry, &attr, NULL), 0);
	inode_unlock(d_inode(dentry));
	close_file(test, FIXTURE(test)->files[0]);
	shrink_dcache_sb(mnt(test)->mnt_sb);
	KUNIT_ASSERT_TRUE(test, RB_EMPTY_ROOT(&node->mirrors));

	KUNIT_EXPECT_EQ(test, stat_of(test, "f").mode, S_IFREG | 0600);
	KUNIT_EXPECT_EQ(test, stat_of(test, "f").mtime.tv_nsec, 5);
	KUNIT_EXPECT_EQ(test,
			vfs_getxattr(IDMAP(mnt(test)), dentry_of(test, "f"), "user.a", &value, 1),
			1);
}

static struct revfs_tree *own_tree;

static int own_init_fs_context(struct fs_context *fc)
{
	return revfs_init_fs_context(fc, own_tree);
}

static void a_provider_can_have_its_own_type(struct kunit *test)
{
	static struct file_system_type type = {
		.owner = THIS_MODULE, .name = "revfs-test", .kill_sb = revfs_kill_sb,
		.init_fs_context = own_init_fs_context,
	};
	struct kstatfs fs;

	use_tree_ops(test, &hooks);
	add_file(test, ROOT(test), "f");
	KUNIT_ASSERT_EQ(test, register_filesystem(&type), 0);
	own_tree = ERR_PTR(-EIO);
	EXPECT_ERR(test, try_mount(test, type.name, ""), -EIO);
	own_tree = FIXTURE(test)->tree;
	EXPECT_ERR(test, try_mount(test, type.name, ""), -EINVAL);
	type.fs_flags = REVFS_FS_FLAGS;
	EXPECT_ERR(test, try_mount(test, type.name, "tree=other"), -EINVAL);
	EXPECT_ERR(test, try_mount(test, type.name, "max_negative=5"), 0);
	unregister_filesystem(&type);
	KUNIT_EXPECT_EQ(test, lookup(test, "f"), 0);
	KUNIT_ASSERT_EQ(test, vfs_statfs(&must_open(test, "f", O_PATH)->f_path, &fs), 0);
	KUNIT_EXPECT_EQ(test, fs.f_type, 0x1234);
}

static void notify_is_pollable_at_once_from_any_context(struct kunit *test)
{
	struct revfs_node *node = add_file(test, ROOT(test), "f");
	struct file *file = must_open(test, "f", O_RDONLY);

	KUNIT_EXPECT_FALSE(test, vfs_poll(file, NULL) & EPOLLPRI);
	local_irq_disable();
	revfs_notify(node);
	local_irq_enable();
	KUNIT_EXPECT_TRUE(test, vfs_poll(file, NULL) & EPOLLPRI);
	text_at(test, file, 0);
	KUNIT_EXPECT_FALSE(test, vfs_poll(file, NULL) & EPOLLPRI);
}

static atomic_t heard;

static int hear(struct fsnotify_mark *mark, u32 mask, struct inode *inode, struct inode *dir,
		const struct qstr *name, u32 cookie)
{
	atomic_or(mask & ~FS_EVENT_ON_CHILD, &heard);
	return 0;
}

static void free_mark(struct fsnotify_mark *mark)
{
	kfree(mark);
}

static void kernel_changes_reach_fsnotify(struct kunit *test)
{
	static const struct fsnotify_ops ops = { .handle_inode_event = hear,
						 .free_mark = free_mark };
	struct fsnotify_mark *mark = MUST(test, kzalloc(sizeof(*mark), GFP_KERNEL));
	struct fsnotify_group *group = MUST(test, fsnotify_alloc_group(&ops, 0));
	struct revfs_node *node;

	fsnotify_init_mark(mark, group);
	mark->mask = FS_CREATE | FS_DELETE | FS_MOVE | FS_MODIFY | FS_ATTRIB | FS_EVENT_ON_CHILD;
	KUNIT_EXPECT_EQ(test, fsnotify_add_inode_mark(mark, d_inode(mnt(test)->mnt_root), 0), 0);
	node = add_file(test, ROOT(test), "f");
	KUNIT_EXPECT_EQ(test, atomic_xchg(&heard, 0), FS_CREATE);
	revfs_rename(node, "g");
	KUNIT_EXPECT_EQ(test, atomic_xchg(&heard, 0), FS_MOVE);
	revfs_set_mode(node, 0400);
	KUNIT_EXPECT_EQ(test, atomic_xchg(&heard, 0), FS_ATTRIB);
	revfs_notify(node);
	flush_work(&FIXTURE(test)->tree->notify_work);
	KUNIT_EXPECT_EQ(test, atomic_xchg(&heard, 0), FS_MODIFY);
	revfs_remove(node);
	KUNIT_EXPECT_EQ(test, atomic_xchg(&heard, 0), FS_DELETE);

	fsnotify_destroy_mark(mark, group);
	fsnotify_put_mark(mark);
	fsnotify_wait_marks_destroyed();
	fsnotify_put_group(group);
}

static struct kunit_case user_cases[] = {
	KUNIT_CASE(hooks_decide_on_mkdir_rename_and_rmdir),
	KUNIT_CASE(without_hooks_user_space_changes_nothing),
	KUNIT_CASE(a_hook_that_is_not_set_refuses),
	KUNIT_CASE(rmdir_spares_a_directory_that_has_just_moved),
	KUNIT_CASE(attributes_outlive_the_inode),
	KUNIT_CASE(a_provider_can_have_its_own_type),
	KUNIT_CASE(notify_is_pollable_at_once_from_any_context),
	KUNIT_CASE(kernel_changes_reach_fsnotify),
	{ }
};

REVFS_SUITE(user, user_cases);
