// SPDX-License-Identifier: GPL-2.0
/*
 * Bringing the control tree back to the recording. Only what differs is touched, and a file is
 * mended in place, so that a daemon's open files, its watches and a test's servers go on working.
 * Functions that return -1 have reported why.
 */
#include <dirent.h>
#include <errno.h>
#include <search.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/files.h"
#include "record/builder.h"
#include "keeper.h"

/* A device of the recording, and the event that it is to get, if any. */
struct news {
	const struct node *dir;
	const char *action;
};

struct reset {
	struct keeper *keeper;
	struct builder builder;	/* its stage is where things are made, and wait to be moved */
	int server;		/* one that serves nothing, and so can only give files back */
	struct buffer news;	/* parents first */
	struct buffer removed;	/* of struct live_device: those that plug had added */
	struct buffer target;
	long long start_ns;	/* by the clock that files get their times from */
};

/* A @device below is the index, in the news, of the device that the walk is in; or this. */
#define IN_NO_DEVICE (-1)

static int failed(const struct node *dir, const char *name)
{
	int error = errno;
	char *path = node_path(NULL, dir);

	report(*path ? path : "/", name, "cannot reset it: %s", strerror(error));
	free(path);
	errno = error;
	return -1;
}

static struct news *news_at(const struct reset *reset, ssize_t device)
{
	return (struct news *)reset->news.data + device;
}

static ssize_t add_news(struct reset *reset, const struct node *dir, const char *action)
{
	buffer_add(&reset->news, &(struct news){ dir, action }, sizeof(struct news));
	return reset->news.len / sizeof(struct news) - 1;
}

/* A bus or a driver has a uevent too, but gets no event when its devices come and go. */
static void note_change(struct reset *reset, ssize_t device)
{
	const struct node *buses = node_child(reset->keeper->machine->recording.sys, "bus");
	struct news *news = device == IN_NO_DEVICE ? NULL : news_at(reset, device);

	if (news && !news->action && !node_is_within(news->dir, buses))
		news->action = "change";
}

static bool is_in_top(const struct reset *reset, const struct node *node)
{
	return node_is_within(node, reset->keeper->machine->recording.top);
}

static bool is_device(const struct reset *reset, const struct node *dir)
{
	return node_text(dir, "uevent") && is_in_top(reset, dir->parent);
}

/*
 * Whether @node has not changed since it was last examined. A change sets the ctime, and so does
 * the death of a file's server. That clock ticks slowly, so only a time of an earlier tick counts.
 */
static bool is_as_last_seen(const struct reset *reset, struct node *node, const struct stat *now)
{
	long long ctime_ns = now->st_ctim.tv_sec * NS_PER_SECOND + now->st_ctim.tv_nsec;
	bool same = node->seen_ino == now->st_ino && node->seen_ctime_ns == ctime_ns;

	node->seen_ino = ctime_ns < reset->start_ns ? now->st_ino : 0;
	node->seen_ctime_ns = ctime_ns;
	return same;
}

static int restore_access(const struct reset *reset, int fd, const struct stat *now,
			  const struct tree_entry *entry)
{
	const struct statx *fresh = &reset->builder.stage.stat;
	mode_t mode = entry->mode & (S_ISDIR(entry->mode) ? ALLPERMS : ALLPERMS & ~SET_ID_BITS);
	uid_t uid = entry->uid == NO_OWNER ? fresh->stx_uid : entry->uid;
	gid_t gid = entry->gid == NO_OWNER ? fresh->stx_gid : entry->gid;

	/* An owner that the user namespace lacks was not given at the start either. */
	if ((now->st_uid != uid || now->st_gid != gid) && fchown(fd, uid, gid) && errno != EINVAL)
		return -1;
	return (now->st_mode & ALLPERMS) == mode ? 0 : fchmod(fd, mode);
}

