// SPDX-License-Identifier: GPL-2.0
/* Tags, the index of numbers, and the part of file handles that only the kernel uses. */
#include <linux/exportfs.h>

#include "fixture.h"

static const char tags[2];

static int choose_first_tag(struct fs_context *fc, void *priv, const void *options,
			    const void **tag)
{
	*tag = tags;
	return 0;
}

static const struct revfs_tree_ops tagged_ops = {
	.mount_ops = &(const struct revfs_mount_ops){ .mount = choose_first_tag },
	.flags = REVFS_TREE_TAGGED_ROOT | REVFS_TREE_HANDLES,
};

static struct revfs_node *add_tagged(struct kunit *test, const char *name, const void *tag,
				     unsigned int flags)
{
	const struct revfs_desc desc = { name, 0755, .flags = flags, .tag = tag };

	return MUST(test, revfs_create(ROOT(test), &desc));
}

static void a_tree_that_asks_for_none_of_it_allocates_nothing_for_it(struct kunit *test)
{
	struct revfs_node *dir = add_dir(test, ROOT(test), "d"), *file = add_file(test, dir, "f");

	KUNIT_EXPECT_EQ(test, lookup(test, "d/f"), 0);
	KUNIT_EXPECT_NULL(test, file->attrs);
	KUNIT_EXPECT_PTR_EQ(test, dir->attrs, &revfs_as_dir(dir)->attrs);
	KUNIT_EXPECT_TRUE(test, RB_EMPTY_ROOT(&FIXTURE(test)->tree->numbers));
	KUNIT_EXPECT_NULL(test, revfs_super_of(mnt(test)->mnt_sb)->mount);
	KUNIT_EXPECT_NULL(test, revfs_hook_mount());
}

static void a_change_of_tag_reaches_what_is_hidden_and_leaves_it_so(struct kunit *test)
{
	struct revfs_node *dev, *inner, *file;

	use_tree_ops(test, &tagged_ops);
	dev = add_tagged(test, "dev", tags + 1, REVFS_HIDDEN);
	inner = add_hidden_dir(test, dev, "inner");
	file = add_file(test, inner, "f");
	KUNIT_EXPECT_EQ(test, revfs_set_tag(dev, tags, "a-name-too-long-for-the-node"), 0);
	KUNIT_EXPECT_PTR_EQ(test, revfs_tag(file), (const void *)tags);
	KUNIT_EXPECT_STREQ(test, path_of(test, file), "/a-name-too-long-for-the-node/inner/f");
	KUNIT_EXPECT_EQ(test, revfs_rename(dev, "dev"), 0);
	KUNIT_EXPECT_EQ(test, lookup(test, "dev"), -ENOENT);
	KUNIT_EXPECT_EQ(test, revfs_publish(dev), 0);
	KUNIT_EXPECT_EQ(test, lookup(test, "dev/inner"), -ENOENT);
	KUNIT_EXPECT_EQ(test, revfs_publish(inner), 0);
	KUNIT_EXPECT_STREQ(test, get(test, "dev/inner/f"), "0\n");
}

static void a_name_alone_does_not_say_which_child_is_meant(struct kunit *test)
{
	struct revfs_node *dev;

	use_tree_ops(test, &tagged_ops);
	dev = revfs_get(add_tagged(test, "dev", tags, 0));
	EXPECT_ERR(test, revfs_find(ROOT(test), "dev"), -ENOENT);
	KUNIT_EXPECT_EQ(test, revfs_remove_by_name(ROOT(test), "dev"), -EINVAL);
	KUNIT_EXPECT_EQ(test, revfs_pin_target(dev), -EINVAL);
	revfs_remove(dev);
	KUNIT_EXPECT_EQ(test, revfs_set_tag(dev, tags + 1, NULL), -ENOENT);
	revfs_put(dev);
}

static void a_number_leaves_the_index_with_its_node(struct kunit *test)
{
	struct revfs_node *dev, *found;
	struct revfs_tree *tree;
	u64 ino;

	use_tree_ops(test, &tagged_ops);
	tree = FIXTURE(test)->tree;
	dev = add_tagged(test, "dev", tags, REVFS_HIDDEN);
	ino = revfs_ino(dev);
	EXPECT_ERR(test, revfs_find_by_ino(tree, ino), -ENOENT);
	revfs_publish(dev);
	found = revfs_find_by_ino(tree, ino);
	KUNIT_EXPECT_PTR_EQ(test, found, dev);
	revfs_put(found);
	revfs_remove(dev);
	KUNIT_EXPECT_TRUE(test, RB_EMPTY_ROOT(&tree->numbers));
}

/* The node that nfsd would take for the parent of the handle's file, or an error. */
static struct revfs_node *parent_by_handle(struct super_block *sb, struct fid *fid, int len,
					   int type)
{
	struct dentry *dentry;
	struct revfs_node *node;

	shrink_dcache_sb(sb);
	dentry = sb->s_export_op->fh_to_parent(sb, fid, len, type);
	if (IS_ERR(dentry))
		return ERR_CAST(dentry);
	node = revfs_node_of(d_inode(dentry));
	dput(dentry);
	return node;
}

static void a_handle_leads_to_the_parent_that_its_file_has_now(struct kunit *test)
{
	struct revfs_node *dev, *other, *node;
	struct super_block *sb;
	struct file *file;
	struct fid fid;
	int type, len = sizeof(fid) / sizeof(u32);

	use_tree_ops(test, &tagged_ops);
	dev = add_tagged(test, "dev", tags, 0);
	other = add_dir(test, dev, "other");
	node = add_file(test, dev, "file");
	file = must_open(test, "dev/file", O_RDONLY);
	sb = file_inode(file)->i_sb;
	type = sb->s_export_op->encode_fh(file_inode(file), (u32 *)&fid, &len, NULL);
	close_file(test, file);
	KUNIT_EXPECT_PTR_EQ(test, parent_by_handle(sb, &fid, len, type), dev);
	KUNIT_ASSERT_EQ(test, revfs_move(node, other, "moved"), 0);
	KUNIT_EXPECT_PTR_EQ(test, parent_by_handle(sb, &fid, len, type), other);
	KUNIT_ASSERT_EQ(test, revfs_set_tag(dev, tags + 1, NULL), 0);
	EXPECT_ERR(test, parent_by_handle(sb, &fid, len, type), -ESTALE);
	KUNIT_ASSERT_EQ(test, revfs_set_tag(dev, tags, NULL), 0);
	revfs_remove(node);
	EXPECT_ERR(test, parent_by_handle(sb, &fid, len, type), -ESTALE);
}

static struct kunit_case tags_cases[] = {
	KUNIT_CASE(a_tree_that_asks_for_none_of_it_allocates_nothing_for_it),
	KUNIT_CASE(a_change_of_tag_reaches_what_is_hidden_and_leaves_it_so),
	KUNIT_CASE(a_name_alone_does_not_say_which_child_is_meant),
	KUNIT_CASE(a_number_leaves_the_index_with_its_node),
	KUNIT_CASE(a_handle_leads_to_the_parent_that_its_file_has_now),
	{ }
};

REVFS_SUITE(tags, tags_cases);
