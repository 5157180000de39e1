// SPDX-License-Identifier: GPL-2.0
/* What drivers' statistics need: their types, their locks, and a firmware that is slow. */
#include <linux/kthread.h>

#include "fixture.h"

struct per_cpu_stats {
	u64_stats_t packets, times[2], times_sum;
	u32 short_sum;
	struct u64_stats_sync syncp;
};

struct config {
	u32 unused, mtu;
	u8 flags;
	char alias[8];
	u32 sizes[2];
	atomic64_t sizes_sum;
};

typedef u32 __aligned(8) spaced_t;

struct ring {
	spaced_t spaced;
	rwlock_t lock;
	struct u64_stats_sync syncp, other_syncp;
	u64_stats_t packets, other;
	u64 bytes;
	local64_t local64;
	local_t local;
	refcount_t users;
	u32 own, copy, pair[2];
	u8 blob[2];
	struct per_cpu_stats __percpu *stats;
	struct config __rcu *config;
	/* For the hooks: */
	atomic_t refreshes;
	int error;
	bool stalled, stop;
};

static const u64 bounds[] = { 10 };
static const char *const names[] = { "a", "b" }, *const twins[] = { "a", "a" };

static struct ring *publish(struct kunit *test, const struct revfs_class *class, const char *name)
{
	struct ring *ring = MUST(test, kunit_kzalloc(test, sizeof(*ring), GFP_KERNEL));

	rwlock_init(&ring->lock);
	u64_stats_init(&ring->syncp);
	u64_stats_init(&ring->other_syncp);
	MUST(test, revfs_create_object(ROOT(test), class, ring, "%s", name));
	return ring;
}

#define FIELD(member, ...)	REVFS_FIELD(struct ring, member, 0444, __VA_ARGS__)
#define PERCPU(member, ...)	REVFS_PERCPU_MEMBER(struct ring, stats, member, 0444, __VA_ARGS__)
#define CONFIG(member, ...)	REVFS_POINTER_MEMBER(struct ring, config, member, __VA_ARGS__)
#define PERCPU_SYNC		REVFS_SYNC(struct per_cpu_stats, syncp)

static const struct revfs_field stats_fields[] = {
	FIELD(packets), FIELD(bytes), FIELD(local64), FIELD(local), FIELD(users), FIELD(spaced),
	FIELD(other, REVFS_SYNC(struct ring, other_syncp)),
	FIELD(pair, REVFS_ELEMENTS("half", names)),
	{ }
};

static const struct revfs_class stats_class = {
	"stats", stats_fields, .seqcount = REVFS_LOCK(struct ring, syncp),
};

static void the_types_of_drivers_read_as_numbers(struct kunit *test)
{
	struct ring *ring = publish(test, &stats_class, "o");

	u64_stats_add(&ring->packets, INT_MAX);
	u64_stats_add(&ring->packets, INT_MAX);
	u64_stats_add(&ring->packets, 3);
	local64_set(&ring->local64, -5000000000);
	local_set(&ring->local, -3);
	refcount_set(&ring->users, 2);
	ring->pair[1] = 1;
	KUNIT_EXPECT_STREQ(test, get(test, "o/packets"), "4294967297\n");
	KUNIT_EXPECT_STREQ(test, get(test, "o/local64"), "-5000000000\n");
	KUNIT_EXPECT_STREQ(test, get(test, "o/local"), "-3\n");
	KUNIT_EXPECT_STREQ(test, get(test, "o/users"), "2\n");
	KUNIT_EXPECT_STREQ(test, get(test, "o/pair"), "0 1\n");
	KUNIT_EXPECT_STREQ(test, get(test, "o/spaced"), "0\n");
}

/* Both halves of @number are equal, but for a while inside the update. */
static void update_slowly(struct u64_stats_sync *syncp, void *number)
{
	u32 *halves = number;

	preempt_disable();
	u64_stats_update_begin(syncp);
	WRITE_ONCE(halves[0], halves[0] + 1);
	udelay(200);
	WRITE_ONCE(halves[1], halves[0]);
	u64_stats_update_end(syncp);
	preempt_enable();
	udelay(20);
}

static int keep_updating(void *arg)
{
	struct ring *ring = arg;

	while (!READ_ONCE(ring->stop)) {
		update_slowly(&ring->syncp, &ring->packets);
		update_slowly(&ring->other_syncp, &ring->other);
		cond_resched();
	}
	return 0;
}

