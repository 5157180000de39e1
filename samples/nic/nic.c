// SPDX-License-Identifier: GPL-2.0
/*
 * A made-up network card with four queues, as two classes of 40 attributes in all.
 * Writing a number to "simulate" passes that many packets through each queue.
 *
 *   mount -t revfs -o common none /sys/fs/revfs; ls /sys/fs/revfs/nic0
 */
#include <linux/module.h>
#include <linux/revfs.h>

#define NIC_QUEUES	4

enum duplex { HALF, FULL };

static const char *const duplexes[] = { [HALF] = "half", [FULL] = "full" };
static const char *const features[] = { "rx-checksum", "tx-checksum", "tso", "gro", "ntuple" };
static const char *const states[] = { "stopped", "running", "draining" };
static const u64 latency_bounds[] = { 10, 100, 1000 };

struct queue {
	spinlock_t lock;	/* all the rest */
	u64 packets, bytes, drops, latency_sum;
	u32 latency[ARRAY_SIZE(latency_bounds) + 1];
	u16 ring_size, in_flight;
	u32 coalesce;
	s8 priority;
	u8 state;
	bool busy_poll;
	cpumask_t cpus;
};

struct nic_stats {
	unsigned long rx_packets, tx_packets, rx_bytes, tx_bytes;
};

static struct nic {
	struct mutex lock;	/* the settings */
	const char *driver;
	char firmware[16], alias[32];
	u8 address[6], eeprom[256];
	u16 vendor, device;
	unsigned int mtu, speed;
	enum duplex duplex;
	unsigned long features;
	bool carrier, promiscuous, wake_on_lan, has_sensor;
	int numa_node, temperature;
	u8 rss_table[8];
	DECLARE_BITMAP(vlans, 4096);
	struct nic_stats __percpu *stats;
	atomic_t resets;
	atomic64_t crc_errors;
	atomic_long_t missed;
	struct queue queues[NIC_QUEUES];
	struct revfs_node *dir;
} card = {
	.lock = __MUTEX_INITIALIZER(card.lock), .driver = KBUILD_MODNAME, .firmware = "1.2.3",
	.address = { 2, 0, 0, 0, 0, 1 }, .vendor = 0x1b36, .device = 0x11, .mtu = 1500,
	.speed = 10000, .duplex = FULL, .features = 3, .carrier = true, .has_sensor = true,
	.numa_node = -1, .temperature = 41500,
};

/* The hardware takes only a power of two. */
static int round_ring_size(void *object, const struct revfs_field *field, void *value)
{
	*(u16 *)value = roundup_pow_of_two(*(u16 *)value);
	return 0;
}

static const struct revfs_field queue_fields[] = {
	REVFS_FIELD(struct queue, packets, 0444, .counter = true, .help = "Packets received"),
	REVFS_FIELD(struct queue, bytes, 0444, .counter = true, .unit = "bytes"),
	REVFS_FIELD(struct queue, drops, 0444, .counter = true),
	REVFS_FIELD(struct queue, latency, 0444, REVFS_HISTOGRAM(latency_bounds),
		    REVFS_SUM(struct queue, latency_sum), .unit = "microseconds"),
	REVFS_FIELD(struct queue, in_flight, 0444, .gauge = true),
	REVFS_FIELD(struct queue, ring_size, 0644, .min = 64, .max = 4096, .set = round_ring_size),
	REVFS_FIELD(struct queue, coalesce, 0644, .max = 1000, .unit = "microseconds"),
	REVFS_FIELD(struct queue, priority, 0644, .min = -7, .max = 7),
	REVFS_FIELD(struct queue, state, 0644, REVFS_ENUM(states)),
	REVFS_FIELD(struct queue, busy_poll, 0644),
	REVFS_FIELD(struct queue, cpus, 0644),
	REVFS_NAMED_FIELD("cpu_mask", struct queue, cpus, 0644, .hex = true),
	{ }
};

static const struct revfs_class queue_class = {
	.name = "queue", .fields = queue_fields, .lock = REVFS_LOCK(struct queue, lock),
};

static int get_address(void *object, const struct revfs_field *field, void *value)
{
	snprintf(value, field->size, "%pM", ((struct nic *)object)->address);
	return 0;
}

