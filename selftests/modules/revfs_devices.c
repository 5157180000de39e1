// SPDX-License-Identifier: GPL-2.0
/*
 * Devices in the common tree, for the tests of the exporter. Module parameters make their
 * firmware fail or hang.
 *
 *   dev0, dev1, ...	of class "device", each with an object "port" in it
 *   twin		of a class that is called "odd", like revfs_odd's
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/revfs.h>

static const char *const causes[] = { "crc", "too \"long\"" };
static const char *const speeds[] = { "slow", "fast" };

struct link {
	u32 flaps;
};

struct port {
	char name[16];
	u8 index, path, speed, state;
	u32 lanes[2];
	struct link *link;
};

static struct test_device {
	char name[96], firmware[16], log[4096];
	u16 slot;
	u32 packets, errors, drops[2];
	s32 heat;
	struct port port;
	struct revfs_node *dir;
} *devices;

static unsigned int count = 2, hang_below, refreshes;
static int error, name_error;
static struct link link = { .flaps = 9 };
static struct revfs_node *twin;
static DEFINE_SPINLOCK(refreshes_lock);

module_param(count, uint, 0444);
module_param(hang_below, uint, 0644);
MODULE_PARM_DESC(hang_below, "The refresh of so many devices waits, and no signal ends that");
module_param(error, int, 0644);
MODULE_PARM_DESC(error, "The errno of dev0's refresh");
module_param(name_error, int, 0644);
MODULE_PARM_DESC(name_error, "The errno of reading dev0's name");
module_param(refreshes, uint, 0644);
MODULE_PARM_DESC(refreshes, "How often dev0's refresh has begun");

static int refresh(void *object)
{
	unsigned int number = (struct test_device *)object - devices;

	spin_lock(&refreshes_lock);
	refreshes += !number;
	spin_unlock(&refreshes_lock);
	/* A test that fails may leave this hanging, and the next test waits for its process. */
	for (int tenths = 0; number < READ_ONCE(hang_below) && tenths < 3000; tenths++)
		msleep(100);
	return number ? 0 : -READ_ONCE(error);
}

static int get_name(void *object, const struct revfs_field *field, void *value)
{
	memcpy(value, ((struct test_device *)object)->name, field->size);
	return object == devices ? -READ_ONCE(name_error) : 0;
}

static const struct revfs_field device_fields[] = {
	REVFS_FIELD(struct test_device, name, 0644, .label = true, .get = get_name),
	REVFS_FIELD(struct test_device, slot, 0444, .label = true, .hex = true),
	REVFS_FIELD(struct test_device, firmware, 0644),
	REVFS_NAMED_FIELD("Slot", struct test_device, firmware, 0444),
	REVFS_FIELD(struct test_device, log, 0600),
	REVFS_FIELD(struct test_device, packets, 0644, .counter = true),
	REVFS_FIELD(struct test_device, errors, 0444, .counter = true, .refreshed = true),
	REVFS_FIELD(struct test_device, drops, 0444, .counter = true,
		    REVFS_ELEMENTS("cause", causes)),
	REVFS_FIELD(struct test_device, heat, 0444, .unit = "celsius", .divisor = 256),
	REVFS_NAMED_FIELD("sectors", struct test_device, packets, 0444, .unit = "bytes",
			  .multiplier = 512),
	REVFS_NAMED_FIELD("busy", struct test_device, packets, 0444, .unit = "nanoseconds",
			  .multiplier = 10, .divisor = 3),
	{ }
};

/* Most of its labels want a name that is taken. */
static const struct revfs_field port_fields[] = {
	REVFS_FIELD(struct port, name, 0444, .label = true),
	REVFS_FIELD(struct port, index, 0444, .label = true),
	REVFS_FIELD(struct port, path, 0444, .label = true),
	REVFS_FIELD(struct port, speed, 0444, .label = true, REVFS_ENUM(speeds)),
	REVFS_FIELD(struct port, state, 0444),
	REVFS_FIELD(struct port, lanes, 0444),
	REVFS_POINTER_MEMBER(struct port, link, flaps, 0444, .counter = true),
	{ }
};

/* revfs_odd has these names with no type, with another unit, and just as here. */
static const struct revfs_field twin_fields[] = {
	REVFS_NAMED_FIELD("least", struct link, flaps, 0444, .gauge = true),
	REVFS_NAMED_FIELD("uptime", struct link, flaps, 0444, .unit = "milliseconds"),
	REVFS_NAMED_FIELD("events", struct link, flaps, 0444, .counter = true),
	REVFS_NAMED_FIELD("rx.drops", struct link, flaps, 0444),
	{ }
};

static const struct revfs_class device_class = { "device", device_fields, .refresh = refresh };
static const struct revfs_class port_class = { "port", port_fields };
static const struct revfs_class twin_class = { "odd", twin_fields };

static void plug(struct test_device *device)
{
	unsigned int number = device - devices;

	*device = (struct test_device){
		.firmware = "1.2", .slot = 0x1a + number, .packets = 7, .errors = 3,
		.drops = { 1, 2 }, .heat = -1,
		.port = { .name = "p", .index = 4, .path = 5, .speed = 1, .lanes = { 6, 7 } },
	};
	snprintf(device->name, sizeof(device->name), "eth%u", number);
	device->port.link = number ? &link : NULL;
	device->dir = revfs_create_object(revfs_common_root(), &device_class, device, "dev%u",
					  number);
	revfs_create_object(device->dir, &port_class, &device->port, "port");
}

static void __exit revfs_devices_exit(void)
{
	for (unsigned int i = 0; i < count; i++)
		revfs_remove(devices[i].dir);
	revfs_remove(twin);
	kvfree(devices);
}

static int __init revfs_devices_init(void)
{
	devices = kvcalloc(count, sizeof(*devices), GFP_KERNEL);
	if (!devices)
		return -ENOMEM;
	for (unsigned int i = 0; i < count; i++)
		plug(&devices[i]);
	twin = revfs_create(revfs_common_root(), &(struct revfs_desc){
		.name = "twin", .mode = 0755, .class = &twin_class, .priv = &link });
	return 0;
}

module_init(revfs_devices_init);
module_exit(revfs_devices_exit);
MODULE_DESCRIPTION("Devices that fail or hang, for the tests of revfsctl metrics");
MODULE_LICENSE("GPL");
