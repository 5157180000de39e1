// SPDX-License-Identifier: GPL-2.0
/* Creating, finding, changing and removing nodes. What remains is in "nodes". */
#include <linux/completion.h>
#include <linux/device.h>

#include "released.h"

static u32 number = 7;

static bool has(struct revfs_node *dir, const char *path)
{
	struct revfs_node *node = revfs_find(dir, path);

	if (IS_ERR(node)) {
		EXPECT(PTR_ERR(node) == -ENOENT);
		return false;
	}
	revfs_put(node);
	return true;
}

static bool has_path(struct revfs_node *node, const char *expected)
{
	char buf[64];
	char *path = revfs_path(node, buf, sizeof(buf));

	return !IS_ERR(path) && !strcmp(path, expected);
}

static void check_errors(struct revfs_node *top)
{
	struct revfs_node *file = revfs_create_u32(top, "file", 0444, &number);

	EXPECT_NODE(file);
	EXPECT(revfs_create_dir(top, "file", 0755) == ERR_PTR(-EEXIST));
	EXPECT(revfs_create_dir(top, "a/b", 0755) == ERR_PTR(-EINVAL));
	EXPECT(revfs_create_dir(file, "below", 0755) == ERR_PTR(-ENOTDIR));
	EXPECT(revfs_create_dir(ERR_PTR(-EDOM), "below", 0755) == ERR_PTR(-EDOM));
	EXPECT(revfs_publish(ERR_PTR(-EDOM)) == -EDOM);
	EXPECT(revfs_set_priv(file, NULL) == -ENOTDIR);
	EXPECT(revfs_remove_by_name(top, "file") == 0);
	EXPECT(revfs_remove_by_name(top, "file") == -ENOENT);
}

static void check_holding(struct revfs_node *top)
{
	const struct revfs_desc desc = { .name = "held", .mode = 0755, .priv = &number };
	struct revfs_node *dir = revfs_create(top, &desc);
	struct revfs_node *parent = revfs_get_parent(dir);
	char small[4];

	EXPECT(parent == top);
	revfs_put(parent);
	EXPECT(revfs_priv(dir) == &number);
	EXPECT(revfs_set_priv(dir, top) == 0 && revfs_priv(dir) == top);
	EXPECT(revfs_ino(dir) && revfs_ino(dir) != revfs_ino(top));
	EXPECT(has_path(dir, "/nodes/held"));
	EXPECT(revfs_path(dir, small, sizeof(small)) == ERR_PTR(-ENAMETOOLONG));
	EXPECT(revfs_get(dir) == dir);
	revfs_remove(dir);
	EXPECT(!has(top, "held"));
	EXPECT(revfs_rename(dir, "back") == -ENOENT);
	revfs_put(dir);
}

static void signal_done(void *done)
{
	complete(done);
}

static void check_later_removal(struct revfs_node *top)
{
	static DECLARE_COMPLETION(done);
	struct device *dev = root_device_register("revfs_released");
	struct revfs_node *dir = revfs_create_dir(top, "async", 0755);

	EXPECT(revfs_remove_async(dir, signal_done, &done) == 0);
	EXPECT(!has(top, "async"));
	EXPECT(wait_for_completion_timeout(&done, 60 * HZ));

	EXPECT(!IS_ERR(dev));
	if (IS_ERR(dev))
		return;
	dir = revfs_create_dir(top, "tied", 0755);
	EXPECT(devm_revfs_tie(dev, dir) == dir && has(top, "tied"));
	root_device_unregister(dev);
	EXPECT(!has(top, "tied"));
}

static int group_show(struct seq_file *m, struct revfs_file *file)
{
	seq_printf(m, "%u\n", *(u32 *)revfs_file_priv(file));
	return 0;
}

static bool group_visible(const struct revfs_desc *file, void *priv)
{
	return priv == &number && strcmp(file->name, "left_out");
}

static void check_groups(struct revfs_node *top)
{
	static const struct revfs_file_ops ops = { .show = group_show };
	static const struct revfs_desc files[] = {
		{ .name = "grouped", .mode = 0444, .ops = &ops },
		{ .name = "left_out", .mode = 0444, .ops = &ops },
		{ }
	};
	static const struct revfs_group group = { .files = files, .visible = group_visible };

	EXPECT(revfs_create_group(top, &group, &number) == 0);
	EXPECT(has(top, "grouped") && !has(top, "left_out"));
	revfs_remove_group(top, &group, &number);
	EXPECT(!has(top, "grouped"));
	EXPECT(revfs_create_group(top, &group, &number) == 0);
}

static void add_moved(struct revfs_node *top)
{
	struct revfs_node *dir = revfs_create_dir(top, "old_name", 0750);
	struct revfs_node *file = revfs_create_u32(top, "unmoved", 0400, &number);
	const struct revfs_desc link = { .name = "follows", .mode = 0777, .link_to = file };

	EXPECT_NODE(revfs_create(top, &link));
	EXPECT(revfs_move(file, dir, "moved") == 0);
	EXPECT(revfs_rename(dir, "follows") == -EEXIST);
	EXPECT(revfs_rename(dir, "renamed") == 0);
	EXPECT(revfs_move(top, dir, "loop") == -EINVAL);
	EXPECT(has(top, "renamed/moved") && has_path(file, "/nodes/renamed/moved"));
	EXPECT(revfs_set_mode(file, 0440) == 0);
	EXPECT(revfs_set_owner(file, KUIDT_INIT(3), KGIDT_INIT(4)) == 0);
}

static void add_described(struct revfs_node *top)
{
	struct revfs_desc desc = {
		.name = "published", .mode = 0711, .uid = KUIDT_INIT(1), .gid = KGIDT_INIT(2),
		.flags = REVFS_HIDDEN,
	};
	const struct revfs_desc link = { .name = "described", .mode = 0777, .symlink = "../a" };

	EXPECT(revfs_publish(revfs_create(top, &desc)) == 0);
	desc.name = "unpublished";
	EXPECT_NODE(revfs_create(top, &desc));
	EXPECT(revfs_hide(revfs_create_dir(top, "hidden", 0755)) == 0);
	EXPECT(has(top, "hidden") && has(top, "unpublished"));
	EXPECT_NODE(revfs_create(top, &link));
	EXPECT_NODE(revfs_create_symlink(top, "link", "/b"));
}

void released_check_nodes(struct revfs_node *root)
{
	struct revfs_node *top = revfs_create_dir(root, "nodes", 0755);

	EXPECT(revfs_get_parent(root) == ERR_PTR(-ENOENT));
	EXPECT(revfs_hide(root) == -EINVAL);
	check_errors(top);
	check_holding(top);
	check_later_removal(top);
	check_groups(top);
	add_moved(top);
	add_described(top);
}
