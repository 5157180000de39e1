// SPDX-License-Identifier: GPL-2.0
/* The types of fields: what they show, and what they take. */
#include <linux/percpu_counter.h>

#include "fixture.h"

struct per_cpu_counts {
	u32 unused;
	int balance;
	u16 pair[2];
};

struct all {
	char c;
	signed char sc;
	unsigned char uc;
	short s;
	unsigned short us;
	int i;
	unsigned int ui;
	long l;
	unsigned long ul;
	long long ll;
	unsigned long long ull;
	bool b;
	atomic_t atomic;
	atomic64_t atomic64;
	atomic_long_t atomic_long;
	enum { RED, BLUE = 2 } colour;
	u16 flags;
	s16 array[3];
	char text[4];
	const char *pointer;
	DECLARE_BITMAP(bits, 70);
	cpumask_t mask;
	cpumask_var_t mask_var;
	u32 histogram[3];
	u64 sum;
	u8 blob[6];
	struct percpu_counter counter;
	u64 __percpu *total;
	struct per_cpu_counts __percpu *counts;
	u32 registers[2];
};

static const char *const colours[] = { [RED] = "red", [BLUE] = "deep blue" };
static const char *const flag_names[] = { "a", "b", NULL, "d" };
static const u64 bounds[] = { 1, 10 };

/* Publish a new struct as "o". */
static struct all *publish(struct kunit *test, const struct revfs_class *class)
{
	struct all *all = MUST(test, kunit_kzalloc(test, sizeof(*all), GFP_KERNEL));

	MUST(test, revfs_create_object(ROOT(test), class, all, "o"));
	return all;
}

#define PUBLISH(test, ...) ({							\
	static const struct revfs_field fields[] = { __VA_ARGS__, { } };	\
	static const struct revfs_class class = { "all", fields };		\
	publish(test, &class); })
#define FIELD(member, ...) REVFS_FIELD(struct all, member, 0644, .stable = true, __VA_ARGS__)
#define TRY(test, name, ...) do {						\
	static const struct spelling rows[] = { __VA_ARGS__ };			\
	try_spellings_on(test, "o/" name, rows, ARRAY_SIZE(rows));		\
} while (0)
#define TAKES(text)	{ text, text "\n" }
#define RANGE(text)	{ text, NULL, -ERANGE }
#define INVALID(text)	{ text, NULL, -EINVAL }

static void each_integer_type_has_its_own_range(struct kunit *test)
{
	struct all *all = PUBLISH(test, FIELD(c), FIELD(sc), FIELD(uc), FIELD(s), FIELD(us),
				  FIELD(i), FIELD(ui), FIELD(l), FIELD(ul), FIELD(ll), FIELD(ull),
				  FIELD(b), FIELD(atomic), FIELD(atomic64), FIELD(atomic_long));

	TRY(test, "c", TAKES("127"), RANGE("256"));
	TRY(test, "uc", TAKES("255"), RANGE("256"), INVALID("-1"));
	TRY(test, "sc", TAKES("127"), TAKES("-128"), RANGE("128"), RANGE("-129"));
	TRY(test, "us", TAKES("65535"), RANGE("65536"));
	TRY(test, "s", TAKES("-32768"), RANGE("32768"), INVALID("1 2"), INVALID("1,000"));
	TRY(test, "ui", TAKES("4294967295"), RANGE("4294967296"));
	TRY(test, "i", TAKES("-2147483648"), RANGE("2147483648"));
	TRY(test, "ul", TAKES("4294967295"), INVALID("-1"));
	TRY(test, "l", TAKES("-2147483648"));
	TRY(test, "ull", TAKES("18446744073709551615"), RANGE("18446744073709551616"));
	TRY(test, "ll", TAKES("-9223372036854775808"), RANGE("9223372036854775808"));
	TRY(test, "b", { "on\r\n", "1\n" }, INVALID("2"));
	TRY(test, "atomic", TAKES("-5"), RANGE("2147483648"));
	TRY(test, "atomic64", TAKES("-5000000000"));
	TRY(test, "atomic_long", TAKES("-5"));
	/* No write has touched a neighbour. */
	KUNIT_EXPECT_TRUE(test, all->c == 127 && all->sc == -128 && all->uc == 255);
	KUNIT_EXPECT_TRUE(test, all->s == -32768 && all->us == 65535 && all->ui == U32_MAX);
}

