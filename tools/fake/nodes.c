// SPDX-License-Identifier: GPL-2.0
/*
 * What devtmpfs and udevd would make for the devices of a recording: their nodes and links in
 * /dev, and their entries and tags in /run/udev. What cannot be made is left out, with a warning.
 */
#include <sys/param.h>

#include "record/udev.h"
#include "machine.h"

#define SECTOR_SIZE	512
#define MAX_SECTORS	((1ULL << 50) / SECTOR_SIZE)

struct maker {
	struct recording *recording;
	struct node *dev, *udev;
	/* The current device. */
	const struct node *dir;
	const char *uevent;
	char *subsystem, *id;
	struct buffer entry;
};

/* Warn if @node, which was to be at @path, is NULL. Frees @path. */
static struct node *check(const struct maker *maker, struct node *node, char *path)
{
	if (!node)
		recording_refuse(maker->recording, maker->dir->origin, "warning: left out: ", path);
	free(path);
	return node;
}

/* Warn that @other is in the way of @path. Frees @path, and returns NULL. */
static struct node *is_taken(const struct maker *maker, const struct node *other,
			     const char *problem, char *path)
{
	maker->recording->problem = problem;
	maker->recording->clash = other;
	return check(maker, NULL, path);
}

static struct device_mark number_of(const struct maker *maker)
{
	struct device_mark mark = { .type = strcmp(maker->subsystem, "block") ? S_IFCHR : S_IFBLK };

	if (!device_number(maker->dir, &mark)) {
		mark.major = property_number(maker->uevent, "MAJOR", 10, 0);
		mark.minor = property_number(maker->uevent, "MINOR", 10, 0);
	}
	return marks_device_is_valid(&mark) ? mark : (struct device_mark){ };
}

static void describe_node(const struct maker *maker, struct node *node)
{
	const struct device *device = maker->dir->device;
	struct tree_entry *entry = &node->entry;
	struct marks *marks = &entry->marks;
	mode_t mode = device && device->has_node_mode ? device->node_mode :
		      property_number(maker->uevent, "DEVMODE", 8, 0660);
	unsigned long long sectors;

	if (node->lacks_mode)
		entry->mode = S_IFREG | (mode & ACCESSPERMS);
	if (device && entry->uid == NO_OWNER)
		entry->uid = device->node_uid;
	if (device && entry->gid == NO_OWNER)
		entry->gid = device->node_gid;
	marks->device = number_of(maker);
	marks->keep = marks->keep ?: MARK_NO;
	marks->binary = marks->binary ?: S_ISBLK(marks->device.type) ? MARK_YES : MARK_NO;
	if (!S_ISBLK(marks->device.type) || marks->binary != MARK_YES || marks->size)
		return;
	sectors = strtoull(node_text(maker->dir, "size") ?: "", NULL, 10);
	marks->size = MIN(sectors, MAX_SECTORS) * SECTOR_SIZE;
}

/* A fixture may have a line for the node, with its contents. Frees @name. */
static struct node *add_node(const struct maker *maker, char *name)
{
	const struct tree_entry empty = entry_with_mode(S_IFREG);
	struct node *node = node_find(maker->dev, name);

	if (!node) {
		node = recording_add(maker->recording, maker->dir->origin, maker->dev, name,
				     &empty);
		if (node)
			node->lacks_mode = true;
	} else if (!S_ISREG(node->entry.mode) || node->claimed) {
		return is_taken(maker, node, "is in /dev already", name);
	}
	if (node) {
		node->claimed = true;
		describe_node(maker, node);
	}
	return check(maker, node, name);
}

/* Of two devices that claim one link, the later gets it. Frees @path. */
static void add_link(const struct maker *maker, const struct node *node, char *path)
{
	const struct node *old = node_find(maker->dev, path);

	if (old && !S_ISLNK(old->entry.mode))
		is_taken(maker, old, "cannot be the link to its node, since it is a file", path);
	else
		check(maker, recording_link(maker->recording, maker->dir->origin, maker->dev, path,
					    node), path);
}

