/* SPDX-License-Identifier: GPL-2.0 */
/* What the machine knows about a directory of its /sys, beyond the files there. */
#ifndef REVFSCTL_REAL_H
#define REVFSCTL_REAL_H

#include "lib/walk.h"
#include "recording.h"

/* The path of the directory @name, which is open as @dir, if it is in /sys; or NULL. Free it. */
char *real_place(const char *name, int dir);

/*
 * If the walk of the directory @place is at a uevent, whose contents are @entry's, look the
 * device up in udev's database and in /dev, and fill in @device. Its entry counts only if everyone
 * may read it, and is kept in @storage. Returns whether there is anything to tell.
 */
bool real_device(const char *place, const struct walk *walk, const struct tree_entry *entry,
		 struct device *device, struct buffer *storage);

/*
 * The directory, without symlinks, of a device in @top, which stands for /sys. It may be @given by
 * its node, its DEVPATH or a path in either. Returns NULL after reporting why. Free it.
 */
char *device_locate(const char *top, const char *given);

/* What "dump --device" records: some devices, their parents, and the links to them. */
struct selection {
	char *top;		/* the directory that is dumped, without symlinks */
	void *paths;		/* for tsearch() */
};

/* @devices are strings, each with its NUL. Returns 0, or -1 after reporting why. */
int selection_make(struct selection *selection, const char *top, const struct buffer *devices);
bool selection_has(const struct selection *selection, const struct walk *walk);
void selection_free(struct selection *selection);

#endif /* REVFSCTL_REAL_H */