static void ranges_and_hex_work_for_signed_numbers(struct kunit *test)
{
	PUBLISH(test, FIELD(i, .min = -5, .max = INT_MAX), FIELD(s, .max = -1), FIELD(ui, .min = 2),
		FIELD(l, .hex = true));
	TRY(test, "i", TAKES("-5"), TAKES("2147483647"), RANGE("-6"));
	TRY(test, "s", TAKES("-32768"), RANGE("0"));
	TRY(test, "ui", TAKES("4294967295"), RANGE("1"));
	TRY(test, "l", TAKES("-0x1f"), { "ff", "0xff\n" });
}

static void enums_and_flags_go_by_name(struct kunit *test)
{
	struct all *all = PUBLISH(test, FIELD(colour, REVFS_ENUM(colours)),
				  FIELD(flags, REVFS_FLAGS(flag_names)));

	TRY(test, "colour", TAKES("deep blue"), { " red\r\n", "red\n" }, { "2", "deep blue\n" },
	    INVALID("1"), INVALID("3"), INVALID("deep"), INVALID("\n"));
	all->colour = 1;
	KUNIT_EXPECT_STREQ(test, get(test, "o/colour"), "1\n");
	all->flags = 0x104;
	TRY(test, "flags", TAKES("a d"), { "d,b | a\r\n", "a b d\n" }, INVALID("a c"),
	    { "\n", "\n" });
	KUNIT_EXPECT_EQ(test, all->flags, 0x104);
}

static void an_array_is_written_whole_or_not_at_all(struct kunit *test)
{
	PUBLISH(test, FIELD(array, .min = -9, .max = 9));
	TRY(test, "array", TAKES("1 -2 3"), { "4,5,\t6\r\n", "4 5 6\n" }, INVALID("1 2"),
	    INVALID("1 2 3 4"), RANGE("1 2 10"), INVALID("1 x 3"));
}

static void strings_are_in_the_object_or_behind_a_pointer(struct kunit *test)
{
	struct all *all = PUBLISH(test, FIELD(text), REVFS_FIELD(struct all, pointer, 0444));
	struct revfs_node *node;

	TRY(test, "text", TAKES("abc"), RANGE("abcd"), INVALID("a\nb"), { "x\r\n", "x\n" },
	    { "y\r", "y\n" }, { "z\r\r\n", "z\n" });
	memcpy(all->text, "full", 4);
	KUNIT_EXPECT_STREQ(test, get(test, "o/text"), "full\n");
	KUNIT_EXPECT_STREQ(test, get(test, "o/pointer"), "\n");
	all->pointer = "longer than a pointer is";
	KUNIT_EXPECT_STREQ(test, get(test, "o/pointer"), "longer than a pointer is\n");
	node = revfs_find(ROOT(test), "o/pointer");
	KUNIT_EXPECT_EQ(test, revfs_set_mode(node, 0644), 0);
	revfs_put(node);
	KUNIT_EXPECT_EQ(test, put(test, "o/pointer", "x"), -EACCES);
}

static void bitmaps_and_cpumasks_are_lists_or_masks(struct kunit *test)
{
	struct all *all = PUBLISH(test, REVFS_BITMAP(struct all, bits, 70, 0644), FIELD(mask),
				  FIELD(mask_var, .hex = true));

	KUNIT_ASSERT_TRUE(test, zalloc_cpumask_var(&all->mask_var, GFP_KERNEL));
	TRY(test, "bits", TAKES("0-3,69"), RANGE("70"), INVALID("1\n2"), { "\n", "\n" });
	TRY(test, "mask", TAKES("0-1"), RANGE("9999"), RANGE("99999999999"));
	TRY(test, "mask_var", { "0x2\r\n", "2\n" }, INVALID("g"), RANGE("ffffffff"));
	KUNIT_EXPECT_TRUE(test, cpumask_equal(all->mask_var, cpumask_of(1)));
	free_cpumask_var(all->mask_var);
}

static void a_long_value_is_shown_whole(struct kunit *test)
{
	struct wide {
		u64 numbers[REVFS_FIELD_MAX_SIZE / 8];
	} *wide = MUST(test, kunit_kmalloc(test, sizeof(*wide), GFP_KERNEL));
	static const struct revfs_field fields[] = {
		REVFS_FIELD(struct wide, numbers, 0644, .stable = true), { }
	};
	static const struct revfs_class class = { "wide", fields };
	char *text = MUST(test, kunit_kzalloc(test, 50000, GFP_KERNEL));

	memset(wide, 0xff, sizeof(*wide));
	MUST(test, revfs_create_object(ROOT(test), &class, wide, "o"));
	KUNIT_EXPECT_EQ(test, read_at(must_open(test, "o/numbers", O_RDONLY), text, 50000, 0),
			21 * ARRAY_SIZE(wide->numbers));
	memset(wide, 0, sizeof(*wide));
	KUNIT_EXPECT_EQ(test, put(test, "o/numbers", text), 0);
	KUNIT_EXPECT_NULL(test, memchr_inv(wide, 0xff, sizeof(*wide)));
}

