// SPDX-License-Identifier: GPL-2.0
/*
 * libudev asks for a socket buffer of 128 MiB, but in a user namespace it gets room for a few
 * hundred events. "udevadm trigger -w" causes one for each device before it reads any. So udev's
 * messages are held back while a listener is full, as udevd too may send them late.
 *
 * A listener that has stopped reading must not hold up the others. It is given up on when
 * nothing has moved for a while, and then loses events as it would on a real machine.
 */
#include <linux/netlink.h>
#include <stdio.h>
#include <sys/socket.h>

#include "lib/clock.h"
#include "keeper.h"

#define UDEV_GROUP	2
/* A socket's buffer has 208 KiB by default. A message takes about twice its length and 1 KiB. */
#define FULL_BYTES	(64 << 10)
#define BATCH_BYTES	(64 << 10)
#define OVERHEAD	1024

#define POLL_MS		2
/* Long enough for a listener that is only slow, on a busy or an emulated machine. */
#define PATIENCE_MS	5000
/* These two end the waiting even if new events keep coming. */
#define MAX_STALL_MS	60000
#define MAX_HELD_BYTES	(64 << 20)

static long long now_ms(void)
{
	return clock_ns(CLOCK_MONOTONIC) / NS_PER_MS;
}

void listeners_hold(struct events *events, const struct buffer *message)
{
	events->last_ms = now_ms();
	if (!events->held.len)
		events->stalled_ms = events->last_ms;
	buffer_add(&events->held, &message->len, sizeof(message->len));
	buffer_add(&events->held, message->data, message->len);
}

static bool is_ignored(const struct events *events, unsigned long inode)
{
	buffer_for_each(unsigned long, ignored, &events->ignored) {
		if (*ignored == inode)
			return true;
	}
	return false;
}

/* Whether there is a listener to wait for. With @give_up, those that are full become ignored. */
static bool must_wait(struct events *events, bool give_up)
{
	FILE *table = fopen(PROC_DIR "/self/net/netlink", "re");
	struct buffer ignored = { };
	unsigned int protocol, groups;
	unsigned long bytes, inode;
	bool wait = false;
	char line[256];

	while (table && fgets(line, sizeof(line), table)) {
		if (sscanf(line, "%*s %u %*u %x %lu %*d %*d %*d %*u %lu", &protocol, &groups,
			   &bytes, &inode) != 4 || protocol != NETLINK_KOBJECT_UEVENT ||
		    !(groups & UDEV_GROUP) || bytes < FULL_BYTES)
			continue;
		if (give_up || is_ignored(events, inode))
			buffer_add(&ignored, &inode, sizeof(inode));
		else
			wait = true;
	}
	if (table)
		fclose(table);
	free(events->ignored.data);
	events->ignored = ignored;
	return wait;
}

static void send_batch(struct events *events)
{
	struct sockaddr_nl group = { .nl_family = AF_NETLINK, .nl_groups = UDEV_GROUP };
	size_t len;

	for (size_t cost = 0; cost < BATCH_BYTES && events->sent < events->held.len;
	     cost += 2 * len + OVERHEAD) {
		memcpy(&len, events->held.data + events->sent, sizeof(len));
		events->sent += sizeof(len);
		if (sendto(events->socket, events->held.data + events->sent, len, 0, (void *)&group,
			   sizeof(group)) < 0)
			report(NULL, NULL, "warning: cannot send an event to udev's listeners: %m");
		events->sent += len;
	}
	events->stalled_ms = events->last_ms = now_ms();
}

int listeners_flush(struct events *events)
{
	while (events->sent < events->held.len) {
		long long now = now_ms();

		if (must_wait(events, now - events->last_ms > PATIENCE_MS ||
				      now - events->stalled_ms > MAX_STALL_MS ||
				      events->held.len > MAX_HELD_BYTES))
			return POLL_MS;
		send_batch(events);
	}
	events->sent = events->held.len = 0;
	return -1;
}