static void add_node_and_links(struct maker *maker)
{
	char *name = node_name_of(maker->uevent);
	const struct node *node = name ? add_node(maker, name) : NULL;
	const struct device_mark *mark = node ? &node->entry.marks.device : NULL;

	if (!node)
		return;
	if (mark->type)
		add_link(maker, node, format("%s/%u:%u", S_ISBLK(mark->type) ? "block" : "char",
					     mark->major, mark->minor));
	for_each_line(line, buffer_string(&maker->entry)) {
		name = line_after(line, "S:");
		if (name)
			add_link(maker, node, name);
	}
}

/* Frees @path. */
static struct node *add_udev_file(const struct maker *maker, char *path, const char *text)
{
	struct tree_entry entry = entry_with_mode(S_IFREG | 0644);

	entry.value = text;
	entry.len = strlen(text);
	entry.marks.binary = entry.marks.keep = MARK_NO;
	return check(maker, recording_add(maker->recording, maker->dir->origin, maker->udev, path,
					  &entry), path);
}

/* A device counts as initialized if it has an entry, even an empty one. */
static void add_udev_files(struct maker *maker)
{
	char *path = format("data/%s", maker->id);
	struct node *entry = node_find(maker->udev, path);

	if (entry) {
		is_taken(maker, entry, "is udev's name for another device", path);
		return;
	}
	entry = add_udev_file(maker, path, buffer_string(&maker->entry));
	if (entry)
		entry->claimed = true;
	for_each_line(line, buffer_string(&maker->entry)) {
		char *tag = line_after(line, "G:");

		if (tag)
			add_udev_file(maker, format("tags/%s/%s", tag, maker->id), "");
		free(tag);
	}
}

static void add_device(struct maker *maker)
{
	const struct node *dir = maker->dir, *link = node_child(dir, "subsystem");
	const char *recorded = dir->device ? dir->device->udev : NULL;
	char *devpath = node_path(maker->recording->sys, dir);

	maker->subsystem = subsystem_of(devpath, link && S_ISLNK(link->entry.mode) ?
						 link->entry.value : NULL, maker->uevent);
	if (maker->subsystem) {
		maker->id = udev_id(maker->subsystem, devpath, maker->uevent);
		maker->entry.len = 0;
		udev_entry(&maker->entry, recorded ?: "", maker->uevent);
		add_node_and_links(maker);
		add_udev_files(maker);
		free(maker->id);
	}
	free(maker->subsystem);
	free(devpath);
}

/* Such a line is more likely a node's misspelt name than a wish for a plain file. */
static void warn_about_strays(const struct maker *maker)
{
	for_each_node_below(node, maker->dev) {
		char *path;

		if (!S_ISREG(node->entry.mode) || node->claimed || node->entry.marks.device.type ||
		    node_is_within(node, maker->recording->top))
			continue;
		path = node_path(NULL, node);
		maker->recording->problem = "is no device's node, and so is a plain file";
		maker->recording->clash = NULL;
		recording_refuse(maker->recording, node->origin, "warning: ", path);
		free(path);
	}
}

int nodes_add(struct recording *recording)
{
	const struct origin none = { };
	struct maker maker = {
		.recording = recording,
		.dev = recording_dir(recording, none, &recording->root, DEV_DIR),
		.udev = recording_dir(recording, none, &recording->root, UDEV_DIR),
	};

	if (!maker.dev || !maker.udev)
		return recording_refuse(recording, none, "", maker.dev ? UDEV_DIR : DEV_DIR);
	for_each_node_below(dir, recording->top) {
		maker.dir = dir;
		maker.uevent = node_text(dir, "uevent");
		if (maker.uevent && !dir->present && strlen(maker.uevent) <= PROPERTIES_MAX)
			add_device(&maker);
	}
	/* plug has passed over the devices that the machine has, and so over their nodes. */
	if (recording->base < 0)
		warn_about_strays(&maker);
	free(maker.entry.data);
	return 0;
}