static void a_histogram_has_one_line_a_bucket(struct kunit *test)
{
	struct all *all;

	all = PUBLISH(test, REVFS_FIELD(struct all, histogram, 0444, REVFS_HISTOGRAM(bounds),
					REVFS_SUM(struct all, sum), .stable = true));
	all->histogram[0] = 3;
	all->histogram[2] = 4;
	all->sum = 99;
	KUNIT_EXPECT_STREQ(test, get(test, "o/histogram"), "1 3\n10 0\ninf 4\nsum 99\n");
}

static void a_blob_is_a_binary_file(struct kunit *test)
{
	struct all *all = PUBLISH(test, REVFS_BLOB(struct all, blob, 0644));
	struct file *file = must_open(test, "o/blob", O_RDWR);

	KUNIT_EXPECT_EQ(test, stat_of(test, "o/blob").size, 6);
	KUNIT_EXPECT_EQ(test, write_at(file, "abcdef", 2), 4);
	KUNIT_EXPECT_EQ(test, all->blob[5], 'd');
	KUNIT_EXPECT_STREQ(test, text_at(test, file, 3), "bcd");
}

static void per_cpu_numbers_are_summed(struct kunit *test)
{
	struct all *all = PUBLISH(test, REVFS_FIELD(struct all, counter, 0444),
				  REVFS_PERCPU(struct all, total, 0444, .stable = true),
				  REVFS_PERCPU_MEMBER(struct all, counts, balance, 0444),
				  REVFS_PERCPU_MEMBER(struct all, counts, pair, 0444));

	KUNIT_EXPECT_STREQ(test, get(test, "o/total"), "0\n");
	KUNIT_ASSERT_EQ(test, percpu_counter_init(&all->counter, -7, GFP_KERNEL), 0);
	all->total = alloc_percpu(u64);
	all->counts = alloc_percpu(struct per_cpu_counts);
	for (int cpu = 0; cpu < 2; cpu++) {
		*per_cpu_ptr(all->total, cpu) = 5;
		*per_cpu_ptr(all->counts, cpu) =
			(struct per_cpu_counts){ 9, cpu ? -3 : 1, { 1, 2 } };
	}
	KUNIT_EXPECT_STREQ(test, get(test, "o/counter"), "-7\n");
	KUNIT_EXPECT_STREQ(test, get(test, "o/total"), "10\n");
	KUNIT_EXPECT_STREQ(test, get(test, "o/balance"), "-2\n");
	KUNIT_EXPECT_STREQ(test, get(test, "o/pair"), "2 4\n");
	percpu_counter_destroy(&all->counter);
	free_percpu(all->total);
	free_percpu(all->counts);
}

static int get_register(void *object, const struct revfs_field *field, void *value)
{
	*(u32 *)value = ((struct all *)object)->registers[field->arg];
	return *(u32 *)value == 13 ? -EIO : 0;
}

static int set_register(void *object, const struct revfs_field *field, void *value)
{
	((struct all *)object)->registers[field->arg] = *(u32 *)value;
	return 0;
}

static int clamp_or_refuse(void *object, const struct revfs_field *field, void *value)
{
	*(int *)value = min(*(int *)value, 100);
	return *(int *)value < 0 ? -EDOM : 0;
}

static void hooks_get_the_field_and_can_refuse_or_clamp(struct kunit *test)
{
	struct all *all = PUBLISH(test, FIELD(i, .set = clamp_or_refuse),
		REVFS_COMPUTED("first", u32, 0200, .set = set_register),
		REVFS_COMPUTED("second", u32, 0644, .get = get_register, .set = set_register,
			       .arg = 1));

	TRY(test, "i", { "500", "100\n" }, { "-1", NULL, -EDOM });
	TRY(test, "second", TAKES("7"), RANGE("4294967296"));
	KUNIT_EXPECT_EQ(test, put(test, "o/first", "3"), 0);
	KUNIT_EXPECT_TRUE(test, all->registers[0] == 3 && all->registers[1] == 7);
	EXPECT_ERR(test, try_open(test, "o/first", O_RDONLY), -EACCES);
	all->registers[1] = 13;
	KUNIT_EXPECT_STREQ(test, get(test, "o/second"), "error " __stringify(EIO));
}

