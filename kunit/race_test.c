// SPDX-License-Identifier: GPL-2.0
/* Threads against each other in the bare tree. Each returns how often it saw the impossible. */
#include <linux/kthread.h>

#include "fixture.h"

#define ROUNDS 1000

static int churn_own_name(void *dir)
{
	int wrong = 0;
	char name[16];

	sprintf(name, "%d", current->pid);
	for (int i = 0; i < ROUNDS; i++) {
		struct revfs_node *node = revfs_create_dir(dir, name, 0755);
		struct revfs_node *found = revfs_find(dir, name);

		wrong += IS_ERR(node) || found != node;
		revfs_put(found);
		revfs_remove(node);
		wrong += !IS_ERR(revfs_find(dir, name));
	}
	return wrong;
}

static int find_the_constant(void *dir)
{
	int wrong = 0;

	while (!kthread_should_stop()) {
		struct revfs_node *found = revfs_find(dir, "constant");

		wrong += IS_ERR(found);
		revfs_put(found);
		cond_resched();
	}
	return wrong;
}

static void add_remove_and_lookup_share_a_directory(struct kunit *test)
{
	struct task_struct *threads[4];

	add_file(test, ROOT(test), "constant");
	for (int i = 0; i < 4; i++)
		threads[i] = spawn(test, i < 3 ? churn_own_name : find_the_constant, ROOT(test));
	FOR_EACH(thread, threads)
		KUNIT_EXPECT_EQ(test, join(test, *thread), 0);
	KUNIT_EXPECT_EQ(test, revfs_as_dir(ROOT(test))->subdirs, 0);
}

/* Returns names made less names removed. */
static int contest_one_name(void *dir)
{
	int balance = 0;

	for (int i = 0; i < ROUNDS; i++) {
		balance += !IS_ERR(revfs_create_dir(dir, "x", 0755));
		balance -= !revfs_remove_by_name(dir, "x");
	}
	return balance;
}

static void one_name_has_one_winner(struct kunit *test)
{
	struct task_struct *other = spawn(test, contest_one_name, ROOT(test));
	int balance = contest_one_name(ROOT(test));

	KUNIT_EXPECT_EQ(test, balance + join(test, other), 0);
	KUNIT_EXPECT_FALSE(test, tree_has(test, "x"));
}

static int fill_the_victim(void *root)
{
	while (!kthread_should_stop()) {
		struct revfs_node *victim = revfs_find(root, "victim");

		revfs_create_dir(victim, "child", 0755);
		revfs_put(victim);
		cond_resched();
	}
	return 0;
}

static void removal_against_a_create_inside_leaves_no_orphan(struct kunit *test)
{
	struct task_struct *other = spawn(test, fill_the_victim, ROOT(test));

	for (int i = 0; i < ROUNDS; i++)
		revfs_remove(add_dir(test, ROOT(test), "victim"));
	join(test, other);
	KUNIT_EXPECT_EQ(test, percpu_counter_sum(&FIXTURE(test)->tree->nodes.used), 1);
}

static int build_paths(void *leaf)
{
	int wrong = 0;
	char buf[512];

	while (!kthread_should_stop()) {
		const char *path = revfs_path(leaf, buf, sizeof(buf));

		wrong += IS_ERR(path) || (path[1] == 'A' && path[strlen(path) - 1] == 'B');
		cond_resched();
	}
	return wrong;
}

/* The names go ab, Ab, ab, aB and round again, so that AB is never true. */
static void a_path_is_one_that_existed(struct kunit *test)
{
	struct revfs_node *a = add_dir(test, ROOT(test), "a"), *b = a;
	struct task_struct *builder;

	for (int i = 0; i < 200; i++)
		b = add_dir(test, b, "b");
	builder = spawn(test, build_paths, b);
	for (int i = 0; i < ROUNDS; i++) {
		revfs_rename(a, "A");
		revfs_rename(a, "a");
		revfs_rename(b, "B");
		revfs_rename(b, "b");
	}
	KUNIT_EXPECT_EQ(test, join(test, builder), 0);
}

/* The window is too narrow for threads to hit, so this plays both sides, for KASAN to watch. */
static void a_node_outlasts_an_rcu_walker_who_found_it(struct kunit *test)
{
	static const char name[] = "a-name-too-long-to-be-kept-in-the-node";
	struct revfs_node *link = MUST(test, revfs_create_symlink(ROOT(test), name, "body"));
	struct file *file = must_open(test, name, O_PATH | O_NOFOLLOW);
	const char *body = file_inode(file)->i_link;
	bool intact;

	close_file(test, file);
	revfs_remove(revfs_get(link));
	rcu_read_lock();
	revfs_put(link);
	intact = !strcmp(rcu_dereference(link->name), name) && !strcmp(body, "body");
	rcu_read_unlock();
	KUNIT_EXPECT_TRUE(test, intact);
}

static struct kunit_case race_cases[] = {
	KUNIT_CASE(add_remove_and_lookup_share_a_directory),
	KUNIT_CASE(one_name_has_one_winner),
	KUNIT_CASE(removal_against_a_create_inside_leaves_no_orphan),
	KUNIT_CASE(a_path_is_one_that_existed),
	KUNIT_CASE(a_node_outlasts_an_rcu_walker_who_found_it),
	{ }
};

REVFS_SUITE(race, race_cases);
