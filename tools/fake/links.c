// SPDX-License-Identifier: GPL-2.0
/*
 * Links are followed here name by name, and not by the kernel, for two reasons. The way matters
 * as well as the end, since /proc/1/root/sys reads as /sys but is the real one. And a link must
 * be followed past a name that is missing, since the command may yet make it.
 */
#include <errno.h>

#include "lib/escape.h"
#include "lib/walk.h"
#include "machine.h"

enum outcome { ARRIVED, LOOPS, LEAVES, UNREADABLE };

struct trail {
	const struct recording *recording;
	const char *view;	/* the part of the machine that the link is in */
	struct buffer at;	/* the absolute path so far, which is empty for the root */
	int hops;
};

static bool is_in_bounds(struct trail *trail)
{
	const char *at = buffer_string(&trail->at);

	return is_within(at, trail->view) || is_within(at, SYS_DIR);
}

static void go_up(struct trail *trail)
{
	const char *at = buffer_string(&trail->at);

	trail->at.len = strrchr(at, '/') - at;
}

/* As read_link(), for where the trail is. plug replaces nothing, so what exists comes first. */
static int read_link_here(const struct trail *trail, struct buffer *target)
{
	bool is_faked = is_within(trail->at.data, trail->view);
	const struct node *node;
	int error;

	if (!is_faked || trail->recording->base >= 0) {
		error = read_link(AT_FDCWD, trail->at.data, target);
		if (!is_faked || error != ENOENT)
			return error;
	}
	node = node_find(&trail->recording->root, trail->at.data);
	error = node && S_ISLNK(node->entry.mode) ? 0 : EINVAL;
	if (!error)
		buffer_add(target, node->entry.value, node->entry.len);
	return error;
}

static enum outcome follow_link(struct trail *trail, char *target);

/* An absolute link starts outside the view and /sys, and may only go straight down into them. */
static enum outcome go_down(struct trail *trail, const char *name)
{
	enum outcome outcome = ARRIVED;
	struct buffer target = { };
	int error;

	buffer_add_string(&trail->at, "/");
	buffer_add_string(&trail->at, name);
	if (!is_in_bounds(trail))
		return is_within(trail->view, trail->at.data) ? ARRIVED : LEAVES;
	error = read_link_here(trail, &target);
	if (!error) {
		go_up(trail);
		outcome = follow_link(trail, buffer_string(&target));
	} else if (error != EINVAL && error != ENOENT && error != ENOTDIR) {
		outcome = UNREADABLE;
		errno = error;
	}
	free(target.data);
	return outcome;
}

static enum outcome take_step(struct trail *trail, const char *name)
{
	if (!*name || !strcmp(name, "."))
		return ARRIVED;
	if (strcmp(name, ".."))
		return go_down(trail, name);
	if (!is_in_bounds(trail))
		return LEAVES;
	go_up(trail);
	return is_in_bounds(trail) ? ARRIVED : LEAVES;
}

/* Follow @target from the link's directory, where the trail is. This overwrites @target. */
static enum outcome follow_link(struct trail *trail, char *target)
{
	enum outcome outcome = ARRIVED;

	if (++trail->hops > MAX_HOPS)
		return LOOPS;
	if (*target == '/')
		trail->at.len = 0;
	while (outcome == ARRIVED && target)
		outcome = take_step(trail, strsep(&target, "/"));
	return outcome == ARRIVED && !is_in_bounds(trail) ? LEAVES : outcome;
}

static int refuse(const struct trail *trail, const struct node *link, const char *path,
		  enum outcome outcome)
{
	const char *relative = path_below(path, trail->view);
	struct buffer shown = { };
	int error = errno;

	escape_text(&shown, relative, strlen(relative));
	if (outcome == LEAVES)
		report_at(link->origin, "the link \"%s\" leads out of %s, to real files (a part of"
			  " /sys needs --at=PATH, with the path that was recorded)",
			  buffer_string(&shown), sys_of(trail->view));
	else
		report_at(link->origin, "cannot tell where the link \"%s\" leads: %s",
			  buffer_string(&shown), strerror(error));
	free(shown.data);
	return -1;
}

static int check_link(struct trail *trail, const struct node *link)
{
	char *path = node_path(NULL, link), *target = format("%s", link->entry.value);
	enum outcome outcome;
	int err = 0;

	trail->hops = 0;
	trail->at.len = 0;
	buffer_add_string(&trail->at, path);
	go_up(trail);
	outcome = follow_link(trail, target);
	if (outcome == LEAVES || outcome == UNREADABLE)
		err = refuse(trail, link, path, outcome);
	free(target);
	free(path);
	return err;
}

static int check_links(const struct recording *recording, const struct node *top)
{
	char *view = top ? node_path(NULL, top) : NULL;
	struct trail trail = { .recording = recording, .view = view };
	int err = 0;

	for_each_node_below(node, top) {
		if (!err && S_ISLNK(node->entry.mode))
			err = check_link(&trail, node);
	}
	free(trail.at.data);
	free(view);
	return err;
}

int links_confine(const struct recording *recording)
{
	if (check_links(recording, recording->top))
		return -1;
	return check_links(recording, node_find(&recording->root, DEV_DIR));
}