static void a_32_bit_kernel_reads_a_number_whole_under_its_sync(struct kunit *test)
{
	struct task_struct *writer;
	struct ring *ring;
	u64 number = 0;

	if (BITS_PER_LONG == 64)
		kunit_skip(test, "a 64-bit kernel has nothing in a u64_stats_sync");
	ring = publish(test, &stats_class, "o");
	writer = spawn(test, keep_updating, ring);
	for (int i = 0; (i < 500 || (u32)number < 500) && number >> 32 == (u32)number; i++)
		KUNIT_EXPECT_EQ(test, kstrtou64(get(test, i % 2 ? "o/packets" : "o/other"), 10,
						&number), 0);
	WRITE_ONCE(ring->stop, true);
	join(test, writer);
	KUNIT_EXPECT_EQ(test, number >> 32, (u32)number);
}

static void per_cpu_statistics_and_a_histogram_with_its_sum_are_added_up(struct kunit *test)
{
	static const struct revfs_field below[] = {
		PERCPU(times, REVFS_HISTOGRAM(bounds), REVFS_SUM(struct per_cpu_stats, short_sum),
		       PERCPU_SYNC),
		{ }
	};
	static const struct revfs_field fields[] = {
		PERCPU(packets, PERCPU_SYNC),
		PERCPU(times, REVFS_HISTOGRAM(bounds), REVFS_SUM(struct per_cpu_stats, times_sum),
		       PERCPU_SYNC),
		{ "d", 0755, .fields = below },
		{ }
	};
	static const struct revfs_class class = { "cpus", fields };
	struct ring *ring = publish(test, &class, "o");
	int cpu;

	ring->stats = alloc_percpu(struct per_cpu_stats);
	for_each_possible_cpu(cpu)
		u64_stats_init(&per_cpu_ptr(ring->stats, cpu)->syncp);
	for (cpu = 0; cpu < 2; cpu++) {
		struct per_cpu_stats *stats = per_cpu_ptr(ring->stats, cpu);

		u64_stats_add(&stats->packets, 1500000000);
		u64_stats_add(&stats->packets, 1500000000);
		u64_stats_add(&stats->times[cpu], 1 + cpu);
		u64_stats_add(&stats->times_sum, 20);
		stats->short_sum = 3000000000;
	}
	KUNIT_EXPECT_STREQ(test, get(test, "o/packets"), "6000000000\n");
	KUNIT_EXPECT_STREQ(test, get(test, "o/times"), "10 1\ninf 2\nsum 40\n");
	KUNIT_EXPECT_STREQ(test, get(test, "o/d/times"), "10 1\ninf 2\nsum 6000000000\n");
	free_percpu(ring->stats);
}

static void members_behind_a_pointer_follow_it(struct kunit *test)
{
	static const struct revfs_field fields[] = {
		CONFIG(mtu, 0644), CONFIG(alias, 0644), CONFIG(flags, 0644, REVFS_FLAGS(names)),
		CONFIG(sizes, 0444, REVFS_HISTOGRAM(bounds), REVFS_SUM(struct config, sizes_sum)),
		{ }
	};
	static const struct revfs_class class = { "config", fields };
	struct config *configs = MUST(test, kunit_kcalloc(test, 2, sizeof(*configs), GFP_KERNEL));
	struct ring *ring = publish(test, &class, "o");

	KUNIT_EXPECT_STREQ(test, get(test, "o/mtu"), "error 61");
	KUNIT_EXPECT_EQ(test, put(test, "o/mtu", "1"), -ENODATA);
	configs[0] = (struct config){ 1, 1500, 0x81, "old", { 2, 3 }, ATOMIC64_INIT(99) };
	rcu_assign_pointer(ring->config, &configs[0]);
	KUNIT_EXPECT_STREQ(test, get(test, "o/mtu"), "1500\n");
	KUNIT_EXPECT_STREQ(test, get(test, "o/alias"), "old\n");
	KUNIT_EXPECT_STREQ(test, get(test, "o/sizes"), "10 2\ninf 3\nsum 99\n");
	KUNIT_EXPECT_EQ(test, put(test, "o/flags", "b"), 0);
	KUNIT_EXPECT_EQ(test, configs[0].flags, 0x82);
	rcu_assign_pointer(ring->config, &configs[1]);
	KUNIT_EXPECT_EQ(test, put(test, "o/alias", "new"), 0);
	KUNIT_EXPECT_STREQ(test, get(test, "o/mtu"), "0\n");
	KUNIT_EXPECT_STREQ(test, configs[1].alias, "new");
}

