// SPDX-License-Identifier: GPL-2.0
/* Each call of the API, given what it cannot use. */
#include <linux/device.h>

#include "fixture.h"

static int no_show(struct seq_file *m, void *item)
{
	return 0;
}

static int no_text(struct seq_file *m, struct revfs_file *file)
{
	return 0;
}

static void *no_start(struct seq_file *m, loff_t *pos)
{
	return NULL;
}

static void *no_next(struct seq_file *m, void *item, loff_t *pos)
{
	return NULL;
}

static ssize_t no_write(struct revfs_file *file, const void *buf, size_t len, loff_t pos)
{
	return 0;
}

static ssize_t no_read(struct revfs_file *file, void *buf, size_t len, loff_t pos)
{
	return 0;
}

static void a_missing_node_is_an_error_everywhere(struct kunit *test)
{
	static const struct revfs_desc files[] = { { "x" }, { } };
	static const struct revfs_group group = { .files = files };
	struct revfs_node *const rows[] = { NULL, ERR_PTR(-EIO) };
	char buf[8];

	FOR_EACH(row, rows) {
		int error = *row ? -EIO : -EINVAL;

		EXPECT_ERR(test, revfs_tree_root((struct revfs_tree *)*row), error);
		EXPECT_ERR(test, revfs_create_dir(*row, "x", 0755), error);
		EXPECT_ERR(test, revfs_find(*row, "x"), error);
		EXPECT_ERR(test, revfs_path(*row, buf, sizeof(buf)), error);
		EXPECT_ERR(test, revfs_get_parent(*row), error);
		EXPECT_ERR(test, devm_revfs_tie(NULL, *row), error);
		KUNIT_EXPECT_EQ(test, revfs_create_group(*row, &group, NULL), error);
		KUNIT_EXPECT_EQ(test, revfs_rename(*row, "x"), error);
		KUNIT_EXPECT_EQ(test, revfs_move(ROOT(test), *row, "x"), error);
		KUNIT_EXPECT_EQ(test, revfs_publish(*row), error);
		KUNIT_EXPECT_EQ(test, revfs_hide(*row), error);
		KUNIT_EXPECT_EQ(test, revfs_set_mode(*row, 0), error);
		KUNIT_EXPECT_EQ(test, revfs_set_owner(*row, GLOBAL_ROOT_UID, GLOBAL_ROOT_GID),
				error);
		KUNIT_EXPECT_EQ(test, revfs_set_priv(*row, test), error);
		KUNIT_EXPECT_EQ(test, revfs_remove_self(*row), error);
		KUNIT_EXPECT_EQ(test, revfs_remove_by_name(*row, "x"), error);
		KUNIT_EXPECT_EQ(test, revfs_remove_async(*row, NULL, NULL), error);
		KUNIT_EXPECT_EQ(test, revfs_set_tag(*row, test, NULL), error);
		KUNIT_EXPECT_EQ(test, revfs_delegate(*row), error);
		KUNIT_EXPECT_EQ(test, revfs_pin_target(*row), error);
		EXPECT_ERR(test, revfs_find_by_ino((struct revfs_tree *)*row, 1), error);
		KUNIT_EXPECT_NULL(test, revfs_tag(*row));
		KUNIT_EXPECT_EQ(test, revfs_ino(*row), 0);
		KUNIT_EXPECT_NULL(test, revfs_priv(*row));
		KUNIT_EXPECT_NULL(test, revfs_tree_priv(*row));
		revfs_notify(*row);
		revfs_remove(*row);
		revfs_tree_destroy((struct revfs_tree *)*row);
	}
}

static void the_root_stays_where_it_is(struct kunit *test)
{
	revfs_remove(ROOT(test));
	revfs_notify(ROOT(test));
	KUNIT_EXPECT_EQ(test, revfs_remove_self(ROOT(test)), -EINVAL);
	KUNIT_EXPECT_EQ(test, revfs_remove_async(ROOT(test), NULL, NULL), -EINVAL);
	KUNIT_EXPECT_EQ(test, revfs_remove_by_name(ROOT(test), "."), -EINVAL);
	KUNIT_EXPECT_EQ(test, revfs_hide(ROOT(test)), -EINVAL);
	KUNIT_EXPECT_EQ(test, revfs_publish(ROOT(test)), 0);
	KUNIT_EXPECT_EQ(test, revfs_rename(ROOT(test), "x"), -EINVAL);
	add_dir(test, ROOT(test), "still-alive");
}