static void a_table_that_makes_no_sense_is_refused(struct kunit *test)
{
	static const char *const spaced[] = { "a b" }, *const many[17] = { "a" };
	static const u64 falling[] = { 2, 1 };
	static const struct revfs_file_ops bad_ops = { .flags = BIT(9) };
	static const struct revfs_field loop[] = { { "d", 0755, .fields = loop }, { } };
	static const struct revfs_field rows[][3] = {
		{ FIELD(i), FIELD(i) },
		{ REVFS_NAMED_FIELD("a/b", struct all, i, 0444) },
		{ REVFS_FIELD(struct all, i, 0) },
		{ REVFS_FIELD(struct all, i, S_IFDIR | 0444) },
		{ { "nothing", 0444 } },
		{ { "bad ops", 0444, .ops = &bad_ops } },
		{ { "d", 0755, .fields = loop } },
		{ FIELD(i, .counter = true, .gauge = true) },
		{ FIELD(i, .min = 2, .max = 1) },
		{ FIELD(text, .max = 1) },
		{ FIELD(text, REVFS_ENUM(colours)) },
		{ FIELD(array, REVFS_ENUM(colours)) },
		{ FIELD(flags, REVFS_FLAGS(spaced)) },
		{ FIELD(flags, REVFS_FLAGS(many)) },
		{ FIELD(pointer) },
		{ FIELD(counter) },
		{ FIELD(histogram, REVFS_HISTOGRAM(bounds)) },
		{ REVFS_FIELD(struct all, registers, 0444, REVFS_HISTOGRAM(bounds)) },
		{ REVFS_FIELD(struct all, histogram, 0444, REVFS_HISTOGRAM(falling)) },
		{ REVFS_FIELD(struct all, i, 0444, REVFS_SUM(struct all, sum)) },
		{ REVFS_FIELD(struct all, counter, 0444, .get = get_register) },
		{ REVFS_BITMAP(struct all, bits, 200, 0444) },
		{ REVFS_COMPUTED("hookless", u32, 0444) },
		{ REVFS_COMPUTED("large", u8[REVFS_FIELD_MAX_SIZE + 1], 0444,
				 .get = get_register) },
	};

	FOR_EACH(row, rows) {
		struct revfs_class class = { "bad", *row };

		KUNIT_EXPECT_EQ_MSG(test,
				    PTR_ERR(revfs_create_object(ROOT(test), &class, test, "o")),
				    -EINVAL, "row %td", row - rows);
	}
}

static void a_per_cpu_counter_is_summed_in_64_bits_and_a_gauge_in_its_own(struct kunit *test)
{
	struct all *all = PUBLISH(test,
				  REVFS_PERCPU_MEMBER(struct all, counts, unused, 0444,
						      .counter = true),
				  REVFS_PERCPU_MEMBER(struct all, counts, balance, 0444),
				  REVFS_PERCPU_MEMBER(struct all, counts, pair, 0444,
						      .counter = true));

	all->counts = alloc_percpu(struct per_cpu_counts);
	/* The balance has been raised on one CPU, and lowered on the other, until both wrapped. */
	*per_cpu_ptr(all->counts, 0) = (struct per_cpu_counts){ 3000000000, INT_MIN, { 1, 65535 } };
	*per_cpu_ptr(all->counts, 1) = (struct per_cpu_counts){ 2000000000, INT_MIN + 3, { 1, 2 } };
	KUNIT_EXPECT_STREQ(test, get(test, "o/unused"), "5000000000\n");
	KUNIT_EXPECT_STREQ(test, get(test, "o/pair"), "2 65537\n");
	KUNIT_EXPECT_STREQ(test, get(test, "o/balance"), "3\n");
	free_percpu(all->counts);
}

static void a_min_alone_has_no_upper_bound_but_a_max_of_zero_is_one(struct kunit *test)
{
	PUBLISH(test, FIELD(i, .min = -10), FIELD(s, .min = -10, .max = 0));
	TRY(test, "i", TAKES("2147483647"), TAKES("-10"), RANGE("-11"));
	TRY(test, "s", TAKES("0"), TAKES("-10"), RANGE("1"));
}

