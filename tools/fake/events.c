// SPDX-License-Identifier: GPL-2.0
/*
 * An event is two netlink messages. The kernel passes the first on as one of its own, and gives it
 * a sequence number. The second is what udevd would send, with all that udev knows of the device.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <linux/netlink.h>
#include <unistd.h>

#include "record/udev.h"
#include "keeper.h"

#define KERNEL_GROUP	1
#define UDEV_MAGIC	0xfeedcafe
/* The kernel's messages have at most 2 KiB. Its refusal of one may quote it. */
#define REPLY_SIZE	4096

/* What libudev expects before the properties. Its socket filters read the last four members. */
struct udev_header {
	char prefix[8];
	uint32_t magic;
	uint32_t header_size, properties_offset, properties_len;
	uint32_t subsystem_hash, devtype_hash, tag_bits_high, tag_bits_low;
};

int events_open(struct events *events)
{
	struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_GROUP };

	events->socket = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK,
				NETLINK_KOBJECT_UEVENT);
	if (events->socket < 0 || bind(events->socket, (void *)&address, sizeof(address)))
		return report(NULL, NULL, "cannot make a socket for events: %m");
	return 0;
}

/* Austin Appleby's MurmurHash2, with a seed of 0. */
static uint32_t udev_hash(const char *text)
{
	const uint32_t factor = 0x5bd1e995;
	size_t left = strlen(text);
	uint32_t hash = left, word;

	for (; left >= sizeof(word); left -= sizeof(word), text += sizeof(word)) {
		memcpy(&word, text, sizeof(word));
		word *= factor;
		hash = hash * factor ^ (word ^ word >> 24) * factor;
	}
	for (size_t i = 0; i < left; i++)
		hash ^= (uint32_t)(unsigned char)text[i] << 8 * i;
	hash *= left ? factor : 1;
	hash = (hash ^ hash >> 13) * factor;
	return hash ^ hash >> 15;
}

__printf(2, 3)
static void add_property(struct buffer *message, const char *pattern, ...)
{
	va_list args;
	char *text;

	va_start(args, pattern);
	text = vformat(pattern, args);
	va_end(args);
	buffer_add(message, text, strlen(text) + 1);
	free(text);
}

/* Whether the line is a property that the event does not get in another way. */
static bool is_plain(struct line line)
{
	return memchr(line.text, '=', line.len) && *line.text != '=' && !property_is_udevs(line) &&
	       !property_is_in("ACTION=\nDEVPATH=\nSUBSYSTEM=\nSEQNUM=\nDEVNAME=", line);
}

static void add_common(struct buffer *message, const struct live_device *device, const char *action,
		       const char *extra, const char *dev_prefix)
{
	char *node = node_name_of(device->uevent.data);

	add_property(message, "ACTION=%s", action);
	add_property(message, "DEVPATH=%s", device->devpath);
	add_property(message, "SUBSYSTEM=%s", device->subsystem);
	for_each_line(line, extra)
		add_property(message, "%.*s", line.len, line.text);
	for_each_line(line, device->uevent.data) {
		if (is_plain(line))
			add_property(message, "%.*s", line.len, line.text);
	}
	if (node)
		add_property(message, "DEVNAME=%s%s", dev_prefix, node);
	free(node);
}

/* The kernel answers before send() returns: with an error, or with the event and its number. */
static int read_answer(int socket, char seqnum[REPLY_SIZE])
{
	union {
		struct nlmsghdr header;
		char bytes[REPLY_SIZE];
	} reply;
	const struct nlmsgerr *refusal = NLMSG_DATA(&reply.header);
	ssize_t len = recv(socket, &reply, sizeof(reply) - 1, 0);
	const char *last;

	if (len <= 0)
		return len ? errno : EPROTO;
	if (len >= (ssize_t)NLMSG_LENGTH(sizeof(*refusal)) &&
	    reply.header.nlmsg_type == NLMSG_ERROR)
		return refusal->error == -EINVAL ? EMSGSIZE : -refusal->error;
	reply.bytes[len] = '\0';
	last = memrchr(reply.bytes, '\0', len - 1);
	strcpy(seqnum, last ? last + 1 : "");
	return skip_prefix(seqnum, "SEQNUM=") ? 0 : EPROTO;
}

