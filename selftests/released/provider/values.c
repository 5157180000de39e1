// SPDX-License-Identifier: GPL-2.0
/* Typed values, in "values": every member of struct revfs_value. */
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/percpu_counter.h>

#include "released.h"

static u32 plain = 1, bounded = 15, even = 2;
static u64 wide = 0x123456789;
static s64 negative = -5;
static atomic_t atomic = ATOMIC_INIT(-6);
static bool boolean;
static char string[8] = "abc";
static DEFINE_PER_CPU(u64, percpu);
static struct percpu_counter counter;
static DEFINE_MUTEX(even_lock);
static struct lock_class_key even_class;

/* Refuses odd numbers, and any call that is not made as the header says. */
static int even_change(struct revfs_node *node, void *variable, const void *new_value)
{
	if (variable != &even || revfs_priv(node) != &even || !mutex_is_locked(&even_lock))
		return -EPROTO;
	return *(const u32 *)new_value & 1 ? -EDOM : 0;
}

static void add_sums(struct revfs_node *dir)
{
	int err = percpu_counter_init(&counter, 40, GFP_KERNEL);

	EXPECT(!err);
	if (err)
		return;
	percpu_counter_add(&counter, 2);
	this_cpu_add(percpu, 9);
	EXPECT_NODE(revfs_create_value(dir, "counter", 0444, .counter = &counter));
	EXPECT_NODE(revfs_create_value(dir, "percpu", 0444, .percpu = &percpu));
}

void released_add_values(struct revfs_node *root)
{
	const struct revfs_value value = {
		.u32 = &even, .change = even_change, .lock = &even_lock, .lock_class = &even_class,
	};
	const struct revfs_desc desc = { .name = "even", .mode = 0644, .value = &value };
	struct revfs_node *dir = revfs_create_dir(root, "values", 0755);

	EXPECT_NODE(revfs_create(dir, &desc));
	EXPECT_NODE(revfs_create_u32(dir, "u32", 0644, &plain));
	EXPECT_NODE(revfs_create_u32(dir, "read_only", 0444, &plain));
	EXPECT_NODE(revfs_create_value(dir, "bounded", 0644, .u32 = &bounded,
				       .min = 10, .max = 20));
	EXPECT_NODE(revfs_create_value(dir, "u64", 0644, .u64 = &wide));
	EXPECT_NODE(revfs_create_value(dir, "hex", 0644, .u64 = &wide, .hex = true));
	EXPECT_NODE(revfs_create_value(dir, "s64", 0644, .s64 = &negative, .min = -9, .max = 9));
	EXPECT_NODE(revfs_create_value(dir, "atomic", 0644, .atomic = &atomic));
	EXPECT_NODE(revfs_create_value(dir, "boolean", 0644, .boolean = &boolean));
	EXPECT_NODE(revfs_create_value(dir, "string", 0644, .string = string,
				       .size = sizeof(string)));
	add_sums(dir);
}

void released_free_values(void)
{
	percpu_counter_destroy(&counter);
}