static void a_bound_of_zero_holds_and_other_text_is_none(struct kunit *test)
{
	PUBLISH(test, FIELD(ui, .max = 1 - 1), FIELD(i, .min = 0), FIELD(sc, .max = 0),
		FIELD(s, .min = -10, .help = "Like \"a\", .max = 3"),
		FIELD(c, .arg = '"', .max = 0),
		FIELD(uc, .arg = sizeof((struct revfs_value){ .size = 1, .max = 5 })));
	TRY(test, "c", RANGE("1"));
	TRY(test, "uc", TAKES("9"));
	TRY(test, "ui", TAKES("0"), RANGE("1"));
	TRY(test, "i", TAKES("2147483647"), RANGE("-1"));
	TRY(test, "sc", TAKES("0"), RANGE("1"), RANGE("-1"));
	TRY(test, "s", TAKES("5"), RANGE("-11"));
}

static void a_struct_that_is_too_small_for_its_class_is_refused(struct kunit *test)
{
	static struct small { char c; signed char sc; unsigned char uc; } small;
	static const struct revfs_field fits[] = { FIELD(uc), { } }, past[] = { FIELD(s), { } };
	static const struct revfs_field below[] = { { "d", 0755, .fields = past }, { } };
	static const struct revfs_class good = { "good", fits }, bad[] = {
		{ "past", past }, { "below", below },
		{ "lock", fits, .lock = { REVFS_LOCK_MUTEX, sizeof(small) } },
	};

	FOR_EACH(class, bad) {
		struct revfs_desc desc = { "d", 0755, .priv = &small, .size = sizeof(small),
					   .class = class };

		EXPECT_ERR(test, revfs_create_object(ROOT(test), class, &small, "o"), -EINVAL);
		EXPECT_ERR(test, revfs_create(ROOT(test), &desc), -EINVAL);
	}
	MUST(test, revfs_create_object(ROOT(test), &good, &small, "good"));
}

static void a_number_that_could_tear_is_refused_on_a_32_bit_kernel(struct kunit *test)
{
	static struct wide { u64 number; u64 __percpu *total; spinlock_t lock; } wide;
	static const struct revfs_field plain[] = { REVFS_FIELD(struct wide, number, 0444), { } };
	static const struct revfs_field summed[] = { REVFS_PERCPU(struct wide, total, 0444), { } };
	static const struct revfs_class bare = { "bare", plain };
	static const struct revfs_class locked[] = {
		{ "locked", plain, .lock = REVFS_LOCK(struct wide, lock) },
		{ "summed", summed, .lock = REVFS_LOCK(struct wide, lock) },
	};
	static DEFINE_MUTEX(lock);
	struct revfs_node *root = ROOT(test);
	int err = BITS_PER_LONG == 32 ? -EINVAL : 0;

	EXPECT_ERR(test, revfs_create_object(root, &bare, &wide, "a"), err);
	EXPECT_ERR(test, revfs_create_object(root, &locked[0], &wide, "b"), 0);
	EXPECT_ERR(test, revfs_create_object(root, &locked[1], &wide, "c"), err);
	EXPECT_ERR(test, revfs_create_value(root, "d", 0444, .u64 = &wide.number), err);
	MUST(test, revfs_create_value(root, "e", 0444, .u64 = &wide.number, .lock = &lock));
	KUNIT_EXPECT_STREQ(test, get(test, "e"), "0\n");
}

static struct kunit_case field_cases[] = {
	KUNIT_CASE(each_integer_type_has_its_own_range),
	KUNIT_CASE(ranges_and_hex_work_for_signed_numbers),
	KUNIT_CASE(enums_and_flags_go_by_name),
	KUNIT_CASE(an_array_is_written_whole_or_not_at_all),
	KUNIT_CASE(strings_are_in_the_object_or_behind_a_pointer),
	KUNIT_CASE(bitmaps_and_cpumasks_are_lists_or_masks),
	KUNIT_CASE(a_long_value_is_shown_whole),
	KUNIT_CASE(a_histogram_has_one_line_a_bucket),
	KUNIT_CASE(a_blob_is_a_binary_file),
	KUNIT_CASE(per_cpu_numbers_are_summed),
	KUNIT_CASE(hooks_get_the_field_and_can_refuse_or_clamp),
	KUNIT_CASE(a_table_that_makes_no_sense_is_refused),
	KUNIT_CASE(a_per_cpu_counter_is_summed_in_64_bits_and_a_gauge_in_its_own),
	KUNIT_CASE(a_min_alone_has_no_upper_bound_but_a_max_of_zero_is_one),
	KUNIT_CASE(a_bound_of_zero_holds_and_other_text_is_none),
	KUNIT_CASE(a_struct_that_is_too_small_for_its_class_is_refused),
	KUNIT_CASE(a_number_that_could_tear_is_refused_on_a_32_bit_kernel),
	{ }
};

REVFS_SUITE(field, field_cases);
