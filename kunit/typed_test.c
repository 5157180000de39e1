// SPDX-License-Identifier: GPL-2.0
/* Typed values: what they take, and what they show. */
#include <linux/file.h>
#include <linux/kthread.h>
#include <linux/sched/signal.h>

#include "fixture.h"

static DEFINE_MUTEX(hook_lock);

static void try_spellings(struct kunit *test, const struct revfs_value *value,
			  const struct spelling *rows, size_t count)
{
	struct revfs_node *node = revfs_create(ROOT(test),
					       &(struct revfs_desc){ "v", 0644, .value = value });

	try_spellings_on(test, "v", rows, count);
	revfs_remove(node);
}

#define TRY(test, rows, ...) \
	try_spellings(test, &(struct revfs_value){ .stable = true, __VA_ARGS__ }, rows, \
		      ARRAY_SIZE(rows))

static void u32_takes_the_ordinary_spellings(struct kunit *test)
{
	static const struct spelling rows[] = {
		{ "5", "5\n" }, { "6\n", "6\n" }, { "7\r\n", "7\n" }, { " 8 ", "8\n" },
		{ "0x10", "16\n" }, { "010", "10\n" }, { "+9", "9\n" },
		{ "4294967295", "4294967295\n" }, { "4294967296", NULL, -ERANGE },
		{ "5x", NULL, -EINVAL }, { "-1", NULL, -EINVAL }, { "Y", NULL, -EINVAL },
		{ "\n", NULL, -EINVAL }, { "1 2", NULL, -EINVAL }, { "1,000", NULL, -EINVAL },
		{ "1.0", NULL, -EINVAL }, { "0x", NULL, -EINVAL },
	};
	u32 value = 0;

	TRY(test, rows, .u32 = &value);
	KUNIT_EXPECT_EQ(test, value, U32_MAX);
}

static void wide_and_signed_numbers_keep_to_their_range(struct kunit *test)
{
	static const struct spelling u64_rows[] = {
		{ "18446744073709551615", "18446744073709551615\n" },
		{ "18446744073709551616", NULL, -ERANGE },
	}, s64_rows[] = {
		{ "-9223372036854775808", "-9223372036854775808\n" }, { "-0x10", "-16\n" },
		{ "9223372036854775808", NULL, -ERANGE },
	}, atomic_rows[] = {
		{ "-2147483648", "-2147483648\n" }, { "2147483648", NULL, -ERANGE },
	}, hex_rows[] = {
		{ "0xFF", "0xff\n" }, { "10", "0x10\n" }, { "g", NULL, -EINVAL },
	};
	atomic_t atomic = ATOMIC_INIT(0);
	u32 narrow = 0;
	u64 wide = 0;

	TRY(test, u64_rows, .u64 = &wide);
	TRY(test, s64_rows, .s64 = (s64 *)&wide);
	TRY(test, atomic_rows, .atomic = &atomic);
	TRY(test, hex_rows, .u32 = &narrow, .hex = true);
	TRY(test, hex_rows, .u64 = &wide, .hex = true);
	TRY(test, hex_rows, .u64 = &wide, .hex = true, .min = 1, .max = 0xff);
	TRY(test, atomic_rows, .atomic = &atomic, .lock = &hook_lock);
}

/* As a store on a 32-bit processor does it, but with time to look between the halves. */
static int flip_all_bits(void *arg)
{
	struct revfs_node *node = arg;
	u32 *halves = revfs_priv(node);

	while (!kthread_should_stop()) {
		spin_lock(&node->lock);
		WRITE_ONCE(halves[0], ~halves[0]);
		udelay(200);
		WRITE_ONCE(halves[1], ~halves[1]);
		spin_unlock(&node->lock);
		cond_resched();
	}
	return 0;
}

