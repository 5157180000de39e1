// SPDX-License-Identifier: GPL-2.0
/* Code that was written for debugfs or sysfs, published as it is. */
#include <linux/device.h>
#include <linux/security.h>

#include "fixture.h"

static int calls;

static int long_show(struct seq_file *m, void *unused)
{
	calls++;
	seq_printf(m, "%*s", (int)PAGE_SIZE - 1, (const char *)m->private);
	return 0;
}

static void a_show_function_has_its_data_and_a_page_at_its_first_call(struct kunit *test)
{
	static char data[4] = "end";
	struct revfs_node *node = revfs_create_show(ROOT(test), "f", 0444, long_show, data);

	calls = 0;
	KUNIT_EXPECT_STREQ(test, text_at(test, must_open(test, "f", O_RDONLY), PAGE_SIZE - 4),
			   "end");
	KUNIT_EXPECT_EQ(test, calls, 1);
	KUNIT_EXPECT_PTR_EQ(test, revfs_priv(node), (void *)data);
	EXPECT_ERR(test, revfs_create_show(ROOT(test), "g", 0444, NULL, data), -EINVAL);
}

static int pair_get(void *data, u64 *value)
{
	*value = *(u64 *)data;
	return 0;
}

static int pair_set(void *data, u64 value)
{
	if (value == 13)
		return -EDOM;
	*(u64 *)data = value;
	return 0;
}

static void a_get_and_set_pair_parses_as_in_debugfs(struct kunit *test)
{
	static const struct spelling hex[] = {
		{ "010\n", "0x08\n" }, { "0x1f", "0x1f\n" }, { "-1", NULL, -EINVAL },
		{ "13", NULL, -EDOM },
	}, negative[] = { { "-1", "-1\n" } };
	static u64 number;

	revfs_create_get_set(ROOT(test), "hex", 0644, pair_get, pair_set, "0x%02llx\n", &number);
	revfs_create_get_set(ROOT(test), "signed", 0644, pair_get, pair_set, "%lld\n", &number);
	revfs_create_get_set(ROOT(test), "get", 0644, pair_get, NULL, NULL, &number);
	revfs_create_get_set(ROOT(test), "set", 0644, NULL, pair_set, NULL, &number);
	if (security_locked_down(LOCKDOWN_DEBUGFS)) {
		EXPECT_ERR(test, try_open(test, "hex", O_RDONLY), -EPERM);
		return;
	}
	try_spellings_on(test, "hex", hex, ARRAY_SIZE(hex));
	try_spellings_on(test, "signed", negative, ARRAY_SIZE(negative));
	KUNIT_EXPECT_EQ(test, put(test, "get", "1"), -EACCES);
	KUNIT_EXPECT_STREQ(test, get(test, "set"), "error " __stringify(EACCES));
	EXPECT_ERR(test, revfs_create_get_set(ROOT(test), "x", 0644, NULL, NULL, NULL, NULL),
		   -EINVAL);
}

static ssize_t level_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s %s %d\n", dev_name(dev), attr->attr.name, calls);
}

static ssize_t level_store(struct device *dev, struct device_attribute *attr, const char *buf,
			   size_t count)
{
	return kstrtoint(buf, 10, &calls) ?: count;
}

static DEVICE_ATTR_RW(level);
static struct device_attribute dev_attr_absent = __ATTR(absent, 0444, level_show, NULL);

static umode_t all_but_absent(struct kobject *kobj, struct attribute *attr, int index)
{
	return attr == &dev_attr_absent.attr ? 0 : 0600;
}

static struct attribute *attrs[] = { &dev_attr_level.attr, &dev_attr_absent.attr, NULL };

