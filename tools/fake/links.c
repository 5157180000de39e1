// SPDX-License-Identifier: GPL-2.0
/*
 * Links are followed here name by name, and not by the kernel, for two reasons. The way matters
 * as well as the end, since /proc/1/root/sys reads as /sys but is the real one. And a link must
 * be followed past a name that is missing, since the command may yet make it.
 */
#include <errno.h>
#include <linux/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/escape.h"
#include "lib/output.h"
#include "lib/walk.h"
#include "run.h"

/* After this many links the kernel gives ELOOP, so a longer chain leads nowhere. */
#define MAX_HOPS 40

enum outcome { ARRIVED, LOOPS, LEAVES, UNREADABLE };

struct trail {
	const char *view;
	const char *bound;	/* /sys, or the view if that is elsewhere */
	struct buffer at;	/* the absolute path so far, which is empty for the root */
	int hops;
	bool reaches_real_sys;
};

bool is_within(const char *path, const char *dir)
{
	size_t len = strlen(dir);

	return !strncmp(path, dir, len) && (!path[len] || path[len] == '/' || len == 1);
}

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
	error = read_link(AT_FDCWD, trail->at.data, &target);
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

static int refuse(const char *fixture, const struct trail *trail, const struct walk *walk,
		  enum outcome outcome)
{
	struct buffer path = { };
	int error = errno;

	escape_text(&path, walk->path.data, walk->path.len);
	if (outcome == LEAVES)
		report(fixture, NULL, "the link \"%s\" leads out of %s, to real files (a part of"
		       " /sys needs --at=PATH, with the path that was recorded)",
		       buffer_string(&path), trail->bound);
	else
		report(fixture, NULL, "cannot tell where the link \"%s\" leads: %s",
		       buffer_string(&path), strerror(error));
	free(path.data);
	return -1;
}

static int check_link(const char *fixture, struct trail *trail, const struct walk *walk)
{
	enum outcome outcome;

	trail->hops = 0;
	trail->at.len = 0;
	buffer_printf(&trail->at, "%s/%s", trail->view, walk->path.data);
	go_up(trail);
	outcome = go_down(trail, walk->name);
	if (outcome == LEAVES || outcome == UNREADABLE)
		return refuse(fixture, trail, walk, outcome);
	if (outcome == ARRIVED && !is_within(buffer_string(&trail->at), trail->view))
		trail->reaches_real_sys = true;
	return 0;
}

static int check_links(const char *fixture, struct trail *trail, struct walk *walk)
{
	enum walk_step step;

	while ((step = walk_next(walk)) != WALK_END) {
		if (step == WALK_LEAVE)
			continue;
		if (step == WALK_ERROR || (S_ISDIR(walk->stat.stx_mode) && walk_enter(walk)))
			return report(trail->view, walk->path.data, "%m");
		if (S_ISLNK(walk->stat.stx_mode) && check_link(fixture, trail, walk))
			return -1;
	}
	return 0;
}

static int set_mount(const char *path, unsigned int flags, struct mount_attr attr)
{
	return syscall(SYS_mount_setattr, AT_FDCWD, path, flags, &attr, sizeof(attr));
}

/* Make /sys read-only, with all that is mounted below it, such as cgroups, except the view. */
static int protect_real_sys(const char *view)
{
	struct mount_attr read_only = { .attr_set = MOUNT_ATTR_RDONLY };
	struct mount_attr writable = { .attr_clr = MOUNT_ATTR_RDONLY };

	if (set_mount(SYS_DIR, AT_RECURSIVE, read_only) || set_mount(view, 0, writable))
		return report(SYS_DIR, NULL, "cannot make it read-only for the links to it: %m");
	return 0;
}

int links_confine(const char *fixture, const char *control, const char *view)
{
	struct trail trail = { .view = view, .bound = is_within(view, SYS_DIR) ? SYS_DIR : view };
	/* The control mount is the one to walk, since its names are all in the cache. */
	int dir = open(control, O_RDONLY | O_DIRECTORY), err;
	struct walk walk;

	if (dir < 0 || walk_start(&walk, dir))
		return report(control, NULL, "%m");
	close(dir);
	err = check_links(fixture, &trail, &walk);
	walk_end(&walk);
	free(trail.at.data);
	if (err)
		return err;
	return trail.reaches_real_sys ? protect_real_sys(view) : 0;
}