static void a_wide_number_is_read_whole(struct kunit *test)
{
	unsigned long end = jiffies + HZ;
	static s64 value;
	struct file *file;
	char text[24];

	if (IS_ENABLED(CONFIG_64BIT))
		kunit_skip(test, "this processor loads 64 bits at once");
	spawn(test, flip_all_bits,
	      MUST(test, revfs_create_value(ROOT(test), "v", 0644, .s64 = &value, .stable = true)));
	file = must_open(test, "v", O_RDONLY);
	while (time_before(jiffies, end)) {
		KUNIT_ASSERT_LE(test, (size_t)read_at(file, text, sizeof(text), 0), strlen("-1\n"));
		cond_resched();
	}
}

static void bool_takes_whole_words_only(struct kunit *test)
{
	static const struct spelling rows[] = {
		{ "Y", "1\n" }, { "off\n", "0\n" }, { "on", "1\n" }, { "0", "0\n" },
		{ "TRUE", "1\n" }, { "10", NULL, -EINVAL }, { "nope", NULL, -EINVAL },
	};
	bool value = false;

	TRY(test, rows, .boolean = &value);
}

static void a_string_is_one_line_that_fits(struct kunit *test)
{
	static const struct spelling rows[] = {
		{ "abc", "abc\n" }, { " a\r\n", " a\n" }, { "abcd", NULL, -ERANGE },
		{ "a\nb", NULL, -EINVAL }, { "\n", "\n" },
	};
	char value[4] = "";

	TRY(test, rows, .string = value, .size = sizeof(value));
	TRY(test, rows, .string = value, .size = sizeof(value), .lock = &hook_lock);
}

static void bounds_hold_at_both_ends(struct kunit *test)
{
	static const struct spelling rows[] = {
		{ "-5", "-5\n" }, { "0", "0\n" }, { "-6", NULL, -ERANGE }, { "1", NULL, -ERANGE },
	};
	s64 value = 0;

	TRY(test, rows, .s64 = &value, .min = -5, .has_max = true);
	MUST(test, revfs_create_value(ROOT(test), "m", 0644, .s64 = &value, .min = -5, .max = 0,
				      .stable = true));
	try_spellings_on(test, "m", rows, ARRAY_SIZE(rows));
	revfs_remove_by_name(ROOT(test), "m");
}

static void the_macro_tells_a_bound_of_zero_from_a_name_like_one(struct kunit *test)
{
	static const struct spelling only_zero[] = { { "0", "0\n" }, { "1", NULL, -ERANGE } };
	static const struct spelling open[] = { { "7", "7\n" }, { "-6", NULL, -ERANGE } };
	static struct { u32 queue; atomic_t max; } limits;

	MUST(test, revfs_create_value(ROOT(test), "q", 0644, .u32 = &limits.queue, .max = 0));
	try_spellings_on(test, "q", only_zero, ARRAY_SIZE(only_zero));
	MUST(test, revfs_create_value(ROOT(test), "m", 0644, .atomic = &limits.max, .min = -5));
	try_spellings_on(test, "m", open, ARRAY_SIZE(open));
}

static int only_upwards(struct revfs_node *node, void *variable, const void *new_value)
{
	if (!mutex_is_locked(&hook_lock) || revfs_priv(node) != variable)
		return -EIO;
	return *(const u32 *)new_value > *(u32 *)variable ? 0 : -EBUSY;
}

static void the_hook_runs_under_the_lock_and_can_refuse(struct kunit *test)
{
	static const struct spelling rows[] = { { "5", "5\n" }, { "4", NULL, -EBUSY } };
	u32 value = 0;

	TRY(test, rows, .u32 = &value, .change = only_upwards, .lock = &hook_lock);
}

static int use_when_killed(void *file)
{
	char byte;

	allow_signal(SIGKILL);
	send_sig(SIGKILL, current, 1);
	return (read_at(file, &byte, 1, 0) == -EINTR) + (write_at(file, "new", 0) == -EINTR);
}

