// SPDX-License-Identifier: GPL-2.0
/* The bare tree, with no mount. */
#include <linux/device.h>
#include <linux/prandom.h>
#include <linux/random.h>

#include "fixture.h"

static s64 nodes_in(struct kunit *test)
{
	return percpu_counter_sum(&FIXTURE(test)->tree->nodes.used);
}

static void nodes_are_found_by_path(struct kunit *test)
{
	struct revfs_node *file = add_file(test, add_dir(test, ROOT(test), "a"), "f");
	struct revfs_node *found = revfs_find(ROOT(test), "/a//f/");

	KUNIT_EXPECT_PTR_EQ(test, found, file);
	revfs_put(found);
	EXPECT_ERR(test, revfs_find(ROOT(test), "a/g"), -ENOENT);
	EXPECT_ERR(test, revfs_find(ROOT(test), "a/ff"), -ENOENT);
	EXPECT_ERR(test, revfs_find(ROOT(test), "a/f/x"), -ENOTDIR);
	EXPECT_ERR(test, revfs_find(ROOT(test), NULL), -EINVAL);
	KUNIT_EXPECT_PTR_EQ(test, revfs_tree_priv(file), (void *)test);
}

static void bad_names_change_nothing(struct kunit *test)
{
	char *name = MUST(test, kunit_kzalloc(test, 257, GFP_KERNEL));
	const struct { const char *name; int error; } rows[] = {
		{ NULL, -EINVAL }, { "", -EINVAL }, { ".", -EINVAL }, { "..", -EINVAL },
		{ "a/b", -EINVAL }, { "taken", -EEXIST }, { memset(name, 'x', 256), -ENAMETOOLONG },
	};
	struct revfs_node *file = add_file(test, ROOT(test), "f");

	add_dir(test, ROOT(test), "taken");
	FOR_EACH(row, rows) {
		EXPECT_ERR(test, revfs_create_dir(ROOT(test), row->name, 0755), row->error);
		KUNIT_EXPECT_EQ(test, revfs_rename(file, row->name), row->error);
	}
	KUNIT_EXPECT_EQ(test, nodes_in(test), 3);
	KUNIT_EXPECT_STREQ(test, path_of(test, file), "/f");
	KUNIT_EXPECT_STREQ(test, path_of(test, add_dir(test, ROOT(test), name + 1)) + 1, name + 1);
}

static int no_show(struct seq_file *m, struct revfs_file *file)
{
	return 0;
}

static void a_parent_must_be_a_live_directory(struct kunit *test)
{
	struct revfs_node *dir = revfs_get(add_dir(test, ROOT(test), "d"));
	struct revfs_node *file = add_file(test, ROOT(test), "f");

	revfs_remove(dir);
	EXPECT_ERR(test, revfs_create_dir(dir, "x", 0755), -ENOENT);
	KUNIT_EXPECT_EQ(test, revfs_move(file, dir, "x"), -ENOENT);
	KUNIT_EXPECT_EQ(test, revfs_rename(dir, "x"), -ENOENT);
	KUNIT_EXPECT_EQ(test, revfs_publish(dir), -ENOENT);
	KUNIT_EXPECT_EQ(test, revfs_hide(dir), -ENOENT);
	KUNIT_EXPECT_EQ(test, revfs_set_mode(dir, 0700), -ENOENT);
	revfs_put(dir);
}

static void moves_stay_inside_the_tree(struct kunit *test)
{
	struct revfs_node *a = add_dir(test, ROOT(test), "a"), *b = add_dir(test, a, "b");
	struct revfs_node *hidden = add_hidden_dir(test, ROOT(test), "hidden");
	struct revfs_tree *other = revfs_tree_create(NULL, NULL, NULL);
	struct revfs_desc link = { .name = "l", .link_to = a };

	KUNIT_EXPECT_EQ(test, revfs_move(a, a, "x"), -EINVAL);
	KUNIT_EXPECT_EQ(test, revfs_move(a, b, "x"), -EINVAL);
	KUNIT_EXPECT_EQ(test, revfs_move(a, revfs_tree_root(other), "x"), -EXDEV);
	EXPECT_ERR(test, revfs_create(revfs_tree_root(other), &link), -EXDEV);
	KUNIT_EXPECT_EQ(test, revfs_move(a, hidden, "x"), -EBUSY);
	revfs_tree_destroy(other);
	KUNIT_EXPECT_EQ(test, revfs_rename(b, "b"), 0);
	KUNIT_EXPECT_EQ(test, revfs_move(hidden, b, "h"), 0);
	KUNIT_EXPECT_EQ(test, revfs_move(b, ROOT(test), "c"), 0);
	KUNIT_EXPECT_STREQ(test, path_of(test, hidden), "/c/h");
	KUNIT_EXPECT_FALSE(test, tree_has(test, "a/b"));
}

static void a_path_fits_or_fails(struct kunit *test)
{
	struct revfs_node *dir = add_dir(test, ROOT(test), "ab");
	char buf[4];

	KUNIT_EXPECT_STREQ(test, path_of(test, ROOT(test)), "/");
	KUNIT_EXPECT_STREQ(test, MUST(test, revfs_path(dir, buf, 4)), "/ab");
	EXPECT_ERR(test, revfs_path(dir, buf, 3), -ENAMETOOLONG);
	EXPECT_ERR(test, revfs_path(dir, buf, 0), -ENAMETOOLONG);
	EXPECT_ERR(test, revfs_get_parent(ROOT(test)), -ENOENT);
}

