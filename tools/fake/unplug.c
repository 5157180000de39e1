// SPDX-License-Identifier: GPL-2.0
/* Removing a device with its children, their nodes, and every link that leads to any of those. */
#include <errno.h>
#include <search.h>
#include <unistd.h>

#include "lib/files.h"
#include "lib/walk.h"
#include "record/udev.h"
#include "keeper.h"

struct unplug {
	const struct machine *machine;
	const char *path;
	struct buffer devices;	/* of struct live_device, children first */
	void *nodes;		/* their paths, for tsearch() */
	struct buffer links;	/* paths, each with its NUL */
};

static int compare_strings(const void *left, const void *right)
{
	return strcmp(left, right);
}

static int add_device(struct unplug *unplug, const char *path)
{
	struct live_device device;
	int err = live_device_read(unplug->machine, path, &device);
	char *name, *node;

	if (err)
		return err;
	buffer_add(&unplug->devices, &device, sizeof(device));
	name = device.id ? node_name_of(device.uevent.data) : NULL;
	node = name ? format(DEV_DIR "/%s", name) : NULL;
	if (node && (strstr(node, "/..") || tfind(node, &unplug->nodes, compare_strings)))
		free(node);
	else if (node && !tsearch(node, &unplug->nodes, compare_strings))
		out_of_memory();
	free(name);
	return 0;
}

static void visit_child(struct unplug *unplug, const char *path, const struct walk *walk __unused,
			enum walk_step step)
{
	if (step == WALK_LEAVE)
		add_device(unplug, path);
}

/* Where the link at @path leads, if no other link is on the way. This overwrites @target. */
static char *resolve(const char *path, char *target)
{
	struct buffer at = { };
	const char *name;

	if (*target != '/')
		buffer_add(&at, path, last_name(path) - path - 1);
	while ((name = strsep(&target, "/"))) {
		if (!strcmp(name, ".."))
			at.len = at.len ? (char *)memrchr(at.data, '/', at.len) - at.data : 0;
		else if (*name && strcmp(name, "."))
			buffer_printf(&at, "/%s", name);
	}
	return buffer_string(&at);
}

static void visit_link(struct unplug *unplug, const char *path, const struct walk *walk,
		       enum walk_step step __unused)
{
	struct buffer body = { };
	char *target;

	if (S_ISLNK(walk->stat.stx_mode) && !is_within(path, unplug->path) &&
	    !read_link(walk->dir, walk->name, &body)) {
		target = resolve(path, buffer_string(&body));
		if (is_within(target, unplug->path) ||
		    tfind(target, &unplug->nodes, compare_strings))
			buffer_add(&unplug->links, path, strlen(path) + 1);
		free(target);
	}
	free(body.data);
}

/* What the command removes meanwhile is passed over. */
static int visit_all(struct unplug *unplug, const char *top,
		     void (*visit)(struct unplug *unplug, const char *path, const struct walk *walk,
				   enum walk_step step))
{
	int dir = open_in_tree(unplug->machine->control, top, O_RDONLY | O_DIRECTORY);
	struct buffer path = { };
	enum walk_step step;
	struct walk walk;

	if (dir < 0 || close_and_return(dir, walk_start(&walk, dir)))
		return errno == ENOENT || errno == ENOTDIR ? NO_DEVICE : errno;
	while ((step = walk_next(&walk)) != WALK_END) {
		if (step == WALK_ERROR)
			continue;
		path.len = 0;
		buffer_add_string(&path, top);
		buffer_add_string(&path, "/");
		buffer_add_string(&path, walk.path.data);
		visit(unplug, buffer_string(&path), &walk, step);
		if (step == WALK_ENTRY && S_ISDIR(walk.stat.stx_mode))
			walk_enter(&walk);
	}
	walk_end(&walk);
	free(path.data);
	return 0;
}

static bool is_pinned(const struct machine *machine, const char *path)
{
	const struct node *node = node_find(&machine->recording.root, path);

	return node && node->pinned;
}

static int remove_path(const struct machine *machine, const char *path, bool only_if_empty)
{
	const char *name;
	int dir;

	if (is_pinned(machine, path))
		return IS_PINNED;
	dir = open_parent_in_tree(machine->control, path, &name);
	if (dir < 0 || close_and_return(dir, only_if_empty ? unlinkat(dir, name, AT_REMOVEDIR) :
							     remove_entry(dir, name)))
		return errno;
	return 0;
}

/* Remove @path, and then the directories below @top that this has left empty. */
static int remove_and_prune(const struct machine *machine, const char *path, const char *top)
{
	int err = remove_path(machine, path, false);
	char *above = strdupa(path);

	do
		*strrchr(above, '/') = '\0';
	while (!err && is_within(above, top) && strcmp(above, top) &&
	       !remove_path(machine, above, true));
	return err;
}

static void remove_from_udev(const struct unplug *unplug, const struct live_device *device)
{
	char *name = node_name_of(device->uevent.data), *path = format(DEV_DIR "/%s", name ?: "");

	if (name && tfind(path, &unplug->nodes, compare_strings))
		remove_and_prune(unplug->machine, path, DEV_DIR);
	free(name);
	free(path);
	for_each_line(line, device->udev.data) {
		name = line_after(line, "G:");
		path = name ? format(UDEV_DIR "/tags/%s/%s", name, device->id) : NULL;
		if (path)
			remove_path(unplug->machine, path, false);
		free(path);
		free(name);
	}
	path = format(UDEV_DIR "/data/%s", device->id);
	remove_path(unplug->machine, path, false);
	free(path);
}

/* The links go first, so that a program that lists a class finds no device that is half gone. */
static int remove_all(struct unplug *unplug)
{
	const struct machine *machine = unplug->machine;
	char *devices = format("%s/devices", machine->top);
	int err;

	buffer_for_each_string(link, &unplug->links)
		remove_and_prune(machine, link, DEV_DIR);
	buffer_for_each(struct live_device, device, &unplug->devices) {
		if (device->id)
			remove_from_udev(unplug, device);
	}
	err = remove_and_prune(machine, unplug->path, devices);
	free(devices);
	return err;
}

static int find_all(struct unplug *unplug)
{
	int err = visit_all(unplug, unplug->path, visit_child);

	if (!err)
		err = add_device(unplug, unplug->path);
	if (!err)
		err = visit_all(unplug, unplug->machine->top, visit_link);
	if (!err)
		err = visit_all(unplug, DEV_DIR, visit_link);
	return err;
}

int unplug_device(struct keeper *keeper, const char *path)
{
	struct unplug unplug = { .machine = keeper->machine, .path = path };
	int err, unsent = 0;

	if (*path != '/' || strstr(path, "/../") || *last_name(path) == '\0' ||
	    !strcmp(last_name(path), ".") || !strcmp(last_name(path), ".."))
		return NO_DEVICE;
	err = is_pinned(keeper->machine, path) ? IS_PINNED : find_all(&unplug);
	if (!err)
		err = remove_all(&unplug);
	buffer_for_each(struct live_device, device, &unplug.devices) {
		if (!err && device->subsystem)
			unsent = events_send(&keeper->events, device, "remove", "") ?: unsent;
		live_device_free(device);
	}
	tdestroy(unplug.nodes, free);
	free(unplug.devices.data);
	free(unplug.links.data);
	return err ?: unsent;
}
