// SPDX-License-Identifier: GPL-2.0
/* What a removal waits for while callbacks sleep, and what it leaves to others. */
#include <linux/file.h>

#include "fixture.h"

/* More than a workqueue has workers, on any kernel. */
#define MANY 2100

static DECLARE_COMPLETION(asleep);
static DECLARE_COMPLETION(wake);
static const char tags[2];

static int sleeping_show(struct seq_file *m, struct revfs_file *file)
{
	complete(&asleep);
	wait_for_completion(&wake);
	return 0;
}

static void sleeping_release(struct revfs_file *file)
{
	wait_for_completion(&wake);
}

static void sleeping_hook(void *unused)
{
	wait_for_completion(&wake);
}

static const struct revfs_file_ops show_ops = { .show = sleeping_show };
static const struct revfs_file_ops release_ops = { .show = sleeping_show,
						   .release = sleeping_release };

static int read_once(void *file)
{
	char byte;

	return read_at(file, &byte, 1, 0);
}

/* Give @dir a file "f", whose path is @path, with a reader asleep in it. */
static struct revfs_node *add_sleeper(struct kunit *test, struct revfs_node *dir, const char *path,
				      const struct revfs_file_ops *ops)
{
	struct revfs_node *node = MUST(test, revfs_create_file(dir, "f", 0444, ops, NULL));

	reinit_completion(&wake);
	spawn(test, read_once, must_open(test, path, O_RDONLY));
	wait_for_completion(&asleep);
	return node;
}

static void complete_hook(void *done)
{
	complete(done);
}

/* Remove @node asynchronously, and say whether that is done within @seconds. */
static bool finishes(struct kunit *test, struct revfs_node *node, int seconds)
{
	struct completion *done = MUST(test, kunit_kzalloc(test, sizeof(*done), GFP_KERNEL));

	init_completion(done);
	revfs_remove_async(node, complete_hook, done);
	return wait_for_completion_timeout(done, seconds * HZ + HZ / 5);
}

/* Then let the sleepers go. */
static void expect_other_removals_to_finish(struct kunit *test)
{
	struct revfs_node *other = add_dir(test, revfs_common_root(), "kunit-other");

	KUNIT_EXPECT_TRUE(test, finishes(test, other, 30));
	complete_all(&wake);
	revfs_await_removals(revfs_common_root());
	revfs_await_removals(ROOT(test));
}

static int choose_first_tag(struct fs_context *fc, void *priv, const void *options,
			    const void **tag)
{
	*tag = tags;
	return 0;
}

static void changes_of_tag_around_a_sleeper_take_no_workers_and_do_not_pile_up(struct kunit *test)
{
	static const struct revfs_mount_ops mount_ops = { .mount = choose_first_tag };
	static const struct revfs_tree_ops ops = { .mount_ops = &mount_ops,
						   .flags = REVFS_TREE_TAGGED_ROOT };
	struct revfs_node *dev;

	use_tree_ops(test, &ops);
	dev = MUST(test, revfs_create(ROOT(test), &(struct revfs_desc){ "d", 0755, .tag = tags }));
	add_sleeper(test, dev, "d/f", &release_ops);
	for (int i = 1; i <= MANY; i++)
		revfs_set_tag(dev, tags + i % 2, NULL);
	for (int tries = 0; tries < 1000 && atomic_read(&FIXTURE(test)->tree->async_drains) > 1;
	     tries++)
		msleep(20);
	KUNIT_EXPECT_EQ(test, atomic_read(&FIXTURE(test)->tree->async_drains), 1);
	expect_other_removals_to_finish(test);
}

static void count_hook(void *count)
{
	atomic_inc(count);
}

static void removals_that_wait_for_a_call_take_no_workers(struct kunit *test)
{
	struct revfs_node *node = revfs_get(add_sleeper(test, ROOT(test), "f", &show_ops));
	atomic_t count = ATOMIC_INIT(0);

	for (int i = 0; i < MANY; i++)
		revfs_remove_async(node, count_hook, &count);
	revfs_put(node);
	KUNIT_EXPECT_EQ(test, atomic_read(&count), 0);
	expect_other_removals_to_finish(test);
	KUNIT_EXPECT_EQ(test, atomic_read(&count), MANY);
}

