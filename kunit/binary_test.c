// SPDX-License-Identifier: GPL-2.0
/* Binary files whose callbacks are missing, fail, or claim too much. */
#include "fixture.h"

/* The file's priv is what both callbacks return. */
static ssize_t give(struct revfs_file *file, void *buf, size_t len, loff_t pos)
{
	memset(buf, 'x', len);
	return (long)revfs_file_priv(file);
}

static ssize_t take(struct revfs_file *file, const void *buf, size_t len, loff_t pos)
{
	return (long)revfs_file_priv(file);
}

static int no_page(struct revfs_file *file, pgoff_t index, unsigned long *pfn)
{
	return -EIO;
}

static const struct revfs_file_ops both_ops = { .read = give, .write = take };

static struct file *open_new(struct kunit *test, const struct revfs_file_ops *ops, long result)
{
	revfs_remove_by_name(ROOT(test), "f");
	MUST(test, revfs_create_file(ROOT(test), "f", 0644, ops, (void *)result));
	return must_open(test, "f", O_RDWR);
}

static void a_count_is_passed_on_but_never_above_the_request(struct kunit *test)
{
	static const struct { long result, seen; } rows[] = {
		{ -EIO, -EIO }, { 0, 0 }, { 2, 2 }, { 100, 4 },
	};
	char buf[4];

	FOR_EACH(row, rows) {
		struct file *file = open_new(test, &both_ops, row->result);

		KUNIT_EXPECT_EQ(test, read_at(file, buf, 4, 0), row->seen);
		KUNIT_EXPECT_EQ(test, write_at(file, "1234", 0), row->seen);
		KUNIT_EXPECT_EQ(test, read_at(file, buf, 0, 0), 0);
		KUNIT_EXPECT_EQ(test, write_at(file, "", 0), 0);
	}
}

static void without_a_size_there_is_no_end(struct kunit *test)
{
	struct file *file = open_new(test, &both_ops, 3);

	KUNIT_EXPECT_STREQ(test, text_at(test, file, 1 << 30), "xxx");
	KUNIT_EXPECT_EQ(test, vfs_llseek(file, 1 << 30, SEEK_SET), 1 << 30);
	KUNIT_EXPECT_EQ(test, vfs_llseek(file, 0, SEEK_END), -EINVAL);
}

static void a_missing_callback_is_an_error(struct kunit *test)
{
	static const struct revfs_file_ops write_only = { .write = take };
	static const struct revfs_file_ops no_read = { .write = take, .map = no_page };
	static const struct revfs_file_ops no_write = { .read = give, .map = no_page };
	static const struct revfs_file_ops map_only = { .map = no_page };
	char byte;

	revfs_create_file(ROOT(test), "w", 0644, &write_only, NULL);
	EXPECT_ERR(test, try_open(test, "w", O_RDONLY), -EACCES);
	KUNIT_EXPECT_EQ(test, read_at(open_new(test, &no_read, 1), &byte, 1, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, write_at(open_new(test, &no_write, 1), "x", 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, read_at(open_new(test, &map_only, 1), &byte, 1, 0), -EINVAL);
}

static void removal_shows_even_in_an_empty_read(struct kunit *test)
{
	struct file *file = open_new(test, &both_ops, 1);
	char byte;

	revfs_remove_by_name(ROOT(test), "f");
	KUNIT_EXPECT_EQ(test, read_at(file, &byte, 0, 0), -ENODEV);
	KUNIT_EXPECT_EQ(test, read_at(file, &byte, 1, 0), -ENODEV);
	KUNIT_EXPECT_EQ(test, write_at(file, "x", 0), -ENODEV);
}

static struct kunit_case binary_cases[] = {
	KUNIT_CASE(a_count_is_passed_on_but_never_above_the_request),
	KUNIT_CASE(without_a_size_there_is_no_end),
	KUNIT_CASE(a_missing_callback_is_an_error),
	KUNIT_CASE(removal_shows_even_in_an_empty_read),
	{ }
};

REVFS_SUITE(binary, binary_cases);