static int send_as_kernel(int socket, const struct live_device *device, const char *action,
			  const char *extra, char seqnum[REPLY_SIZE])
{
	struct nlmsghdr header = { .nlmsg_type = NLMSG_MIN_TYPE, .nlmsg_flags = NLM_F_REQUEST };
	struct buffer message = { };
	int err;

	buffer_add(&message, &header, sizeof(header));
	add_property(&message, "%s@%s", action, device->devpath);
	add_common(&message, device, action, extra, "");
	((struct nlmsghdr *)message.data)->nlmsg_len = message.len;
	/* Drop the events that others have caused, as by making a network interface. */
	while (recv(socket, NULL, 0, 0) >= 0 || errno == ENOBUFS)
		;
	err = send(socket, message.data, message.len, 0) < 0 ? errno : read_answer(socket, seqnum);
	free(message.data);
	return err;
}

/* Join the entry's lines that start with @letter into the property @key. */
static void add_list(struct buffer *message, const char *entry, char letter, const char *key)
{
	size_t start = message->len;

	for_each_line(line, entry) {
		bool first = message->len == start;

		if (line.len <= 2 || line.text[0] != letter || line.text[1] != ':')
			continue;
		if (first)
			buffer_printf(message, "%s=", key);
		buffer_add_string(message, letter == 'S' ? &" /dev/"[first] : &":"[!first]);
		buffer_add(message, line.text + 2, line.len - 2);
		if (letter != 'S')
			buffer_add_string(message, ":");
	}
	if (message->len > start)
		buffer_add(message, "", 1);
}

static void add_entry(struct buffer *message, const char *entry)
{
	for_each_line(line, entry) {
		const char *key = skip_prefix(line.text, "I:") ? "USEC_INITIALIZED=" :
				  skip_prefix(line.text, "V:") ? "UDEV_DATABASE_VERSION=" : NULL;

		if (key || (skip_prefix(line.text, "E:") && memchr(line.text, '=', line.len)))
			add_property(message, "%s%.*s", key ?: "", line.len - 2, line.text + 2);
	}
	add_list(message, entry, 'S', "DEVLINKS");
	add_list(message, entry, 'G', "TAGS");
	add_list(message, entry, 'Q', "CURRENT_TAGS");
}

/* A Bloom filter: each tag sets the four bits that its hash names. */
static uint64_t tag_bits(const char *entry)
{
	uint64_t bits = 0;

	for_each_line(line, entry) {
		char *tag = line_after(line, "G:");

		for (int shift = 0; tag && shift <= 18; shift += 6)
			bits |= 1ULL << (udev_hash(tag) >> shift & 63);
		free(tag);
	}
	return bits;
}

static void send_as_udevd(struct events *events, const struct live_device *device,
			  const char *action, const char *extra, const char *seqnum)
{
	char *devtype = property_get(device->uevent.data, "DEVTYPE");
	uint64_t tags = tag_bits(device->udev.data);
	struct udev_header header = {
		.prefix = "libudev",
		.magic = htonl(UDEV_MAGIC),
		.header_size = sizeof(header),
		.properties_offset = sizeof(header),
		.subsystem_hash = htonl(udev_hash(device->subsystem)),
		.devtype_hash = devtype ? htonl(udev_hash(devtype)) : 0,
		.tag_bits_high = htonl(tags >> 32),
		.tag_bits_low = htonl(tags),
	};
	struct buffer message = { };

	buffer_add(&message, &header, sizeof(header));
	add_common(&message, device, action, extra, DEV_DIR "/");
	add_property(&message, "%s", seqnum);
	add_entry(&message, device->udev.data);
	((struct udev_header *)message.data)->properties_len = message.len - sizeof(header);
	listeners_hold(events, &message);
	free(message.data);
	free(devtype);
}

int events_send(struct events *events, const struct live_device *device, const char *action,
		const char *extra)
{
	char seqnum[REPLY_SIZE];
	int err;

	if (events->socket < 0)
		return NO_EVENTS;
	if (!device->subsystem)
		return NO_SUBSYSTEM;
	err = send_as_kernel(events->socket, device, action, extra, seqnum);
	if (!err)
		send_as_udevd(events, device, action, extra, seqnum);
	return err;
}