/* Returns 0, or -1 and errno. */
static int restore_file(struct reset *reset, int dir, struct node *node, const struct stat *now,
			ssize_t device)
{
	struct marks marks = builder_marks(&reset->builder, node->name, &node->entry), found = { };
	struct revfs_serve give_back = { .fd = openat(dir, node->name, OPEN_TO_READ) };
	int fd = give_back.fd;

	if (fd < 0)
		return -1;
	/* A store through a mapping sets no time. */
	if (marks.binary == MARK_YES)
		node->seen_ino = 0;
	if (marks_read(fd, &found) || ioctl(reset->server, REVFS_IOC_SERVE, &give_back))
		return close_and_return(fd, -1);
	if (!marks_equal(&marks, &found) || !has_contents(fd, now->st_size, &node->entry)) {
		note_change(reset, device);
		if (builder_refill(dir, node->name, &node->entry, &found, &marks))
			return close_and_return(fd, -1);
	}
	return close_and_return(fd, restore_access(reset, fd, now, &node->entry));
}

static int make_again(struct reset *reset, int dir, const struct node *top, ssize_t device)
{
	if (builder_add_node(&reset->builder, "new", top))
		return -1;
	if (move_entry(reset->builder.dir, "new", dir, top->name))
		return failed(top->parent, top->name);
	if (!strcmp(top->name, "uevent") && is_device(reset, top->parent))
		news_at(reset, device)->action = "add";
	else if (!S_ISDIR(top->entry.mode))
		note_change(reset, device);
	for (const struct node *node = top; node; node = node_next(top, node)) {
		if (is_device(reset, node))
			add_news(reset, node, "add");
	}
	return 0;
}

/*
 * A directory lists in the order in which its entries arrived, and programs number devices by the
 * order of their links. An entry is missing while it moves, so only links are put back in order.
 */
static int move_link_to_end(const struct reset *reset, int dir, const struct node *link)
{
	if (move_entry(dir, link->name, reset->builder.dir, "moving") ||
	    move_entry(reset->builder.dir, "moving", dir, link->name))
		return failed(link, NULL);
	return 0;
}

static bool can_stay(struct reset *reset, int dir, const struct node *node, mode_t mode)
{
	if (!node || (node->entry.mode ^ mode) & S_IFMT)
		return false;
	return !S_ISLNK(mode) || (!read_link(dir, node->name, &reset->target) &&
				  !strcmp(buffer_string(&reset->target), node->entry.value));
}

static int is_no_dot(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") && strcmp(entry->d_name, "..");
}

/* Remove what @node lacks. Put pointers to its links in @links, in their present order. */
static int remove_strays(struct reset *reset, int dir, const struct node *node, ssize_t device,
			 struct buffer *links)
{
	struct dirent **entries;
	int count = scandirat(dir, ".", &entries, is_no_dot, NULL), err = 0;

	if (count < 0)
		return failed(node, NULL);
	for (int i = 0; i < count; free(entries[i++])) {
		const char *name = entries[i]->d_name;
		struct node *child = node_child(node, name);

		if (can_stay(reset, dir, child, DTTOIF(entries[i]->d_type))) {
			child->present = true;
			if (S_ISLNK(child->entry.mode))
				buffer_add(links, &child, sizeof(child));
			continue;
		}
		/* The root has the stages of plug and of this reset. */
		if (!err && (node->parent || child) && remove_entry(dir, name) && errno != ENOENT)
			err = failed(node, name);
		if (entries[i]->d_type != DT_DIR)
			note_change(reset, device);
	}
	free(entries);
	return err;
}

static int restore_dir(struct reset *reset, int dir, const struct node *node, ssize_t device);

static int restore_child(struct reset *reset, int dir, struct node *node, ssize_t device);

/* The directory has the names and the links that it had, but what is in them may differ. */
static int restore_children(struct reset *reset, int dir, const struct node *node, ssize_t device)
{
	for (struct node *child = node->first; child; child = child->next) {
		if (!S_ISLNK(child->entry.mode) && restore_child(reset, dir, child, device))
			return -1;
	}
	return 0;
}

static int restore_subdir(struct reset *reset, int dir, const struct node *node,
			  const struct stat *changed, ssize_t device)
{
	int fd = openat(dir, node->name, (changed ? O_RDONLY : O_PATH) | O_DIRECTORY | O_NOFOLLOW);

	if (fd < 0)
		return failed(node, NULL);
	if (is_device(reset, node))
		device = add_news(reset, node, NULL);
	if (!changed)
		return close_and_return(fd, restore_children(reset, fd, node, device));
	if (restore_access(reset, fd, changed, &node->entry))
		return close_and_return(fd, failed(node, NULL));
	return close_and_return(fd, restore_dir(reset, fd, node, device));
}

