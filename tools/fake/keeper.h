/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The keeper's parts. A path here is absolute, and is looked up in the control tree as if that were
 * the root. The command can change the tree at will, so nothing in it is trusted to stay inside.
 *
 * Functions that return an int give 0 or an errno for whoever made the request.
 */
#ifndef REVFSCTL_KEEPER_H
#define REVFSCTL_KEEPER_H

#include "machine.h"

/* Some errnos have a meaning of their own: see request_failure(). */
#define NO_DEVICE	ENODEV
#define NO_SUBSYSTEM	ENXIO
#define NO_EVENTS	EOPNOTSUPP
#define IS_PINNED	EBUSY

/* A device as it is now. It holds all that an event needs, and so outlasts the device. */
struct live_device {
	char *devpath;			/* first, for compare_first_strings() */
	char *subsystem;
	char *id;			/* see udev_id(); NULL if udev keeps no entry for it */
	struct buffer uevent, udev;
};

/* The way to the listeners. */
struct events {
	int socket;			/* -1 with --network */
	struct buffer held;		/* messages for udev's listeners, each after its length */
	size_t sent;			/* how many of those bytes have gone */
	long long stalled_ms;		/* since when none has gone */
	long long last_ms;		/* when one last came or went */
	struct buffer ignored;		/* the inode numbers of listeners that are not waited for */
};

/* A directory whose uevent has been served. A request's cookie points to one. */
struct known_path {
	const char *path;
	bool plugged;			/* a device has been added here since the last reset */
};

struct keeper {
	struct machine *machine;
	int server;
	struct events events;
	void *paths;			/* of struct known_path, for tsearch() */
};

/* keeper.c. The first returns 0, or -1 after reporting why. */
int keeper_start(struct keeper *keeper, struct machine *machine);
int keeper_attend(struct keeper *keeper);
/* Send an event for the device at @path, and serve its uevent from now on. */
int keeper_announce(struct keeper *keeper, const char *action, const char *path);
const char *request_failure(int error);

/* hotplug.c, for the other side. This returns 0, or -1 after a report about @subject. */
int request(const char *verb, const char *path, const char *subject);
/* Wait for other commands to exit, and keep later ones waiting. Returns as request(). */
int take_turn(void);
/* The ->top of the machine, if events can be sent there; or NULL after reporting why. Free it. */
char *machine_top(void);

/* live.c. As open(), in the tree whose root is @root. */
int open_in_tree(int root, const char *path, int flags);
/* Open the directory above @path, and point @name at the last name. */
int open_parent_in_tree(int root, const char *path, const char **name);
/* Call live_device_free() only after success. */
int live_device_read(const struct machine *machine, const char *path, struct live_device *device);
/* Bring the device's entry in udev's database up to date with its uevent. */
int live_device_register(const struct machine *machine, struct live_device *device);
void live_device_free(struct live_device *device);

/* events.c. The first returns 0, or -1 after reporting why. @extra is more lines of properties. */
int events_open(struct events *events);
int events_send(struct events *events, const struct live_device *device, const char *action,
		const char *extra);

/* listeners.c: send a message to udev's listeners, once they have room for it. */
void listeners_hold(struct events *events, const struct buffer *message);
/* Returns in how many ms to call it again, or -1 if nothing is held. */
int listeners_flush(struct events *events);

int unplug_device(struct keeper *keeper, const char *path);
int reset_machine(struct keeper *keeper);

/* compare.c: whether an open file has @entry's contents. */
bool has_contents(int fd, off_t size, const struct tree_entry *entry);

#endif /* REVFSCTL_KEEPER_H */