static void a_fatal_signal_ends_the_wait_for_the_lock(struct kunit *test)
{
	static char value[4] = "old";
	struct file *file;
	int interrupted;

	revfs_create_value(ROOT(test), "v", 0644, .string = value, .size = sizeof(value),
			   .lock = &hook_lock);
	file = must_open(test, "v", O_RDWR);
	mutex_lock(&hook_lock);
	interrupted = join(test, spawn(test, use_when_killed, file));
	mutex_unlock(&hook_lock);
	KUNIT_EXPECT_EQ(test, interrupted, 2);
	KUNIT_EXPECT_STREQ(test, get(test, "v"), "old\n");
}

static void counters_are_summed_and_read_only(struct kunit *test)
{
	u64 __percpu *percpu = alloc_percpu(u64);
	struct percpu_counter counter;
	int cpu;

	KUNIT_ASSERT_EQ(test, percpu_counter_init(&counter, -7, GFP_KERNEL), 0);
	percpu_counter_inc(&counter);
	for_each_possible_cpu(cpu)
		*per_cpu_ptr(percpu, cpu) = 1;
	revfs_create_value(ROOT(test), "p", 0644, .percpu = percpu, .stable = true);
	revfs_create_value(ROOT(test), "c", 0644, .counter = &counter);
	KUNIT_EXPECT_EQ(test, get(test, "p")[0] - '0', num_possible_cpus());
	KUNIT_EXPECT_STREQ(test, get(test, "c"), "-6\n");
	KUNIT_EXPECT_EQ(test, put(test, "p", "0"), -EACCES);
	use_tree_ops(test, NULL);
	percpu_counter_destroy(&counter);
	free_percpu(percpu);
}

static void a_value_created_read_only_stays_so(struct kunit *test)
{
	struct revfs_node *string = revfs_create_value(ROOT(test), "s", 0444, .string = "ro",
						       .size = 3);
	static u32 number;

	revfs_set_mode(MUST(test, revfs_create_u32(ROOT(test), "n", 0444, &number)), 0644);
	revfs_set_mode(string, 0644);
	KUNIT_EXPECT_EQ(test, put(test, "n", "1"), -EACCES);
	KUNIT_EXPECT_EQ(test, put(test, "s", "1"), -EACCES);
	KUNIT_EXPECT_STREQ(test, get(test, "s"), "ro\n");
}

static void a_value_that_makes_no_sense_is_refused(struct kunit *test)
{
	struct percpu_counter counter;
	char text[4];
	bool flag;
	u32 number;
	const struct revfs_value rows[] = {
		{ }, { .u32 = &number, .boolean = &flag }, { .boolean = &flag, .hex = true },
		{ .u32 = &number, .min = 2, .max = 1 }, { .string = text },
		{ .string = text, .size = 4097 },
		{ .string = text, .size = 4, .max = 1 }, { .counter = &counter, .max = 1 },
		{ .counter = &counter, .change = only_upwards },
		{ .counter = &counter, .lock = &hook_lock },
	};

	FOR_EACH(row, rows)
		EXPECT_ERR(test,
			   revfs_create(ROOT(test), &(struct revfs_desc){ "v", .value = row }),
			   -EINVAL);
}

static void a_range_can_be_open_at_either_end(struct kunit *test)
{
	static const struct spelling from_one[] = {
		{ "1", "1\n" }, { "4294967295", "4294967295\n" }, { "0", NULL, -ERANGE },
	}, negative[] = {
		{ "-1", "-1\n" }, { "-4294967295", "-4294967295\n" }, { "0", NULL, -ERANGE },
	}, from_minus_ten[] = {
		{ "-10", "-10\n" }, { "4294967295", "4294967295\n" }, { "-11", NULL, -ERANGE },
	};
	u32 narrow = 1;
	s64 wide = 1;

	TRY(test, from_one, .u32 = &narrow, .min = 1);
	TRY(test, from_one, .s64 = &wide, .min = 1);
	TRY(test, negative, .s64 = &wide, .max = -1);
	TRY(test, from_minus_ten, .s64 = &wide, .min = -10);
}

