// SPDX-License-Identifier: GPL-2.0
/* The object "odd" in the common tree, whose names, units and numbers are hard to export. */
#include <linux/module.h>
#include <linux/revfs.h>

static const char *const modes[] = { "o\"n", NULL, "off", "o\"n" };
static const char *const phases[] = { "idle", NULL, "7" };
static const u64 bounds[] = { 1, 1500 };

static struct odd {
	u64 most;
	s64 least;
	u32 one, two, events, lanes[2], wait[3];
	u8 mode;
	s8 phase;
	s16 options;
	u8 laps;
	u16 steps;
	atomic_t turns;
	u64 ticks;
	bool broken;
	char text[8];
} odd = {
	.most = U64_MAX, .least = S64_MIN, .one = 1, .two = 2, .events = 100, .lanes = { 5, 6 },
	.wait = { 1, 2, 4 }, .mode = 3, .text = "12",
};

static int get_fragile(void *object, const struct revfs_field *field, void *value)
{
	*(u32 *)value = 7;
	return READ_ONCE(odd.broken) ? -EIO : 0;
}

#define ODD(name, member, ...) REVFS_NAMED_FIELD(name, struct odd, member, 0644, __VA_ARGS__)

static const struct revfs_field odd_fields[] = {
	ODD("most_total", most, .counter = true, .help = "a \"b\"\\\n\xff"),
	ODD("least", least),
	ODD("uptime_ns", most, .unit = "nanoseconds"),
	ODD("memory", most, .unit = "kibibytes"),
	ODD("cold", least, .unit = "millicelsius"),
	ODD("flow", one, .unit = "bits/second"),
	ODD("load", two, .unit = "percent"),
	ODD("sleep", two, .unit = "jiffies"),
	ODD("rxQueue len", one),
	ODD("rx_drops", one),
	ODD("rx-drops", two),
	ODD("x.y", one),
	ODD("x-y", two),
	ODD("mode", mode, REVFS_ENUM(modes)),
	ODD("events", events, .counter = true),
	ODD("lanes", lanes, .counter = true),
	ODD("laps", laps, .counter = true),
	ODD("steps", steps, .counter = true),
	ODD("turns", turns, .counter = true),
	ODD("ticks", ticks, .counter = true),
	ODD("phase", phase, REVFS_ENUM(phases)),
	ODD("raw_phase", phase),
	ODD("options", options, REVFS_FLAGS(phases)),
	ODD("raw_options", options),
	ODD("version", text),
	ODD("said", text, .counter = true),
	ODD("broken", broken),
	ODD("wait_seconds_count", two),
	REVFS_FIELD(struct odd, wait, 0444, REVFS_HISTOGRAM(bounds), .unit = "milliseconds"),
	REVFS_COMPUTED("fragile", u32, 0444, .get = get_fragile),
	{ }
};

static const struct revfs_class odd_class = { .name = "odd", .fields = odd_fields };
static struct revfs_node *dir;

static int __init revfs_odd_init(void)
{
	dir = revfs_create_object(revfs_common_root(), &odd_class, &odd, "odd");
	return PTR_ERR_OR_ZERO(dir);
}

static void __exit revfs_odd_exit(void)
{
	revfs_remove(dir);
}

module_init(revfs_odd_init);
module_exit(revfs_odd_exit);
MODULE_DESCRIPTION("An awkward revfs object, for the tests of revfsctl");
MODULE_LICENSE("GPL");
