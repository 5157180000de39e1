// SPDX-License-Identifier: GPL-2.0
/* The ways in which a removal could wait for ever. */
#include <linux/sched/signal.h>
#include <linux/xattr.h>

#include "fixture.h"
#include "core/guard.h"

static DECLARE_COMPLETION(storing);
static int store_result;

/* Once someone has begun to remove this file, remove its directory. */
static int store_when_doomed(struct revfs_file *file, char *buf, size_t len)
{
	struct revfs_node *dir = revfs_get_parent(revfs_file_node(file));

	complete(&storing);
	while (revfs_is_visible(revfs_file_node(file)))
		usleep_range(1000, 2000);
	store_result = revfs_remove_self(dir);
	revfs_put(dir);
	return 0;
}

static const struct revfs_file_ops doomed_ops = { .store = store_when_doomed };

static int write_once(void *file)
{
	return write_at(file, "1", 0);
}

static int rename_removes_both(struct revfs_node *dir, struct revfs_node *to, const char *name)
{
	struct revfs_node *top = revfs_get_parent(dir);
	int err = revfs_remove_self(top);

	revfs_put(top);
	return err;
}

/* The hook is a call of two nodes, and the store must wait for neither. */
static void a_rename_hook_and_a_store_remove_each_other(struct kunit *test)
{
	static const struct revfs_tree_ops ops = { .rename = rename_removes_both };
	static const char *const paths[] = { "top/from/f", "top/to/f" };

	use_tree_ops(test, &ops);
	FOR_EACH(path, paths) {
		struct revfs_node *top = add_dir(test, ROOT(test), "top");
		struct task_struct *writer;

		revfs_create_file(add_dir(test, top, "from"), "f", 0200, &doomed_ops, NULL);
		revfs_create_file(add_dir(test, top, "to"), "f", 0200, &doomed_ops, NULL);
		writer = spawn(test, write_once, must_open(test, *path, O_WRONLY));
		wait_for_completion(&storing);
		KUNIT_EXPECT_EQ(test, user_rename(test, "top/from", "top/to", "x"), -ENOENT);
		KUNIT_EXPECT_EQ(test, join(test, writer), 1);
		KUNIT_EXPECT_EQ(test, store_result, -ENOENT);
		KUNIT_EXPECT_FALSE(test, tree_has(test, "top"));
	}
}

static DECLARE_COMPLETION(renaming);
static struct revfs_node *removed_first;

static int store_during_rename(struct revfs_file *file, char *buf, size_t len)
{
	complete(&storing);
	wait_for_completion(&renaming);
	store_result = revfs_remove_self(removed_first);
	return 0;
}

static int rename_removes_second(struct revfs_node *dir, struct revfs_node *to, const char *name)
{
	complete(&renaming);
	while (revfs_is_visible(removed_first))
		usleep_range(1000, 2000);
	return rename_removes_both(dir, to, name);
}

/* The store now waits for one of the hook's two calls, and the hook must notice either. */
static void a_store_and_a_rename_hook_remove_each_other(struct kunit *test)
{
	static const struct revfs_tree_ops ops = { .rename = rename_removes_second };
	static const struct revfs_file_ops file_ops = { .store = store_during_rename };

	use_tree_ops(test, &ops);
	for (int in_to = 0; in_to < 2; in_to++) {
		struct revfs_node *top = add_dir(test, ROOT(test), "top");
		struct revfs_node *from = add_dir(test, top, "from");
		struct revfs_node *to = add_dir(test, top, "to");
		struct task_struct *writer;

		removed_first = revfs_get(in_to ? to : from);
		revfs_create_file(removed_first, "f", 0200, &file_ops, NULL);
		writer = spawn(test, write_once,
			       must_open(test, in_to ? "top/to/f" : "top/from/f", O_WRONLY));
		wait_for_completion(&storing);
		KUNIT_EXPECT_EQ(test, user_rename(test, "top/from", "top/to", "x"), -EBUSY);
		KUNIT_EXPECT_EQ(test, join(test, writer), 1);
		KUNIT_EXPECT_EQ(test, store_result, 0);
		KUNIT_EXPECT_FALSE(test, tree_has(test, "top"));
		revfs_put(removed_first);
	}
}