static void removing_a_value_under_anothers_lock_is_no_inversion(struct kunit *test)
{
	static DEFINE_MUTEX(one_lock);
	static DEFINE_MUTEX(other_lock);
	static u32 number;
	static const struct revfs_value one = { .u32 = &number, .lock = &one_lock };
	static const struct revfs_value other = { .u32 = &number, .lock = &other_lock };

	revfs_create(ROOT(test), &(struct revfs_desc){ "one", 0644, .value = &one });
	revfs_create(ROOT(test), &(struct revfs_desc){ "other", 0644, .value = &other });
	KUNIT_EXPECT_EQ(test, put(test, "one", "1"), 0);
	mutex_lock(&one_lock);
	KUNIT_EXPECT_EQ(test, revfs_remove_by_name(ROOT(test), "other"), 0);
	mutex_unlock(&one_lock);
	KUNIT_EXPECT_TRUE(test, debug_locks);
}

static struct file *inner_file;
static struct revfs_mount *mounts_seen[3];

static int inner_hook(void *object, const struct revfs_field *field, void *value)
{
	mounts_seen[1] = revfs_hook_mount();
	return 0;
}

static int outer_hook(struct revfs_node *node, void *variable, const void *new_value)
{
	char byte;

	mounts_seen[0] = revfs_hook_mount();
	read_at(inner_file, &byte, 1, 0);
	mounts_seen[2] = revfs_hook_mount();
	return 0;
}

static void a_hook_inside_a_hook_gets_its_own_mount(struct kunit *test)
{
	static const struct revfs_field fields[] = {
		REVFS_COMPUTED("f", u32, 0444, .get = inner_hook), { }
	};
	static const struct revfs_class class = { "inner", fields };
	static const struct revfs_mount_ops mount_ops;
	static const struct revfs_tree_ops ops = { .mount_ops = &mount_ops };
	struct vfsmount *outer, *inner;
	static u32 number;

	use_tree_ops(test, &ops);
	revfs_create_value(ROOT(test), "v", 0644, .u32 = &number, .change = outer_hook);
	revfs_create_object(ROOT(test), &class, &number, "o");
	outer = mnt(test);
	inner = second_mnt(test);
	inner_file = MUST(test, file_open_root_mnt(inner, "o/f", O_RDONLY, 0));
	KUNIT_EXPECT_EQ(test, put(test, "v", "1"), 0);
	__fput_sync(inner_file);
	KUNIT_EXPECT_PTR_EQ(test, mounts_seen[0], revfs_super_of(outer->mnt_sb)->mount);
	KUNIT_EXPECT_PTR_EQ(test, mounts_seen[1], revfs_super_of(inner->mnt_sb)->mount);
	KUNIT_EXPECT_PTR_EQ(test, mounts_seen[2], mounts_seen[0]);
}

static struct kunit_case typed_cases[] = {
	KUNIT_CASE(u32_takes_the_ordinary_spellings),
	KUNIT_CASE(wide_and_signed_numbers_keep_to_their_range),
	KUNIT_CASE(a_wide_number_is_read_whole),
	KUNIT_CASE(bool_takes_whole_words_only),
	KUNIT_CASE(a_string_is_one_line_that_fits),
	KUNIT_CASE(bounds_hold_at_both_ends),
	KUNIT_CASE(the_macro_tells_a_bound_of_zero_from_a_name_like_one),
	KUNIT_CASE(the_hook_runs_under_the_lock_and_can_refuse),
	KUNIT_CASE(a_fatal_signal_ends_the_wait_for_the_lock),
	KUNIT_CASE(counters_are_summed_and_read_only),
	KUNIT_CASE(a_value_created_read_only_stays_so),
	KUNIT_CASE(a_value_that_makes_no_sense_is_refused),
	KUNIT_CASE(a_range_can_be_open_at_either_end),
	KUNIT_CASE(a_hook_inside_a_hook_gets_its_own_mount),
	KUNIT_CASE(removing_a_value_under_anothers_lock_is_no_inversion),
	{ }
};

REVFS_SUITE(typed, typed_cases);