static int restore_child(struct reset *reset, int dir, struct node *node, ssize_t device)
{
	struct stat now;
	bool same;
	int err = 0;

	if (fstatat(dir, node->name, &now, AT_SYMLINK_NOFOLLOW))
		return failed(node, NULL);
	same = is_as_last_seen(reset, node, &now);
	if (S_ISDIR(node->entry.mode))
		err = restore_subdir(reset, dir, node, same ? NULL : &now, device);
	else if (!same && restore_file(reset, dir, node, &now, device))
		err = failed(node, NULL);
	if (err)
		node->seen_ino = 0;
	return err;
}

static int restore_dir(struct reset *reset, int dir, const struct node *node, ssize_t device)
{
	struct buffer links = { };
	size_t in_order = 0;
	bool disturbed = false;
	int err;

	for (struct node *child = node->first; child; child = child->next)
		child->present = false;
	err = remove_strays(reset, dir, node, device, &links);
	for (struct node *child = node->first; !err && child; child = child->next) {
		if (S_ISLNK(child->entry.mode) && !disturbed)
			disturbed = !child->present ||
				    ((struct node **)links.data)[in_order++] != child;
		if (!child->present)
			err = make_again(reset, dir, child, device);
		else if (!S_ISLNK(child->entry.mode))
			err = restore_child(reset, dir, child, device);
		else if (disturbed && is_in_top(reset, node))
			err = move_link_to_end(reset, dir, child);
	}
	free(links.data);
	return err;
}

static int compare_children_first(const void *left, const void *right)
{
	return compare_first_strings(right, left);
}

/* A device of the recording may have had the same path. Without its uevent, it is added anew. */
static void take_plugged(const void *element, VISIT visit __unused, void *argument)
{
	struct known_path *known = *(struct known_path *const *)element;
	struct reset *reset = argument;
	const struct machine *machine = reset->keeper->machine;
	struct live_device device;
	int dir;

	if (!known->plugged)
		return;
	known->plugged = false;
	if (live_device_read(machine, known->path, &device))
		return;
	buffer_add(&reset->removed, &device, sizeof(device));
	dir = open_in_tree(machine->control, known->path, O_PATH | O_DIRECTORY);
	if (dir >= 0)
		close_and_return(dir, unlinkat(dir, "uevent", 0));
}

/* The state is back whether or not an event can be sent, so a failure to send one is no error. */
static void announce(struct reset *reset)
{
	if (reset->removed.len)
		qsort(reset->removed.data, reset->removed.len / sizeof(struct live_device),
		      sizeof(struct live_device), compare_children_first);
	buffer_for_each(struct live_device, device, &reset->removed) {
		events_send(&reset->keeper->events, device, "remove", "");
		live_device_free(device);
	}
	buffer_for_each(struct news, news, &reset->news) {
		char *path = news->action ? node_path(NULL, news->dir) : NULL;

		if (path)
			keeper_announce(reset->keeper, news->action, path);
		free(path);
	}
}

int reset_machine(struct keeper *keeper)
{
	const struct machine *machine = keeper->machine;
	struct reset reset = { .keeper = keeper, .start_ns = clock_ns(CLOCK_REALTIME_COARSE) };
	int err, error;

	reset.server = ioctl(machine->control, REVFS_IOC_OPEN_SERVER,
			     &(struct revfs_open_server){ });
	if (reset.server < 0)
		return errno;
	err = builder_begin_scratch(&reset.builder, CONTROL_DIR);
	if (!err) {
		twalk_r(keeper->paths, take_plugged, &reset);
		err = restore_dir(&reset, machine->control, &machine->recording.root, IN_NO_DEVICE);
	}
	error = err ? errno ?: EIO : 0;
	builder_end(&reset.builder, NULL, err);
	announce(&reset);
	close(reset.server);
	free(reset.news.data);
	free(reset.removed.data);
	free(reset.target.data);
	return error;
}
