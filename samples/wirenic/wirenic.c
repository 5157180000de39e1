// SPDX-License-Identifier: GPL-2.0
/*
 * The statistics of a made-up network driver that loads with or without revfs. It has two ports,
 * whose queues come and go, and a firmware that is slow to answer. A timer makes up the traffic.
 *
 *   echo 8 >/sys/module/wirenic/parameters/queues
 *   revfsctl metrics /sys/fs/revfs
 */
#define REVFS_OPTIONAL

#include <linux/delay.h>
#include <linux/module.h>
#include <linux/netdevice.h>
#include <linux/revfs.h>

#define PORTS		2
#define MAX_QUEUES	64

enum drop_cause { DROP_CHECKSUM, DROP_NO_BUFFER, DROP_CAUSES };

static const char *const drop_causes[DROP_CAUSES] = { "checksum", "no_buffer" };
static const u64 poll_bounds[] = { 10, 100, 1000 };

struct queue {
	unsigned int queue;
	struct u64_stats_sync syncp;
	u64_stats_t packets, bytes, drops[DROP_CAUSES];
	struct revfs_node *dir;
};

struct poll_stats {
	struct u64_stats_sync syncp;
	u64_stats_t poll_time[ARRAY_SIZE(poll_bounds) + 1], poll_time_sum;
};

static struct port {
	char interface[IFNAMSIZ], firmware[16];
	struct pcpu_sw_netstats __percpu *stats;
	struct poll_stats __percpu *polls;
	u32 crc_errors;			/* this and the next are copies of the firmware's */
	s16 temperature;		/* in sixteenths of a degree */
	unsigned int nr_queues;		/* this and the next are under wirenic_lock */
	struct queue *queues[MAX_QUEUES];
	struct revfs_node *dir;
} ports[PORTS];

static DEFINE_MUTEX(wirenic_lock);
static unsigned int queues = 4;
static bool running;

static const struct revfs_field queue_fields[] = {
	REVFS_FIELD(struct queue, queue, 0444, .label = true),
	REVFS_FIELD(struct queue, packets, 0444, .counter = true, .help = "Packets received"),
	REVFS_FIELD(struct queue, bytes, 0444, .counter = true, .unit = "bytes"),
	REVFS_FIELD(struct queue, drops, 0444, .counter = true,
		    REVFS_ELEMENTS("cause", drop_causes)),
	{ }
};

static const struct revfs_class queue_class = {
	.name = "wirenic_queue",
	.fields = queue_fields,
	.seqcount = REVFS_LOCK(struct queue, syncp),
};

#define NET_COUNTER(member) REVFS_PERCPU_MEMBER(struct port, stats, member, 0444, \
	.counter = true, REVFS_SYNC(struct pcpu_sw_netstats, syncp))

static const struct revfs_field port_fields[] = {
	REVFS_FIELD(struct port, interface, 0444, .label = true),
	REVFS_FIELD(struct port, firmware, 0444),
	NET_COUNTER(rx_packets),
	NET_COUNTER(rx_bytes),
	REVFS_PERCPU_MEMBER(struct port, polls, poll_time, 0444, .unit = "microseconds",
			    REVFS_HISTOGRAM(poll_bounds), REVFS_SYNC(struct poll_stats, syncp),
			    REVFS_SUM(struct poll_stats, poll_time_sum)),
	REVFS_FIELD(struct port, crc_errors, 0444, .counter = true, .refreshed = true),
	REVFS_FIELD(struct port, temperature, 0444, .gauge = true, .refreshed = true,
		    .unit = "celsius", .divisor = 16),
	{ }
};

static int ask_firmware(void *object)
{
	struct port *port = object;

	msleep(50);
	WRITE_ONCE(port->crc_errors, port->crc_errors + 1);
	WRITE_ONCE(port->temperature, 665);
	return 0;
}

static const struct revfs_class port_class = {
	.name = "wirenic_port",
	.fields = port_fields,
	.refresh = ask_firmware,
	.refresh_ms = 1000,
};