static int keep_replacing(void *arg)
{
	struct ring *ring = arg;

	for (int i = 0; i < 200; i++) {
		struct config *new = kzalloc(sizeof(*new), GFP_KERNEL | __GFP_NOFAIL), *old;

		strscpy(new->alias, "live", sizeof(new->alias));
		old = rcu_replace_pointer(ring->config, new, true);
		synchronize_rcu_expedited();
		kfree_sensitive(old);
	}
	WRITE_ONCE(ring->stop, true);
	return 0;
}

static void a_struct_that_rcu_frees_is_never_read(struct kunit *test)
{
	static const struct revfs_field fields[] = { CONFIG(alias, 0444), { } };
	static const struct revfs_class class = { "config", fields };
	struct ring *ring = publish(test, &class, "o");
	struct file *file = must_open(test, "o/alias", O_RDONLY);
	struct task_struct *writer = spawn(test, keep_replacing, ring);
	char text[8];

	EVENTUALLY(test, rcu_access_pointer(ring->config));
	do {
		KUNIT_EXPECT_EQ(test, read_at(file, text, sizeof(text), 0), strlen("live\n"));
		cond_resched();
	} while (!READ_ONCE(ring->stop));
	join(test, writer);
	kfree(rcu_dereference_protected(ring->config, true));
}

/* Gives 1 if only readers hold the lock, 2 if a writer does, and 0 if it is free. */
static u32 holders_of(rwlock_t *lock)
{
	if (write_trylock(lock)) {
		write_unlock(lock);
		return 0;
	}
	if (!read_trylock(lock))
		return 2;
	read_unlock(lock);
	return 1;
}

static int note_holders(void *object, const struct revfs_field *field, void *value)
{
	*(u32 *)value = holders_of(&((struct ring *)object)->lock);
	return 0;
}

static void an_rwlock_is_shared_for_a_read_and_exclusive_for_a_write(struct kunit *test)
{
	static const struct revfs_field fields[] = {
		REVFS_FIELD(struct ring, own, 0644, .get = note_holders, .set = note_holders), { }
	};
	static const struct revfs_class class = {
		"locked", fields, .lock = REVFS_LOCK(struct ring, lock),
	};
	struct ring *ring = publish(test, &class, "o");

	KUNIT_EXPECT_STREQ(test, get(test, "o/own"), "1\n");
	KUNIT_EXPECT_EQ(test, put(test, "o/own", "9"), 0);
	KUNIT_EXPECT_EQ(test, ring->own, 2);
	KUNIT_EXPECT_EQ(test, holders_of(&ring->lock), 0);
}

static int refresh(void *object)
{
	struct ring *ring = object;
	u32 count = atomic_inc_return(&ring->refreshes);

	while (READ_ONCE(ring->stalled))
		msleep(20);
	WRITE_ONCE(ring->copy, count);
	return READ_ONCE(ring->error);
}

static const struct revfs_field copied_fields[] = { FIELD(copy, .refreshed = true), { } };
static const struct revfs_field firmware_fields[] = {
	FIELD(own), FIELD(copy, .refreshed = true), REVFS_BLOB(struct ring, blob, 0444),
	{ "d", 0755, .fields = copied_fields }, { }
};

static void only_the_fields_that_depend_on_a_refresh_run_it_or_fail_with_it(struct kunit *test)
{
	static const struct revfs_field unmarked_fields[] = { FIELD(own), { } };
	static const struct revfs_class marked = { "marked", firmware_fields, .refresh = refresh };
	static const struct revfs_class unmarked = { "all", unmarked_fields, .refresh = refresh };
	struct ring *ring = publish(test, &marked, "o");

	ring->error = -EIO;
	KUNIT_EXPECT_STREQ(test, get(test, "o/own"), "0\n");
	KUNIT_EXPECT_STREQ(test, get(test, "o/blob"), "");
	KUNIT_EXPECT_EQ(test, atomic_read(&ring->refreshes), 0);
	KUNIT_EXPECT_STREQ(test, get(test, "o/copy"), "error 5");
	publish(test, &unmarked, "all")->error = -EIO;
	KUNIT_EXPECT_STREQ(test, get(test, "all/own"), "error 5");
}

static const struct revfs_class hourly_class = {
	"hourly", firmware_fields, .refresh = refresh, .refresh_ms = 3600000,
};