static void a_devices_group_appears_whole_with_its_own_modes(struct kunit *test)
{
	static const struct attribute_group named = { "g", .is_visible = all_but_absent,
						      .attrs = attrs }, flat = { .attrs = attrs };
	struct device *dev = add_device(test);

	KUNIT_EXPECT_EQ(test, revfs_create_device_group(ROOT(test), dev, &named), 0);
	KUNIT_EXPECT_EQ(test, put(test, "g/level", "5\n"), 0);
	KUNIT_EXPECT_EQ(test, put(test, "g/level", "x"), -EINVAL);
	KUNIT_EXPECT_STREQ(test, get(test, "g/level"), "revfs-test level 5\n");
	KUNIT_EXPECT_EQ(test, stat_of(test, "g/level").mode, S_IFREG | 0600);
	KUNIT_EXPECT_FALSE(test, tree_has(test, "g/absent"));

	add_file(test, ROOT(test), "absent");
	KUNIT_EXPECT_EQ(test, revfs_create_device_group(ROOT(test), dev, &flat), -EEXIST);
	KUNIT_EXPECT_FALSE(test, tree_has(test, "level"));
	KUNIT_EXPECT_EQ(test, revfs_create_device_group(ROOT(test), NULL, &flat), -EINVAL);
	use_tree_ops(test, NULL);
	root_device_unregister(dev);
}

static umode_t anyone_writes(struct kobject *kobj, struct attribute *attr, int index)
{
	return 0222;
}

static void an_attribute_gets_no_more_access_than_sysfs_gives(struct kunit *test)
{
	static const struct attribute_group group = { .is_visible = anyone_writes, .attrs = attrs };
	struct device *dev = add_device(test);

	KUNIT_EXPECT_EQ(test, revfs_create_device_group(ROOT(test), dev, &group), 0);
	KUNIT_EXPECT_EQ(test, stat_of(test, "level").mode, S_IFREG | 0220);
	EXPECT_ERR(test, try_open(test, "level", O_RDONLY), -EACCES);
	use_tree_ops(test, NULL);
	root_device_unregister(dev);
}

/* The attribute's constness differs from kernel to kernel. */
#ifdef HAVE_BIN_SIZE
#define BIN_CONST const
#else
#define BIN_CONST
#endif

static char rom[8] = "abcdefgh";

static ssize_t rom_read(struct file *filp, struct kobject *kobj,
			BIN_CONST struct bin_attribute *attr, char *buf, loff_t pos, size_t count)
{
	memcpy(buf, rom + pos, count);
	return count;
}

static void a_devices_binary_attribute_keeps_its_size(struct kunit *test)
{
	static BIN_CONST BIN_ATTR_RO(rom, sizeof(rom));
	static BIN_CONST struct bin_attribute *bin_attrs[] = { &bin_attr_rom, NULL };
	static const struct attribute_group group = { .bin_attrs = (void *)bin_attrs };
	struct device *dev = add_device(test);

	KUNIT_EXPECT_EQ(test, revfs_create_device_group(ROOT(test), dev, &group), 0);
	KUNIT_EXPECT_EQ(test, stat_of(test, "rom").size, 8);
	KUNIT_EXPECT_STREQ(test, text_at(test, must_open(test, "rom", O_RDONLY), 5), "fgh");
	revfs_remove_by_name(ROOT(test), "rom");
	root_device_unregister(dev);
}

static void a_port_from_debugfs_is_its_owners_and_is_not_scanned(struct kunit *test)
{
	static const char *const kept[] = { "show", "pair" };
	static u64 number;

	revfs_create_show(ROOT(test), "show", 0644, long_show, "");
	revfs_create_get_set(ROOT(test), "pair", 0666, pair_get, pair_set, NULL, &number);
	FOR_EACH(name, kept) {
		KUNIT_EXPECT_EQ(test, stat_of(test, *name).mode, S_IFREG | 0600);
		KUNIT_EXPECT_EQ(test, stat_of(test, *name).attributes, STATX_ATTR_NODUMP);
	}
	revfs_create_show(ROOT(test), "public", 0444 | REVFS_PUBLIC, long_show, "");
	KUNIT_EXPECT_EQ(test, stat_of(test, "public").mode, S_IFREG | 0444);
	KUNIT_EXPECT_EQ(test, stat_of(test, "public").attributes, 0);
}

static struct kunit_case port_cases[] = {
	KUNIT_CASE(a_show_function_has_its_data_and_a_page_at_its_first_call),
	KUNIT_CASE(a_get_and_set_pair_parses_as_in_debugfs),
	KUNIT_CASE(a_devices_group_appears_whole_with_its_own_modes),
	KUNIT_CASE(an_attribute_gets_no_more_access_than_sysfs_gives),
	KUNIT_CASE(a_devices_binary_attribute_keeps_its_size),
	KUNIT_CASE(a_port_from_debugfs_is_its_owners_and_is_not_scanned),
	{ }
};

REVFS_SUITE(port, port_cases);
