/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the kernel and udev say of a device. Its uevent has lines of KEY=VALUE, its properties.
 * Its entry in udev's database has lines that start with a letter and a colon: E for a property,
 * S for a link in /dev, G and Q for a tag, and I for the time at which udev first saw it.
 *
 * The caller frees the strings that these functions return.
 */
#ifndef REVFSCTL_UDEV_H
#define REVFSCTL_UDEV_H

#include <stdbool.h>

#include "lib/buffer.h"

#define UDEV_DIR	"/run/udev"
/* The longest uevent or entry that revfsctl takes for a device's. The kernel's have 2 KiB. */
#define PROPERTIES_MAX	(64 << 10)

struct line {
	const char *text;
	int len;		/* without the newline */
};

/* Move @line to the next one of @text that is not empty. Start with a line that is all zeros. */
bool next_line(const char *text, struct line *line);
#define for_each_line(name, text) for (struct line name = { }; next_line(text, &name);)
/* What follows @prefix in @line, or NULL. */
char *line_after(struct line line, const char *prefix);

/* The value of the last line for @key, or NULL. */
char *property_get(const char *uevent, const char *key);
unsigned long property_number(const char *uevent, const char *key, int base,
			      unsigned long otherwise);
/* Whether @uevent has the property that @line gives. */
bool property_is_in(const char *uevent, struct line line);
/* Whether a line of a uevent is udev's and not the kernel's, as many in umockdev's are. */
bool property_is_udevs(struct line line);

/* @link is the body of the link "subsystem", or NULL. Returns NULL if it has no subsystem. */
char *subsystem_of(const char *devpath, const char *link, const char *uevent);
/* The node's path from /dev, or NULL. */
char *node_name_of(const char *uevent);
/* The name of the device's entry in the database. */
char *udev_id(const char *subsystem, const char *devpath, const char *uevent);
/* Add to @entry the lines of @old, brought up to date with what @uevent has of udev's. */
void udev_entry(struct buffer *entry, const char *old, const char *uevent);

#endif /* REVFSCTL_UDEV_H */
