// SPDX-License-Identifier: GPL-2.0
/* Stored values, in a private mount. */
#include <linux/prandom.h>
#include <linux/random.h>

#include "fixture.h"
#include "store/stored.h"

static struct file *stored(struct kunit *test, const char *text, int flags)
{
	MUST(test, try_mount(test, "revfs", ""));
	KUNIT_ASSERT_EQ(test, put(test, "f", text), 0);
	return must_open(test, "f", flags);
}

static void a_reader_keeps_its_version_until_it_rewinds(struct kunit *test)
{
	struct file *file = stored(test, "first", O_RDONLY);
	char start[2];

	read_at(file, start, sizeof(start), 0);
	put(test, "f", "the second");
	KUNIT_EXPECT_STREQ(test, text_at(test, file, 2), "rst");
	KUNIT_EXPECT_STREQ(test, text_at(test, file, 0), "the second");
}

static void appends_and_own_writes_show_at_once(struct kunit *test)
{
	struct file *file = stored(test, "one", O_RDWR);

	text_at(test, file, 0);
	write_at(must_open(test, "f", O_WRONLY | O_APPEND), " and a longer two", 0);
	KUNIT_EXPECT_STREQ(test, text_at(test, file, 3), " and a longer two");
	write_at(file, "AND", 4);
	KUNIT_EXPECT_STREQ(test, text_at(test, file, 3), " AND a longer two");
}

static void o_trunc_waits_for_the_first_write(struct kunit *test)
{
	struct file *file = stored(test, "old value", O_RDWR | O_TRUNC);

	KUNIT_EXPECT_STREQ(test, get(test, "f"), "old value");
	KUNIT_EXPECT_STREQ(test, text_at(test, file, 0), "");
	KUNIT_EXPECT_EQ(test, vfs_llseek(file, 0, SEEK_END), 0);
	write_at(file, "new", 0);
	KUNIT_EXPECT_STREQ(test, get(test, "f"), "new");
	KUNIT_EXPECT_EQ(test, stat_of(test, "f").size, 3);
}

static void o_trunc_happens_at_close_if_nothing_was_written(struct kunit *test)
{
	struct file *file = stored(test, "old", O_WRONLY | O_TRUNC);

	put(test, "f", "another's");
	close_file(test, file);
	KUNIT_EXPECT_STREQ(test, get(test, "f"), "another's");
	close_file(test, must_open(test, "f", O_WRONLY | O_TRUNC));
	KUNIT_EXPECT_STREQ(test, get(test, "f"), "");
}

static void a_pending_o_trunc_spares_later_appends(struct kunit *test)
{
	struct file *file = stored(test, "", O_WRONLY | O_TRUNC | O_APPEND);

	write_at(must_open(test, "f", O_WRONLY | O_APPEND), "b", 0);
	write_at(file, "a", 0);
	KUNIT_EXPECT_STREQ(test, get(test, "f"), "ba");
}

static void most_appends_make_no_new_version(struct kunit *test)
{
	struct file *file = stored(test, "x", O_WRONLY | O_APPEND);
	struct revfs_stored *value = revfs_as_stored(revfs_node_of(file_inode(file)));
	struct file *reader = must_open(test, "f", O_RDONLY);
	char chunk[256] = { [0 ... 254] = 'x' };
	size_t versions = 0, len = 1;

	for (int i = 0; i < 1000; i++) {
		void *blob = rcu_access_pointer(value->blob);

		read_at(reader, chunk, 1, 0);
		len += write_at(file, chunk, 0);
		versions += rcu_access_pointer(value->blob) != blob;
	}
	KUNIT_EXPECT_EQ(test, len, 255001);
	/* One for each new page, and a few while the value fits one. */
	KUNIT_EXPECT_LT(test, versions, len / PAGE_SIZE + 10);
}

static void writes_and_truncations_agree_with_an_array(struct kunit *test)
{
	char *model = MUST(test, kunit_kzalloc(test, 3 * 1024, GFP_KERNEL)), *got = model + 1024;
	struct file *file = stored(test, "", O_RDWR);
	u64 seed = get_random_u64();
	struct rnd_state random;
	size_t size = 0;

	kunit_info(test, "seed %llu\n", seed);
	prandom_seed_state(&random, seed);
	for (int step = 0; step < 500; step++) {
		u32 dice = prandom_u32_state(&random), len = 1 + (dice >> 16) % 100;
		loff_t pos = dice & 0x100 && size < 900 ? size : (dice >> 9) % 400;

		if (dice % 4) {
			prandom_bytes_state(&random, model + pos, len);
			size = max_t(size_t, size, pos + len);
			KUNIT_ASSERT_EQ(test, kernel_write(file, model + pos, len, &pos), len);
		} else {
			size = pos;
			memset(model + size, 0, 1024 - size);
			KUNIT_ASSERT_EQ(test, vfs_truncate(&file->f_path, size), 0);
		}
		KUNIT_ASSERT_EQ(test, read_at(file, got, 2048, 0), size);
		KUNIT_ASSERT_EQ(test, memcmp(got, model, size), 0);
		KUNIT_ASSERT_EQ(test, i_size_read(file_inode(file)), size);
	}
	KUNIT_EXPECT_EQ(test,
			percpu_counter_sum(&revfs_super_of(mnt(test)->mnt_sb)->tree->bytes.used),
			size);
}

static struct kunit_case stored_cases[] = {
	KUNIT_CASE(a_reader_keeps_its_version_until_it_rewinds),
	KUNIT_CASE(appends_and_own_writes_show_at_once),
	KUNIT_CASE(o_trunc_waits_for_the_first_write),
	KUNIT_CASE(o_trunc_happens_at_close_if_nothing_was_written),
	KUNIT_CASE(a_pending_o_trunc_spares_later_appends),
	KUNIT_CASE(most_appends_make_no_new_version),
	KUNIT_CASE(writes_and_truncations_agree_with_an_array),
	{ }
};

REVFS_SUITE(stored, stored_cases);