static void a_reference_outlives_removal_and_the_tree(struct kunit *test)
{
	struct revfs_node *file = revfs_get(add_file(test, add_dir(test, ROOT(test), "d"), "f"));

	KUNIT_EXPECT_EQ(test, revfs_remove_by_name(ROOT(test), "d"), 0);
	KUNIT_EXPECT_EQ(test, revfs_remove_by_name(ROOT(test), "d"), -ENOENT);
	KUNIT_EXPECT_EQ(test, nodes_in(test), 3);
	use_tree_ops(test, NULL);
	rcu_barrier();
	KUNIT_EXPECT_STREQ(test, path_of(test, file), "/d/f");
	revfs_put(file);
}

static void inode_numbers_are_stable_and_not_reused(struct kunit *test)
{
	struct xarray seen;

	xa_init(&seen);
	for (int i = 0; i < 2100; i++) {
		struct revfs_node *file = add_file(test, ROOT(test), "f");
		u64 ino = revfs_ino(file);

		KUNIT_EXPECT_NE(test, ino, 0);
		KUNIT_EXPECT_EQ(test, xa_insert(&seen, ino, xa_mk_value(1), GFP_KERNEL), 0);
		if (!i) {
			revfs_rename(file, "g");
			KUNIT_EXPECT_EQ(test, revfs_ino(file), ino);
		}
		revfs_remove(file);
	}
	xa_destroy(&seen);
}

static void a_deep_chain_is_removed_without_recursion(struct kunit *test)
{
	struct revfs_node *top = add_dir(test, ROOT(test), "d"), *leaf = top;

	for (int i = 0; i < 10000; i++)
		leaf = add_dir(test, leaf, "d");
	revfs_get(leaf);
	revfs_remove(top);
	KUNIT_EXPECT_EQ(test, nodes_in(test), 10002);
	revfs_put(leaf);
	KUNIT_EXPECT_EQ(test, nodes_in(test), 1);
}

static void the_index_agrees_with_a_bitmap(struct kunit *test)
{
	u64 seed = get_random_u64();
	struct rnd_state random;
	bool there[200] = { };
	char name[48];

	kunit_info(test, "seed %llu\n", seed);
	prandom_seed_state(&random, seed);
	for (int step = 0; step < 4000; step++) {
		u32 i = prandom_u32_state(&random) % ARRAY_SIZE(there);

		sprintf(name, "%0*u", i % 40, i);
		KUNIT_ASSERT_EQ(test, tree_has(test, name), there[i]);
		if (there[i])
			KUNIT_ASSERT_EQ(test, revfs_remove_by_name(ROOT(test), name), 0);
		else
			add_file(test, ROOT(test), name);
		there[i] = !there[i];
	}
}

static bool skip_b(const struct revfs_desc *file, void *priv)
{
	return !priv || strcmp(file->name, "b");
}

static void a_group_is_created_whole_or_not_at_all(struct kunit *test)
{
	static const struct revfs_file_ops ops = { .show = no_show };
	static const struct revfs_desc files[] = {
		{ "a", 0444, .ops = &ops }, { "b", 0444, .ops = &ops }, { "c", 0444, .ops = &ops },
		{ }
	};
	static const struct revfs_desc bad[] = { { "x" }, { "no/slash" }, { } };
	static const struct revfs_group group = { .files = files, .visible = skip_b };
	struct revfs_node *root = ROOT(test), *c;

	add_file(test, root, "b");
	KUNIT_EXPECT_EQ(test, revfs_create_group(root, &group, NULL), -EEXIST);
	KUNIT_EXPECT_EQ(test, revfs_create_group(root, &(struct revfs_group){ bad }, NULL),
			-EINVAL);
	KUNIT_EXPECT_EQ(test, nodes_in(test), 2);
	KUNIT_EXPECT_FALSE(test, tree_has(test, "a"));

	KUNIT_EXPECT_EQ(test, revfs_create_group(root, &group, test), 0);
	c = MUST(test, revfs_find(root, "c"));
	KUNIT_EXPECT_PTR_EQ(test, revfs_priv(c), (void *)test);
	revfs_put(c);
	revfs_remove_group(root, &group, test);
	KUNIT_EXPECT_EQ(test, nodes_in(test), 2);
	KUNIT_EXPECT_TRUE(test, tree_has(test, "b"));
}

static void a_tied_subtree_goes_with_its_device(struct kunit *test)
{
	struct device *dev = add_device(test);

	add_file(test, devm_revfs_tie(dev, add_dir(test, ROOT(test), "d")), "f");
	revfs_remove(devm_revfs_tie(dev, add_dir(test, ROOT(test), "early")));
	EXPECT_ERR(test, devm_revfs_tie(dev, ERR_PTR(-EIO)), -EIO);
	KUNIT_EXPECT_TRUE(test, tree_has(test, "d/f"));
	root_device_unregister(dev);
	KUNIT_EXPECT_EQ(test, nodes_in(test), 1);
}

static struct kunit_case tree_cases[] = {
	KUNIT_CASE(nodes_are_found_by_path),
	KUNIT_CASE(bad_names_change_nothing),
	KUNIT_CASE(a_parent_must_be_a_live_directory),
	KUNIT_CASE(moves_stay_inside_the_tree),
	KUNIT_CASE(a_path_fits_or_fails),
	KUNIT_CASE(a_reference_outlives_removal_and_the_tree),
	KUNIT_CASE(inode_numbers_are_stable_and_not_reused),
	KUNIT_CASE(a_deep_chain_is_removed_without_recursion),
	KUNIT_CASE(the_index_agrees_with_a_bitmap),
	KUNIT_CASE(a_group_is_created_whole_or_not_at_all),
	KUNIT_CASE(a_tied_subtree_goes_with_its_device),
	{ }
};

REVFS_SUITE(tree, tree_cases);