static void bad_descriptors_are_refused(struct kunit *test)
{
	static const struct seq_operations seq[] = {
		{ .next = no_next, .show = no_show },
		{ .start = no_start, .show = no_show },
		{ .start = no_start, .next = no_next },
		{ .start = no_start, .next = no_next, .show = no_show },
	};
	static const struct revfs_file_ops good = { .show = no_text }, bad[] = {
		{ .seq_ops = seq }, { .seq_ops = seq + 1 }, { .seq_ops = seq + 2 },
		{ .seq_ops = seq + 3, .show = no_text }, { .seq_ops = seq + 3, .write = no_write },
		{ .show = no_text, .write = no_write }, { .flags = BIT(9) },
		{ .show = no_text, .read = no_read },
		{ .max_write = REVFS_TEXT_MAX + 1 }, { .show_size = REVFS_TEXT_MAX + 1 },
	};
	const struct revfs_desc rows[] = {
		{ "x", .ops = &good, .symlink = "x" }, { "x", .ops = &good, .size = -1 },
		{ "x", .flags = BIT(9) }, { "x", .mode = S_IFIFO }, { "x", .symlink = "" },
		{ "x", .uid = INVALID_UID }, { "x", .gid = INVALID_GID },
		{ "x", .link_to = revfs_create_symlink(ROOT(test), "link", "x") },
	};

	FOR_EACH(ops, bad)
		KUNIT_EXPECT_EQ_MSG(test, PTR_ERR(revfs_create_file(ROOT(test), "x", 0, ops, NULL)),
				    -EINVAL, "ops %td", ops - bad);
	FOR_EACH(row, rows)
		KUNIT_EXPECT_EQ_MSG(test, PTR_ERR(revfs_create(ROOT(test), row)), -EINVAL,
				    "row %td", row - rows);
	EXPECT_ERR(test, revfs_create_file(ROOT(test), "x", 0444, NULL, NULL), -EINVAL);
	KUNIT_EXPECT_FALSE(test, tree_has(test, "x"));
}

static void a_link_needs_a_body_or_a_live_target(struct kunit *test)
{
	char *body = MUST(test, kunit_kzalloc(test, PATH_MAX + 1, GFP_KERNEL));
	struct revfs_desc desc = { "x", .link_to = revfs_get(add_dir(test, ROOT(test), "d")) };

	EXPECT_ERR(test, revfs_create_symlink(ROOT(test), "x", NULL), -EINVAL);
	EXPECT_ERR(test, revfs_create_symlink(ROOT(test), "x", memset(body, 'x', PATH_MAX)),
		   -ENAMETOOLONG);
	revfs_remove(desc.link_to);
	EXPECT_ERR(test, revfs_create(ROOT(test), &desc), -ENOENT);
	revfs_put(desc.link_to);
	desc.link_to = ERR_PTR(-EIO);
	EXPECT_ERR(test, revfs_create(ROOT(test), &desc), -EIO);
	EXPECT_ERR(test, revfs_create_symlink(ROOT(test), "x", body + 1), 0);
}

static void a_group_needs_a_table(struct kunit *test)
{
	const struct revfs_group *const rows[] = { NULL, &(struct revfs_group){ } };

	FOR_EACH(row, rows) {
		KUNIT_EXPECT_EQ(test, revfs_create_group(ROOT(test), *row, NULL), -EINVAL);
		revfs_remove_group(ROOT(test), *row, NULL);
	}
}

static void bad_modes_and_owners_change_nothing(struct kunit *test)
{
	struct revfs_node *file = revfs_get(add_file(test, ROOT(test), "f"));

	KUNIT_EXPECT_EQ(test, revfs_set_mode(file, S_IFDIR | 0600), -EINVAL);
	KUNIT_EXPECT_EQ(test, revfs_set_mode(revfs_create_symlink(ROOT(test), "l", "f"), 0),
			-EINVAL);
	KUNIT_EXPECT_EQ(test, revfs_set_owner(file, INVALID_UID, KGIDT_INIT(7)), -EINVAL);
	KUNIT_EXPECT_EQ(test, revfs_set_owner(file, KUIDT_INIT(7), INVALID_GID), -EINVAL);
	KUNIT_EXPECT_EQ(test, stat_of(test, "f").mode, S_IFREG | 0444);
	KUNIT_EXPECT_TRUE(test, uid_eq(stat_of(test, "f").uid, GLOBAL_ROOT_UID));
	KUNIT_EXPECT_TRUE(test, gid_eq(stat_of(test, "f").gid, GLOBAL_ROOT_GID));
	revfs_remove(file);
	KUNIT_EXPECT_EQ(test, revfs_set_owner(file, KUIDT_INIT(7), KGIDT_INIT(7)), -ENOENT);
	revfs_put(file);
}

static void a_file_is_no_directory(struct kunit *test)
{
	struct revfs_node *file = add_file(test, ROOT(test), "f");

	EXPECT_ERR(test, revfs_create_dir(file, "x", 0755), -ENOTDIR);
	EXPECT_ERR(test, revfs_find(file, ""), -ENOTDIR);
	KUNIT_EXPECT_EQ(test, revfs_move(add_dir(test, ROOT(test), "d"), file, "x"), -ENOTDIR);
	KUNIT_EXPECT_EQ(test, revfs_remove_by_name(file, "x"), -ENOTDIR);
	KUNIT_EXPECT_EQ(test, revfs_set_priv(file, test), -ENOTDIR);
}