/* Add or remove queues until the port has @count. */
static int resize(struct port *port, unsigned int count)
{
	struct queue *queue;

	while (port->nr_queues > count) {
		queue = port->queues[--port->nr_queues];
		revfs_remove(queue->dir);
		kfree(queue);
	}
	while (port->nr_queues < count) {
		queue = kzalloc(sizeof(*queue), GFP_KERNEL);
		if (!queue)
			return -ENOMEM;
		queue->queue = port->nr_queues;
		u64_stats_init(&queue->syncp);
		queue->dir = revfs_create_object(port->dir, &queue_class, queue, "queue%u",
						 queue->queue);
		port->queues[port->nr_queues++] = queue;
	}
	return 0;
}

static int set_queues(const char *text, const struct kernel_param *param)
{
	int err;

	mutex_lock(&wirenic_lock);
	err = param_set_uint_minmax(text, param, 1, MAX_QUEUES);
	for (int i = 0; i < PORTS && running && !err; i++)
		err = resize(&ports[i], queues);
	mutex_unlock(&wirenic_lock);
	return err;
}

module_param_call(queues, set_queues, param_get_uint, &queues, 0644);
MODULE_PARM_DESC(queues, "The number of queues of each port");

static void receive(struct port *port, struct queue *queue, unsigned int packets)
{
	struct pcpu_sw_netstats *stats = get_cpu_ptr(port->stats);
	struct poll_stats *polls = this_cpu_ptr(port->polls);

	u64_stats_update_begin(&queue->syncp);
	u64_stats_add(&queue->packets, packets);
	u64_stats_add(&queue->bytes, packets * ETH_DATA_LEN);
	u64_stats_inc(&queue->drops[DROP_NO_BUFFER]);
	u64_stats_update_end(&queue->syncp);

	u64_stats_update_begin(&stats->syncp);
	u64_stats_add(&stats->rx_packets, packets);
	u64_stats_add(&stats->rx_bytes, packets * ETH_DATA_LEN);
	u64_stats_update_end(&stats->syncp);

	u64_stats_update_begin(&polls->syncp);
	u64_stats_inc(&polls->poll_time[1]);
	u64_stats_add(&polls->poll_time_sum, 50);
	u64_stats_update_end(&polls->syncp);
	put_cpu_ptr(port->stats);
}

/* Ten times a second, queue N gets 10 * (N + 1) packets. */
static void make_traffic(struct work_struct *work)
{
	mutex_lock(&wirenic_lock);
	for (struct port *port = ports; port < ports + PORTS; port++) {
		for (unsigned int i = 0; i < port->nr_queues; i++)
			receive(port, port->queues[i], 10 * (i + 1));
	}
	mutex_unlock(&wirenic_lock);
	schedule_delayed_work(to_delayed_work(work), HZ / 10);
}

static DECLARE_DELAYED_WORK(traffic, make_traffic);

static int add_port(struct port *port, u8 number)
{
	snprintf(port->interface, sizeof(port->interface), "wire%u", number);
	strscpy(port->firmware, "1.2", sizeof(port->firmware));
	port->stats = netdev_alloc_pcpu_stats(struct pcpu_sw_netstats);
	port->polls = netdev_alloc_pcpu_stats(struct poll_stats);
	if (!port->stats || !port->polls)
		return -ENOMEM;
	port->dir = revfs_create_object(revfs_common_root(), &port_class, port, "%s",
					port->interface);
	return resize(port, queues);
}

static void wirenic_exit(void)
{
	cancel_delayed_work_sync(&traffic);
	mutex_lock(&wirenic_lock);
	running = false;
	for (struct port *port = ports; port < ports + PORTS; port++) {
		resize(port, 0);
		revfs_remove(port->dir);
		free_percpu(port->stats);
		free_percpu(port->polls);
	}
	mutex_unlock(&wirenic_lock);
}

static int __init wirenic_init(void)
{
	int err = 0;

	mutex_lock(&wirenic_lock);
	for (int i = 0; i < PORTS && !err; i++)
		err = add_port(&ports[i], i);
	running = !err;
	mutex_unlock(&wirenic_lock);
	if (err)
		wirenic_exit();
	else
		schedule_delayed_work(&traffic, 0);
	return err;
}

module_init(wirenic_init);
module_exit(wirenic_exit);
/* modprobe loads revfs first if it is installed, and goes on if it is not. */
MODULE_SOFTDEP("pre: revfs");
MODULE_DESCRIPTION("A made-up network driver for which revfs is optional");
MODULE_LICENSE("GPL");