static int simulate(void *object, const struct revfs_field *field, void *value)
{
	struct nic *nic = object;
	u64 packets = *(u32 *)value;

	for (struct queue *queue = nic->queues; queue < nic->queues + NIC_QUEUES; queue++) {
		spin_lock_irq(&queue->lock);
		queue->packets += packets;
		queue->bytes += packets * nic->mtu;
		queue->latency[1] += packets;
		queue->latency_sum += packets * 50;
		spin_unlock_irq(&queue->lock);
		this_cpu_add(nic->stats->rx_packets, packets);
		this_cpu_add(nic->stats->rx_bytes, packets * nic->mtu);
	}
	return 0;
}

static const struct revfs_field statistics_fields[] = {
	REVFS_PERCPU_MEMBER(struct nic, stats, rx_packets, 0444, .counter = true),
	REVFS_PERCPU_MEMBER(struct nic, stats, tx_packets, 0444, .counter = true),
	REVFS_PERCPU_MEMBER(struct nic, stats, rx_bytes, 0444, .counter = true, .unit = "bytes"),
	REVFS_PERCPU_MEMBER(struct nic, stats, tx_bytes, 0444, .counter = true, .unit = "bytes"),
	REVFS_FIELD(struct nic, resets, 0444, .counter = true),
	REVFS_FIELD(struct nic, crc_errors, 0444, .counter = true),
	REVFS_FIELD(struct nic, missed, 0444, .counter = true),
	{ }
};

static const struct revfs_field nic_fields[] = {
	REVFS_FIELD(struct nic, driver, 0444),
	REVFS_FIELD(struct nic, firmware, 0444),
	REVFS_FIELD(struct nic, alias, 0644),
	REVFS_COMPUTED("address", char[18], 0444, .get = get_address),
	REVFS_FIELD(struct nic, vendor, 0444, .hex = true),
	REVFS_FIELD(struct nic, device, 0444, .hex = true),
	REVFS_FIELD(struct nic, mtu, 0644, .min = 68, .max = 9000, .unit = "bytes"),
	REVFS_FIELD(struct nic, speed, 0444, .gauge = true, .unit = "megabits per second"),
	REVFS_FIELD(struct nic, duplex, 0644, REVFS_ENUM(duplexes)),
	REVFS_FIELD(struct nic, features, 0644, REVFS_FLAGS(features)),
	REVFS_FIELD(struct nic, carrier, 0444),
	REVFS_FIELD(struct nic, promiscuous, 0644),
	REVFS_FIELD(struct nic, numa_node, 0444),
	REVFS_FIELD(struct nic, temperature, 0444, .gauge = true, .unit = "millicelsius"),
	REVFS_FIELD(struct nic, rss_table, 0644, .max = NIC_QUEUES - 1),
	REVFS_BITMAP(struct nic, vlans, 4096, 0644),
	REVFS_BLOB(struct nic, eeprom, 0600),
	REVFS_FIELD(struct nic, wake_on_lan, 0644),
	REVFS_FIELD(struct nic, has_sensor, 0444),
	REVFS_NAMED_FIELD("permanent_address", struct nic, address, 0400, .hex = true),
	REVFS_COMPUTED("simulate", u32, 0200, .set = simulate),
	{ .name = "statistics", .mode = 0755, .fields = statistics_fields },
	{ }
};

static umode_t nic_mode(void *object, const struct revfs_field *field)
{
	return !((struct nic *)object)->has_sensor && !strcmp(field->name, "temperature") ?
	       0 : field->mode;
}

static const struct revfs_class nic_class = {
	.name = "nic", .fields = nic_fields, .mode = nic_mode, .lock = REVFS_LOCK(struct nic, lock),
};

static void nic_exit(void)
{
	revfs_remove(card.dir);
	free_percpu(card.stats);
}

static int __init nic_init(void)
{
	struct revfs_node *node;

	card.stats = alloc_percpu(struct nic_stats);
	if (!card.stats)
		return -ENOMEM;
	for (struct queue *queue = card.queues; queue < card.queues + NIC_QUEUES; queue++) {
		*queue = (struct queue){ .ring_size = 512, .state = 1 };
		spin_lock_init(&queue->lock);
		cpumask_copy(&queue->cpus, cpu_online_mask);
	}
	card.dir = revfs_create_object(revfs_common_root(), &nic_class, &card, "nic%d", 0);
	node = card.dir;
	for (int i = 0; i < NIC_QUEUES && !IS_ERR(node); i++)
		node = revfs_create_object(card.dir, &queue_class, &card.queues[i], "queue%d", i);
	if (IS_ERR(node))
		nic_exit();
	return PTR_ERR_OR_ZERO(node);
}

module_init(nic_init);
module_exit(nic_exit);
MODULE_DESCRIPTION("A revfs provider for a made-up network card");
MODULE_LICENSE("GPL");