static void hiding_and_publishing_do_not_nest(struct kunit *test)
{
	struct revfs_node *dir = add_dir(test, ROOT(test), "d");

	for (int i = 0; i < 2; i++)
		KUNIT_EXPECT_EQ(test, revfs_hide(dir), 0);
	KUNIT_EXPECT_EQ(test, stat_of(test, ".").nlink, 2);
	for (int i = 0; i < 2; i++) {
		KUNIT_EXPECT_EQ(test, revfs_publish(dir), 0);
		KUNIT_EXPECT_EQ(test, lookup(test, "d"), 0);
		KUNIT_EXPECT_EQ(test, stat_of(test, ".").nlink, 3);
	}
}

static void tree_names_are_unique_and_plain(struct kunit *test)
{
	struct revfs_tree *tree = revfs_tree_create("A-1_b.c:d", NULL, NULL);

	EXPECT_ERR(test, tree, 0);
	revfs_tree_destroy(tree);
	EXPECT_ERR(test, revfs_tree_create("kunit", NULL, NULL), -EEXIST);
	EXPECT_ERR(test, revfs_tree_create("a,b", NULL, NULL), -EINVAL);
	EXPECT_ERR(test, revfs_tree_create("caf\xe9", NULL, NULL), -EINVAL);
	EXPECT_ERR(test, revfs_tree_create("", NULL, NULL), -EINVAL);
}

static void a_mode_may_have_its_own_type_bits(struct kunit *test)
{
	struct revfs_node *file = revfs_create_file(ROOT(test), "f", S_IFREG | 0444, &zero_ops,
						    NULL);

	KUNIT_EXPECT_EQ(test, revfs_set_mode(file, S_IFREG | 0400), 0);
	KUNIT_EXPECT_EQ(test, stat_of(test, "f").mode, S_IFREG | 0400);
	EXPECT_ERR(test, revfs_create(ROOT(test), &(struct revfs_desc){ "d", S_IFDIR | 0755 }), 0);
	EXPECT_ERR(test, revfs_create_file(ROOT(test), "g", S_IFDIR | 0444, &zero_ops, NULL),
		   -EINVAL);
}

static void senseless_tree_ops_are_refused(struct kunit *test)
{
	static const struct fs_parameter_spec parameters[] = { { } };
	static const struct revfs_mount_ops mount_ops[] = {
		{ }, { .size = REVFS_OPTIONS_MAX + 1 }, { .parameters = parameters },
	};
	static const struct revfs_tree_ops rows[] = {
		{ .flags = BIT(9) }, { .flags = REVFS_TREE_USERNS_MOUNT },
		{ .flags = REVFS_TREE_TAGGED_ROOT, .mount_ops = mount_ops },
		{ .mount_ops = mount_ops + 1 }, { .mount_ops = mount_ops + 2 },
	};

	FOR_EACH(row, rows)
		KUNIT_EXPECT_EQ_MSG(test, PTR_ERR(revfs_tree_create("a", row, NULL)), -EINVAL,
				    "row %td", row - rows);
}

static void an_entry_that_forgets_its_ops_is_no_directory(struct kunit *test)
{
	static const struct revfs_desc files[] = { { "sub", 0755 }, { "forgot", 0644 }, { } };
	static const struct revfs_group group = { .files = files };

	EXPECT_ERR(test, revfs_create(ROOT(test), &(struct revfs_desc){ "f", 0200 }), -EINVAL);
	KUNIT_EXPECT_EQ(test, revfs_create_group(ROOT(test), &group, NULL), -EINVAL);
	KUNIT_EXPECT_FALSE(test, tree_has(test, "sub"));
	MUST(test, revfs_create(ROOT(test), &(struct revfs_desc){ "meant", S_IFDIR | 0644 }));
	MUST(test, revfs_create_dir(ROOT(test), "also", 0644));
}

static struct kunit_case arguments_cases[] = {
	KUNIT_CASE(a_missing_node_is_an_error_everywhere),
	KUNIT_CASE(the_root_stays_where_it_is),
	KUNIT_CASE(bad_descriptors_are_refused),
	KUNIT_CASE(a_link_needs_a_body_or_a_live_target),
	KUNIT_CASE(a_group_needs_a_table),
	KUNIT_CASE(bad_modes_and_owners_change_nothing),
	KUNIT_CASE(a_file_is_no_directory),
	KUNIT_CASE(hiding_and_publishing_do_not_nest),
	KUNIT_CASE(tree_names_are_unique_and_plain),
	KUNIT_CASE(a_mode_may_have_its_own_type_bits),
	KUNIT_CASE(senseless_tree_ops_are_refused),
	KUNIT_CASE(an_entry_that_forgets_its_ops_is_no_directory),
	{ }
};

REVFS_SUITE(arguments, arguments_cases);