static void releases_that_sleep_leave_workers_for_others(struct kunit *test)
{
	struct file **files = MUST(test, kunit_kcalloc(test, MANY, sizeof(*files), GFP_KERNEL));

	reinit_completion(&wake);
	for (int i = 0; i < MANY; i++) {
		struct revfs_node *node = revfs_create_file(ROOT(test), "f", 0444, &release_ops,
							    NULL);

		files[i] = file_open_root_mnt(mnt(test), "f", O_RDONLY, 0);
		KUNIT_EXPECT_FALSE(test, IS_ERR(files[i]));
		revfs_remove_async(node, NULL, NULL);
	}
	expect_other_removals_to_finish(test);
	for (int i = 0; i < MANY; i++)
		__fput_sync(MUST(test, files[i]));
}

static void completion_hooks_that_sleep_leave_workers_for_others(struct kunit *test)
{
	reinit_completion(&wake);
	for (int i = 0; i < MANY; i++)
		revfs_remove_async(add_dir(test, ROOT(test), "d"), sleeping_hook, NULL);
	expect_other_removals_to_finish(test);
}

static void a_removal_waits_for_what_earlier_ones_have_left_below_it(struct kunit *test)
{
	struct revfs_node *top = add_dir(test, ROOT(test), "top");
	struct revfs_node *middle = revfs_get(add_dir(test, top, "middle"));
	struct revfs_node *sibling = revfs_get(add_dir(test, top, "sibling"));

	revfs_remove_async(add_sleeper(test, middle, "top/middle/f", &show_ops), NULL, NULL);
	KUNIT_EXPECT_FALSE(test, finishes(test, top, 0));
	KUNIT_EXPECT_FALSE(test, finishes(test, middle, 0));
	KUNIT_EXPECT_TRUE(test, finishes(test, sibling, 30));
	expect_other_removals_to_finish(test);
	revfs_put(middle);
	revfs_put(sibling);
}

static void what_is_left_in_a_directory_moves_with_it(struct kunit *test)
{
	struct revfs_node *old = add_dir(test, ROOT(test), "old"), *dir = add_dir(test, old, "d");
	struct revfs_node *new = add_dir(test, ROOT(test), "new");
	struct revfs_node *unused = add_dir(test, ROOT(test), "unused");

	revfs_remove_async(add_sleeper(test, dir, "old/d/f", &show_ops), NULL, NULL);
	/* This is so that the stale call has been noted in its old place. */
	KUNIT_EXPECT_TRUE(test, finishes(test, unused, 30));
	KUNIT_EXPECT_EQ(test, revfs_move(dir, add_dir(test, new, "below"), "d"), 0);
	KUNIT_EXPECT_TRUE(test, finishes(test, old, 30));
	KUNIT_EXPECT_FALSE(test, finishes(test, new, 0));
	expect_other_removals_to_finish(test);
}

static void announced_release(struct revfs_file *file)
{
	complete(&asleep);
	wait_for_completion(&wake);
}

static int close_once(void *file)
{
	__fput_sync(file);
	return 0;
}

static DECLARE_COMPLETION(removed);

static int remove_and_report(void *node)
{
	return revfs_remove_async(node, complete_hook, &removed);
}

static int queue_as_writer(void *rwsem)
{
	down_write(rwsem);
	up_write(rwsem);
	return 0;
}

/*
 * The remover gets the tree's lock for reading, and waits for the directory's. Meanwhile a writer
 * queues for the tree's. That stops the drain after it has seen the stale file, and before it acts.
 */
static void a_removal_waits_for_a_release_that_a_close_begins_under_it(struct kunit *test)
{
	static const struct revfs_file_ops ops = { .show = sleeping_show,
						   .release = announced_release };
	struct rw_semaphore *tree_lock = &FIXTURE(test)->tree->rwsem;
	struct rw_semaphore *dir_lock = &revfs_as_dir(ROOT(test))->rwsem;

	for (int round = 0; round < 5; round++) {
		struct revfs_node *node = revfs_create_file(ROOT(test), "f", 0444, &ops, NULL);
		struct file *file = MUST(test, file_open_root_mnt(mnt(test), "f", O_RDONLY, 0));
		struct task_struct *remover, *writer, *closer;

		reinit_completion(&wake);
		reinit_completion(&removed);
		down_read(tree_lock);
		down_write(dir_lock);
		remover = spawn(test, remove_and_report, node);
		EVENTUALLY(test, rwsem_is_contended(dir_lock));
		writer = spawn(test, queue_as_writer, tree_lock);
		EVENTUALLY(test, rwsem_is_contended(tree_lock));
		up_write(dir_lock);
		msleep(50);
		closer = spawn(test, close_once, file);
		wait_for_completion(&asleep);
		up_read(tree_lock);
		KUNIT_EXPECT_FALSE(test, wait_for_completion_timeout(&removed, HZ / 10) != 0);
		complete_all(&wake);
		join(test, closer);
		join(test, writer);
		join(test, remover);
		revfs_await_removals(ROOT(test));
	}
}

