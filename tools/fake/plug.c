// SPDX-License-Identifier: GPL-2.0
/*
 * revfsctl plug. It adds what the machine lacks of a fixture, and leaves the rest as it is, since
 * a device's recording has its parents too. Functions that return -1 have reported why.
 */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/files.h"
#include "lib/signals.h"
#include "record/builder.h"
#include "record/udev.h"
#include "commands.h"
#include "keeper.h"

/* A node whose parent is in the machine already. It is made in the stage, and then moved there. */
struct graft {
	const struct node *node;
	int turn;
	bool moved;
};

/* A device is whole before its uevent shows, and it has its node before any link leads to it. */
enum { TURN_NODES, TURN_DEVICES, TURN_UEVENTS, TURN_LINKS, NR_TURNS };

struct plug {
	struct recording recording;
	struct builder builder;
	struct buffer grafts;
	struct buffer devices;	/* the new ones' paths, each with its NUL, parents first */
};

static int turn_of(const struct recording *recording, const struct node *node)
{
	if (!node_is_within(node, recording->top))
		return TURN_NODES;
	if (!node_is_within(node, node_child(recording->sys, "devices")))
		return TURN_LINKS;
	return strcmp(node->name, "uevent") ? TURN_DEVICES : TURN_UEVENTS;
}

static void add_device(struct plug *plug, const struct node *dir)
{
	char *path = node_path(NULL, dir);

	buffer_add(&plug->devices, path, strlen(path) + 1);
	free(path);
}

/* Whether the machine has @name in @dir, which may be reached through its links. */
static bool machine_has(const struct plug *plug, const struct node *dir, const char *name)
{
	char *above = node_path(NULL, dir), *path = format("%s/%s", above, name);
	int fd = open_in_tree(plug->recording.base, path, O_PATH | O_NOFOLLOW);

	if (fd >= 0)
		close(fd);
	free(path);
	free(above);
	return fd >= 0;
}

/* A device without a subsystem gets no event, but its uevent must be served all the same. */
static void find_new_devices(struct plug *plug)
{
	for_each_node_below(dir, plug->recording.top) {
		dir->present = node_text(dir, "uevent") && machine_has(plug, dir, "uevent");
		if (node_text(dir, "uevent") && !dir->present)
			add_device(plug, dir);
	}
}

static int refuse(const struct node *node, const char *path, const char *cause)
{
	return report_at(node->origin, "cannot plug it in: %s %s", path, cause);
}

/* Only a name by which programs find a new device must not be another's. */
static int check_existing(const struct plug *plug, int dir, const struct node *node,
			  const char *path)
{
	int turn = turn_of(&plug->recording, node);
	struct buffer target = { };
	bool is_same;

	if (node->claimed)
		return refuse(node, path, "belongs to another device");
	if (!S_ISLNK(node->entry.mode) || turn == TURN_DEVICES)
		return 0;
	is_same = !read_link(dir, node->name, &target) &&
		  !strcmp(buffer_string(&target), node->entry.value);
	free(target.data);
	if (is_same)
		return 0;
	if (turn == TURN_LINKS)
		return refuse(node, path, "belongs to another device");
	/* Two disks may have one label. */
	report(path, NULL, "warning: the link stays with the device that has it");
	return 0;
}

static int find_grafts(struct plug *plug, const struct node *parent)
{
	char *path = node_path(NULL, parent);
	int dir = open_in_tree(plug->recording.base, *path ? path : "/", O_PATH | O_DIRECTORY);
	int err = dir < 0 ? refuse(parent, path, "is there already, and is no directory") : 0;

	free(path);
	for (const struct node *node = parent->first; !err && node; node = node->next) {
		struct graft graft = { .node = node, .turn = turn_of(&plug->recording, node) };
		struct statx existing;

		if (stat_at(dir, node->name, &existing)) {
			buffer_add(&plug->grafts, &graft, sizeof(graft));
		} else if (S_ISDIR(node->entry.mode)) {
			err = find_grafts(plug, node);
		} else {
			path = node_path(NULL, node);
			err = check_existing(plug, dir, node, path);
			free(path);
		}
	}
	if (dir >= 0)
		close(dir);
	return err;
}

static const char *name_in_stage(const struct plug *plug, const struct graft *graft)
{
	static char name[24];

	sprintf(name, "%td", graft - (const struct graft *)plug->grafts.data);
	return name;
}

/* Move the graft into the machine or, if it is there, back into the stage. */
static int move_graft(struct plug *plug, struct graft *graft)
{
	char *path = node_path(NULL, graft->node);
	const char *name, *staged = name_in_stage(plug, graft);
	int dir = open_parent_in_tree(plug->recording.base, path, &name), stage = plug->builder.dir;
	int err = 0;

	if (dir < 0 || close_and_return(dir, graft->moved ? move_entry(dir, name, stage, staged) :
							    move_entry(stage, staged, dir, name)))
		err = report(path, NULL, "%m");
	else
		graft->moved = !graft->moved;
	free(path);
	return err;
}

static int add_grafts(struct plug *plug)
{
	int err = 0;

	buffer_for_each(struct graft, graft, &plug->grafts) {
		if (builder_add_node(&plug->builder, name_in_stage(plug, graft), graft->node))
			return -1;
	}
	for (int turn = 0; turn < NR_TURNS; turn++) {
		buffer_for_each(struct graft, graft, &plug->grafts) {
			if (!err && graft->turn == turn)
				err = move_graft(plug, graft);
		}
	}
	buffer_for_each(struct graft, graft, &plug->grafts) {
		if (err && graft->moved)
			move_graft(plug, graft);
	}
	return err;
}

static int plug_in(struct plug *plug, char **fixtures)
{
	struct recording *recording = &plug->recording;
	int count = 0, err;

	while (fixtures[count])
		count++;
	if (recording_read(recording, fixtures, count) || links_confine(recording))
		return -1;
	if (node_find(&recording->root, PROC_DIR))
		return report(*fixtures, NULL, "it has files for /proc, which only run can show");
	find_new_devices(plug);
	if (!plug->devices.len)
		return report(*fixtures, NULL, "no new device: each is plugged in already, or lacks"
			      " a \"subsystem\" and a file uevent");
	if (nodes_add(recording) || find_grafts(plug, &recording->root))
		return -1;
	err = builder_begin_scratch(&plug->builder, CONTROL_DIR);
	if (!err)
		err = add_grafts(plug);
	builder_end(&plug->builder, NULL, err);
	if (err)
		return -1;
	buffer_for_each_string(path, &plug->devices)
		err |= request("plugged", path, path);
	return err;
}

int cmd_plug(char **operands, const struct options *options __unused)
{
	char *top = machine_top();
	struct plug plug = { };
	int err;

	if (!top)
		return -1;
	recording_init(&plug.recording, strcmp(top, SYS_DIR) ? top : NULL);
	plug.recording.lock_base = take_turn;
	plug.recording.base = open(CONTROL_DIR, O_PATH | O_DIRECTORY);
	err = plug.recording.base < 0 ? report(CONTROL_DIR, NULL, "%m") : plug_in(&plug, operands);
	recording_free(&plug.recording);
	free(plug.grafts.data);
	free(plug.devices.data);
	free(top);
	return err;
}