/* If it were, a loop of failing writes could always have one there for a drain to find. */
static void a_call_to_a_removed_file_is_never_listed(struct kunit *test)
{
	struct revfs_node *node = revfs_create_file(ROOT(test), "f", 0200, &doomed_ops, NULL);
	struct file *file = must_open(test, "f", O_WRONLY);

	revfs_remove(node);
	KUNIT_EXPECT_EQ(test, write_once(file), -ENODEV);
	KUNIT_EXPECT_FALSE(test, node->called);
}

static int look_up_a_long_name(void *mount)
{
	char path[NAME_MAX + 10] = "in/deep/";

	allow_signal(SIGKILL);
	memset(path + strlen(path), 'x', NAME_MAX + 1);
	return lookup_in(mount, path);
}

static void set_gate(struct revfs_gate *gate, bool closed)
{
	struct revfs_super *super = revfs_super_of(gate->top->d_sb);

	spin_lock(&super->gates_lock);
	if (closed)
		list_add(&gate->entry, &super->gates);
	else
		list_del(&gate->entry);
	spin_unlock(&super->gates_lock);
	wake_up_all(&super->gate_queue);
}

static void the_shrink_gate_holds_only_lookups_inside_and_not_past_a_kill(struct kunit *test)
{
	wait_queue_head_t *queue = &revfs_super_of(mnt(test)->mnt_sb)->gate_queue;
	struct revfs_gate gate;

	add_dir(test, add_dir(test, ROOT(test), "in"), "deep");
	add_file(test, add_dir(test, ROOT(test), "out"), "f");
	gate.top = must_open(test, "in/deep", O_PATH)->f_path.dentry->d_parent;
	for (int kill = 0; kill < 2; kill++) {
		struct task_struct *walker;

		set_gate(&gate, true);
		/* Even a lookup that will be refused has to wait. */
		walker = spawn(test, look_up_a_long_name, mnt(test));
		EVENTUALLY(test, wq_has_sleeper(queue));
		KUNIT_EXPECT_EQ(test, lookup(test, "out/f"), 0);
		if (kill) {
			send_sig(SIGKILL, walker, 1);
			EVENTUALLY(test, !wq_has_sleeper(queue));
		}
		set_gate(&gate, false);
		KUNIT_EXPECT_EQ(test, join(test, walker), kill ? -EINTR : -ENAMETOOLONG);
	}
}

static int revalidate(struct dentry *dentry)
{
#ifdef HAVE_REVALIDATE_NAME
	return dentry->d_op->d_revalidate(d_inode(dentry->d_parent), &dentry->d_name, dentry, 0);
#else
	return dentry->d_op->d_revalidate(dentry, 0);
#endif
}

/* Left to the VFS, that would happen with nothing to hold the walkers inside back. */
static void revalidation_drops_a_stale_directory_itself(struct kunit *test)
{
	struct revfs_node *dir = add_dir(test, ROOT(test), "d");
	struct dentry *dentry = must_open(test, "d", O_PATH)->f_path.dentry;

	revfs_hide(dir);
	KUNIT_EXPECT_FALSE(test, d_unhashed(dentry));
	KUNIT_EXPECT_EQ(test, revalidate(dentry), 0);
	KUNIT_EXPECT_TRUE(test, d_unhashed(dentry));
}

static DECLARE_COMPLETION(may_release);

static void release_when_told(struct revfs_file *file)
{
	wait_for_completion(&may_release);
}