static DECLARE_COMPLETION(may_release);
static atomic_t releases;

static void gated_release(struct revfs_file *file)
{
	atomic_inc(&releases);
	wait_for_completion(&may_release);
}

static const struct revfs_file_ops gated_release_ops = { .show = sleeping_show,
							 .release = gated_release };

/* Open a new file @name in the directory "d". The caller closes it. */
static struct file *open_gated(struct kunit *test, struct revfs_node *dir, const char *name)
{
	char path[8];

	MUST(test, revfs_create_file(dir, name, 0444, &gated_release_ops, NULL));
	snprintf(path, sizeof(path), "d/%s", name);
	return MUST(test, file_open_root_mnt(mnt(test), path, O_RDONLY, 0));
}

/* The reader sleeps between two open files, so the drain meets one of them first. */
static void a_removal_releases_no_file_until_every_call_has_ended(struct kunit *test)
{
	struct revfs_node *dir = add_dir(test, ROOT(test), "d");
	struct file *files[2];

	atomic_set(&releases, 0);
	reinit_completion(&may_release);
	reinit_completion(&removed);
	files[0] = open_gated(test, dir, "a");
	add_sleeper(test, dir, "d/f", &gated_release_ops);
	files[1] = open_gated(test, dir, "z");
	revfs_remove_async(dir, complete_hook, &removed);
	msleep(200);
	KUNIT_EXPECT_EQ(test, atomic_read(&releases), 0);
	complete_all(&wake);
	complete_all(&may_release);
	wait_for_completion(&removed);
	KUNIT_EXPECT_EQ(test, atomic_read(&releases), 3);
	__fput_sync(files[0]);
	__fput_sync(files[1]);
}

static void a_removal_waits_for_a_release_that_begins_while_it_waits(struct kunit *test)
{
	struct revfs_node *dir = add_dir(test, ROOT(test), "d");
	struct file *file = open_gated(test, dir, "a");
	struct task_struct *closer;

	atomic_set(&releases, 0);
	reinit_completion(&may_release);
	reinit_completion(&removed);
	add_sleeper(test, dir, "d/f", &show_ops);
	revfs_remove_async(dir, complete_hook, &removed);
	closer = spawn(test, close_once, file);
	EVENTUALLY(test, atomic_read(&releases));
	complete_all(&wake);
	KUNIT_EXPECT_FALSE(test, wait_for_completion_timeout(&removed, HZ / 2) != 0);
	complete_all(&may_release);
	join(test, closer);
	revfs_await_removals(ROOT(test));
}

/* Fails if the removal is complete while this callback is still running. */
static int show_removes_itself(struct seq_file *m, struct revfs_file *file)
{
	revfs_remove_async(revfs_file_node(file), complete_hook, &removed);
	return wait_for_completion_timeout(&removed, HZ / 2) ? -EIO : 0;
}

static void a_removal_waits_for_the_callback_that_asked_for_it(struct kunit *test)
{
	static const struct revfs_file_ops ops = { .show = show_removes_itself };

	reinit_completion(&removed);
	MUST(test, revfs_create_file(ROOT(test), "f", 0444, &ops, NULL));
	KUNIT_EXPECT_EQ(test, read_once(must_open(test, "f", O_RDONLY)), 0);
	revfs_await_removals(ROOT(test));
	KUNIT_EXPECT_TRUE(test, completion_done(&removed));
}

static struct kunit_case async_cases[] = {
	KUNIT_CASE(changes_of_tag_around_a_sleeper_take_no_workers_and_do_not_pile_up),
	KUNIT_CASE(removals_that_wait_for_a_call_take_no_workers),
	KUNIT_CASE(releases_that_sleep_leave_workers_for_others),
	KUNIT_CASE(completion_hooks_that_sleep_leave_workers_for_others),
	KUNIT_CASE(a_removal_waits_for_what_earlier_ones_have_left_below_it),
	KUNIT_CASE(what_is_left_in_a_directory_moves_with_it),
	KUNIT_CASE(a_removal_waits_for_a_release_that_a_close_begins_under_it),
	KUNIT_CASE(a_removal_releases_no_file_until_every_call_has_ended),
	KUNIT_CASE(a_removal_waits_for_a_release_that_begins_while_it_waits),
	KUNIT_CASE(a_removal_waits_for_the_callback_that_asked_for_it),
	{ }
};

REVFS_SUITE(async, async_cases);
