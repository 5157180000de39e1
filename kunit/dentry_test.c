// SPDX-License-Identifier: GPL-2.0
/* The dentry and inode caches, through real mounts. */
#include "fixture.h"

static struct revfs_counters counters(struct kunit *test)
{
	struct revfs_super *mount = revfs_super_of(mnt(test)->mnt_sb);
	struct revfs_counters sum = { };
	int cpu;

	for_each_possible_cpu(cpu) {
		sum.lookups += per_cpu_ptr(mount->counters, cpu)->lookups;
		sum.restamps += per_cpu_ptr(mount->counters, cpu)->restamps;
	}
	return sum;
}

static s64 negatives(struct kunit *test)
{
	return percpu_counter_sum(&revfs_super_of(mnt(test)->mnt_sb)->nr_negative);
}

static void a_second_miss_does_not_reach_lookup(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, lookup(test, "x"), -ENOENT);
	KUNIT_EXPECT_EQ(test, lookup(test, "x"), -ENOENT);
	KUNIT_EXPECT_EQ(test, counters(test).lookups, 1);
	KUNIT_EXPECT_EQ(test, negatives(test), 1);
}

static void a_create_is_seen_at_once_in_every_mount(struct kunit *test)
{
	struct vfsmount *mounts[] = { mnt(test), second_mnt(test) };

	for (int round = 0; round < 2; round++) {
		FOR_EACH(mount, mounts)
			KUNIT_EXPECT_EQ(test, lookup_in(*mount, "x"), -ENOENT);
		add_dir(test, ROOT(test), "x");
		FOR_EACH(mount, mounts)
			KUNIT_EXPECT_EQ(test, lookup_in(*mount, "x"), 0);
		revfs_remove_by_name(ROOT(test), "x");
	}
}

static void a_miss_that_is_still_right_is_restamped(struct kunit *test)
{
	struct revfs_node *other;

	lookup(test, "x");
	other = add_file(test, ROOT(test), "other");
	lookup(test, "x");
	revfs_remove(other);
	KUNIT_EXPECT_EQ(test, lookup(test, "x"), -ENOENT);
	KUNIT_EXPECT_EQ(test, counters(test).lookups, 1);
	KUNIT_EXPECT_EQ(test, counters(test).restamps, 1);
}

static void a_rename_is_seen_at_once(struct kunit *test)
{
	struct revfs_node *dir = add_dir(test, ROOT(test), "old");
	struct dentry *held;

	add_file(test, dir, "f");
	KUNIT_EXPECT_EQ(test, lookup(test, "old/f"), 0);
	KUNIT_EXPECT_EQ(test, lookup(test, "new/f"), -ENOENT);
	held = must_open(test, "old", O_PATH)->f_path.dentry;
	revfs_rename(dir, "new");
	KUNIT_EXPECT_TRUE_MSG(test, d_unhashed(held), "a walker could still find the old name");
	KUNIT_EXPECT_EQ(test, lookup(test, "new/f"), 0);
	KUNIT_EXPECT_EQ(test, lookup(test, "old/f"), -ENOENT);
}

static void a_subtree_appears_with_its_owners(struct kunit *test)
{
	struct revfs_node *dir = add_hidden_dir(test, ROOT(test), "d");
	struct revfs_desc desc = { "sub", 0710, KUIDT_INIT(7), KGIDT_INIT(8) };

	MUST(test, revfs_create(dir, &desc));
	KUNIT_EXPECT_EQ(test, lookup(test, "d"), -ENOENT);
	KUNIT_EXPECT_EQ(test, stat_of(test, ".").nlink, 2);
	revfs_publish(dir);
	KUNIT_EXPECT_EQ(test, stat_of(test, ".").nlink, 3);
	KUNIT_EXPECT_EQ(test, stat_of(test, "d/sub").mode, S_IFDIR | 0710);
	KUNIT_EXPECT_EQ(test, __kgid_val(stat_of(test, "d/sub").gid), 8);
	revfs_hide(dir);
	KUNIT_EXPECT_EQ(test, lookup(test, "d/sub"), -ENOENT);
	KUNIT_EXPECT_EQ(test, stat_of(test, ".").nlink, 2);
}

static void mode_and_owner_are_pushed_into_live_inodes(struct kunit *test)
{
	struct revfs_node *node = add_file(test, ROOT(test), "f");
	struct inode *inode = file_inode(must_open(test, "f", O_PATH));

	KUNIT_EXPECT_EQ(test, revfs_set_mode(node, 0640), 0);
	KUNIT_EXPECT_EQ(test, revfs_set_owner(node, KUIDT_INIT(7), KGIDT_INIT(8)), 0);
	KUNIT_EXPECT_EQ(test, revfs_set_mode(node, S_IFDIR), -EINVAL);
	KUNIT_EXPECT_EQ(test, revfs_set_owner(node, INVALID_UID, GLOBAL_ROOT_GID), -EINVAL);
	KUNIT_EXPECT_EQ(test, inode->i_mode, S_IFREG | 0640);
	KUNIT_EXPECT_EQ(test, i_uid_read(inode), 7);
}