static void a_refresh_and_its_result_last_for_the_interval(struct kunit *test)
{
	static const struct revfs_class often_class = {
		"often", firmware_fields, .refresh = refresh, .refresh_ms = 50,
	};
	struct ring *good = publish(test, &hourly_class, "good");
	struct ring *bad = publish(test, &hourly_class, "bad");
	struct ring *often = publish(test, &often_class, "often");

	bad->error = -EIO;
	publish(test, &hourly_class, "signalled")->error = -EINTR;
	KUNIT_EXPECT_STREQ(test, get(test, "signalled/copy"), "error 4");
	for (int i = 0; i < 3; i++) {
		KUNIT_EXPECT_STREQ(test, get(test, i % 2 ? "good/copy" : "good/d/copy"), "1\n");
		KUNIT_EXPECT_STREQ(test, get(test, "bad/copy"), "error 5");
		KUNIT_EXPECT_STREQ(test, get(test, "signalled/copy"), "error 11");
	}
	KUNIT_EXPECT_EQ(test, atomic_read(&good->refreshes) + atomic_read(&bad->refreshes), 2);
	EVENTUALLY(test, get(test, "often/copy") && atomic_read(&often->refreshes) > 1);
}

static int read_digit(void *file)
{
	char digit = 0;

	read_at(file, &digit, 1, 0);
	return digit;
}

static void a_second_reader_waits_for_the_refresh_that_has_begun(struct kunit *test)
{
	struct ring *ring = publish(test, &hourly_class, "o");
	struct task_struct *first, *second;

	ring->stalled = true;
	first = spawn(test, read_digit, must_open(test, "o/copy", O_RDONLY));
	EVENTUALLY(test, atomic_read(&ring->refreshes));
	second = spawn(test, read_digit, must_open(test, "o/copy", O_RDONLY));
	msleep(200);
	WRITE_ONCE(ring->stalled, false);
	KUNIT_EXPECT_EQ(test, join(test, first), '1');
	KUNIT_EXPECT_EQ(test, join(test, second), '1');
}

static void a_table_that_misuses_any_of_this_is_refused(struct kunit *test)
{
	static const struct revfs_field rows[][2] = {
		{ REVFS_FIELD(struct ring, users, 0644) },
		{ REVFS_FIELD(struct ring, packets, 0644, .stable = true) },
		{ FIELD(pair, .label = true) },
		{ FIELD(own, .label = true, .no_dump = true) },
		{ FIELD(own, .label = true, REVFS_FLAGS(names)) },
		{ FIELD(own, REVFS_ELEMENTS("half", names)) },
		{ FIELD(pair, REVFS_ELEMENTS("half", twins)) },
		{ PERCPU(packets, REVFS_SYNC(struct ring, syncp)) },
		{ PERCPU(times, REVFS_HISTOGRAM(bounds), REVFS_SUM(struct ring, own),
			 PERCPU_SYNC) },
		{ CONFIG(mtu, 0444, .get = note_holders) },
		{ { "f", 0444, .ops = &zero_ops, .refreshed = true } },
	};
	static const struct revfs_class classes[] = {
		{ "sync", firmware_fields, .lock = REVFS_LOCK(struct ring, syncp) },
		{ "pace", firmware_fields, .refresh_ms = 1 },
	};
	static struct ring ring;

	for (int i = 0; i < ARRAY_SIZE(rows) + ARRAY_SIZE(classes); i++) {
		struct revfs_class class = { "row", rows[i % ARRAY_SIZE(rows)] };

		if (i >= ARRAY_SIZE(rows))
			class = classes[i - ARRAY_SIZE(rows)];
		KUNIT_EXPECT_EQ_MSG(test,
				    PTR_ERR(revfs_create_object(ROOT(test), &class, &ring, "o")),
				    -EINVAL, "row %d", i);
	}
}

static struct kunit_case driver_cases[] = {
	KUNIT_CASE(the_types_of_drivers_read_as_numbers),
	KUNIT_CASE(a_32_bit_kernel_reads_a_number_whole_under_its_sync),
	KUNIT_CASE(per_cpu_statistics_and_a_histogram_with_its_sum_are_added_up),
	KUNIT_CASE(members_behind_a_pointer_follow_it),
	KUNIT_CASE(a_struct_that_rcu_frees_is_never_read),
	KUNIT_CASE(an_rwlock_is_shared_for_a_read_and_exclusive_for_a_write),
	KUNIT_CASE(only_the_fields_that_depend_on_a_refresh_run_it_or_fail_with_it),
	KUNIT_CASE(a_refresh_and_its_result_last_for_the_interval),
	KUNIT_CASE(a_second_reader_waits_for_the_refresh_that_has_begun),
	KUNIT_CASE(a_table_that_misuses_any_of_this_is_refused),
	{ }
};

REVFS_SUITE(driver, driver_cases);