static void a_stalled_removal_keeps_one_record_of_its_node_for_all_opens(struct kunit *test)
{
	static const struct revfs_file_ops ops = { .store = store_when_doomed,
						   .release = release_when_told };
	struct revfs_node *node = revfs_create_file(ROOT(test), "f", 0200, &ops, NULL);
	struct revfs_tree *tree = FIXTURE(test)->tree;
	int records = 0;

	reinit_completion(&may_release);
	for (int i = 0; i < 4; i++)
		must_open(test, "f", O_WRONLY);
	revfs_remove_async(node, NULL, NULL);
	EVENTUALLY(test, revfs_has_flag(node, REVFS_NODE_BACKLOGGED));
	spin_lock(&tree->opens_lock);
	for (struct rb_node *rb = rb_first(&tree->backlog); rb; rb = rb_next(rb))
		records++;
	spin_unlock(&tree->opens_lock);
	/* The other is the root's. */
	KUNIT_EXPECT_EQ(test, records, 2);
	complete_all(&may_release);
	revfs_remove(node);
	KUNIT_EXPECT_FALSE(test, revfs_has_flag(node, REVFS_NODE_BACKLOGGED));
	KUNIT_EXPECT_TRUE(test, list_empty(&tree->stale_files));
}

static void a_removal_can_meet_more_lock_classes_than_it_keeps(struct kunit *test)
{
	static const struct revfs_file_ops ops[2 * REVFS_DRAIN_CLASSES] = { };
	struct revfs_node *dir = add_dir(test, ROOT(test), "d");

	for (char name[] = "0"; *name - '0' < ARRAY_SIZE(ops); ++*name)
		MUST(test, revfs_create_file(dir, name, 0, &ops[*name - '0'], NULL));
	KUNIT_EXPECT_EQ(test, revfs_remove_by_name(ROOT(test), "d"), 0);
	KUNIT_EXPECT_FALSE(test, tree_has(test, "d"));
}

static DECLARE_COMPLETION(labelled);

/* As Smack does in Linux 6.1, from d_instantiate(): the dentry has no inode yet. */
static int label_new_dentry(void *file)
{
	const struct path *path = &((struct file *)file)->f_path;
	struct dentry *new = d_alloc_name(path->dentry->d_parent, "new");
	int err = __vfs_setxattr(IDMAP(path->mnt), new, d_inode(path->dentry),
				 XATTR_NAME_SMACKTRANSMUTE, "TRUE", 4, 0);

	dput(new);
	complete(&labelled);
	return err;
}

static void a_label_can_be_set_while_the_directory_is_locked(struct kunit *test)
{
	struct revfs_dir *root = revfs_as_dir(ROOT(test));
	struct task_struct *thread;
	struct file *dir;

	add_dir(test, ROOT(test), "d");
	dir = must_open(test, "d", O_PATH);
	down_write(&root->rwsem);
	thread = spawn(test, label_new_dentry, dir);
	KUNIT_EXPECT_TRUE(test, wait_for_completion_timeout(&labelled, 30 * HZ) != 0);
	up_write(&root->rwsem);
	KUNIT_EXPECT_EQ(test, join(test, thread), 0);
}

static struct kunit_case drain_cases[] = {
	KUNIT_CASE(a_rename_hook_and_a_store_remove_each_other),
	KUNIT_CASE(a_store_and_a_rename_hook_remove_each_other),
	KUNIT_CASE(a_call_to_a_removed_file_is_never_listed),
	KUNIT_CASE(the_shrink_gate_holds_only_lookups_inside_and_not_past_a_kill),
	KUNIT_CASE(revalidation_drops_a_stale_directory_itself),
	KUNIT_CASE(a_stalled_removal_keeps_one_record_of_its_node_for_all_opens),
	KUNIT_CASE(a_removal_can_meet_more_lock_classes_than_it_keeps),
	KUNIT_CASE(a_label_can_be_set_while_the_directory_is_locked),
	{ }
};

REVFS_SUITE(drain, drain_cases);