static void inodes_are_lazy_unlisted_and_reclaimable(struct kunit *test)
{
	struct super_block *sb = mnt(test)->mnt_sb;
	struct revfs_node *node = add_file(test, ROOT(test), "f");
	struct file *file;

	KUNIT_EXPECT_TRUE(test, RB_EMPTY_ROOT(&node->mirrors));
	file = must_open(test, "f", O_PATH);
	KUNIT_EXPECT_TRUE(test, inode_unhashed(file_inode(file)));
	KUNIT_EXPECT_TRUE(test, list_empty(&sb->s_inodes));
	close_file(test, file);
	KUNIT_EXPECT_FALSE(test, RB_EMPTY_ROOT(&node->mirrors));
	shrink_dcache_sb(sb);
	KUNIT_EXPECT_TRUE(test, RB_EMPTY_ROOT(&node->mirrors));
	KUNIT_EXPECT_EQ(test, stat_of(test, "f").ino, revfs_ino(node));
}

static void removal_frees_dentries_and_inodes(struct kunit *test)
{
	struct revfs_node *top = add_dir(test, ROOT(test), "top");
	struct revfs_node *moved = add_dir(test, ROOT(test), "moved");
	struct file *file;

	add_file(test, add_dir(test, top, "sub"), "f");
	add_file(test, top, "busy");
	lookup(test, "top/sub/f");
	lookup(test, "top/sub/missing");
	lookup(test, "moved/missing");
	revfs_move(moved, top, "moved");
	file = must_open(test, "top/busy", O_RDONLY);
	revfs_remove(top);
	KUNIT_EXPECT_EQ(test, negatives(test), 0);
	KUNIT_EXPECT_EQ(test, file_inode(file)->i_nlink, 0);
	close_file(test, file);
	KUNIT_EXPECT_EQ(test, percpu_counter_sum(&FIXTURE(test)->tree->nodes.used), 1);
}

static void negative_dentries_are_limited(struct kunit *test)
{
	char name[16];

	MUST(test, try_mount(test, "revfs", "tree=kunit,max_negative=20"));
	for (int i = 0; i < 200; i++) {
		sprintf(name, "%d", i);
		KUNIT_ASSERT_EQ(test, lookup(test, name), -ENOENT);
		KUNIT_ASSERT_LE(test, negatives(test), 20);
	}
	KUNIT_EXPECT_GT(test, negatives(test), 0);
}

static void a_link_follows_the_moves_of_both_ends(struct kunit *test)
{
	struct revfs_node *a = add_dir(test, ROOT(test), "a"), *b = add_dir(test, a, "b");
	struct revfs_node *f = add_file(test, b, "f");
	struct revfs_node *link = MUST(test,
				       revfs_create(a, &(struct revfs_desc){ "l", .link_to = f }));

	KUNIT_EXPECT_STREQ(test, get(test, "a/l"), "0\n");
	revfs_move(b, ROOT(test), "c");
	KUNIT_EXPECT_STREQ(test, get(test, "a/l"), "0\n");
	revfs_move(link, ROOT(test), "l");
	KUNIT_EXPECT_STREQ(test, get(test, "l"), "0\n");
	MUST(test, revfs_create_symlink(a, "fixed", "../l"));
	KUNIT_EXPECT_STREQ(test, get(test, "a/fixed"), "0\n");
	revfs_remove(f);
	EXPECT_ERR(test, try_open(test, "l", O_RDONLY), -ENOENT);
}

static void a_destroyed_tree_leaves_its_mounts_empty(struct kunit *test)
{
	add_file(test, ROOT(test), "f");
	KUNIT_EXPECT_EQ(test, lookup(test, "f"), 0);
	use_tree_ops(test, NULL);
	add_file(test, ROOT(test), "f");
	KUNIT_EXPECT_EQ(test, lookup(test, "f"), -ENOENT);
	KUNIT_EXPECT_EQ(test, lookup_in(second_mnt(test), "f"), 0);
	EXPECT_ERR(test, try_mount(test, "revfs", "tree=kunit,size=1m"), -EINVAL);
}

static struct kunit_case dentry_cases[] = {
	KUNIT_CASE(a_second_miss_does_not_reach_lookup),
	KUNIT_CASE(a_create_is_seen_at_once_in_every_mount),
	KUNIT_CASE(a_miss_that_is_still_right_is_restamped),
	KUNIT_CASE(a_rename_is_seen_at_once),
	KUNIT_CASE(a_subtree_appears_with_its_owners),
	KUNIT_CASE(mode_and_owner_are_pushed_into_live_inodes),
	KUNIT_CASE(inodes_are_lazy_unlisted_and_reclaimable),
	KUNIT_CASE(removal_frees_dentries_and_inodes),
	KUNIT_CASE(negative_dentries_are_limited),
	KUNIT_CASE(a_link_follows_the_moves_of_both_ends),
	KUNIT_CASE(a_destroyed_tree_leaves_its_mounts_empty),
	{ }
};

REVFS_SUITE(dentry, dentry_cases);
