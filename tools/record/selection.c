// SPDX-License-Identifier: GPL-2.0
/* The part of a tree that "dump --device" records. */
#include <search.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "lib/files.h"
#include "real.h"

/* A link, or a directory that is on the way to something, or that of a device. */
struct chosen {
	const char *path;	/* relative to the top */
	bool is_device;
};

static struct chosen *find(const struct selection *selection, const char *path)
{
	struct chosen **found = tfind(&path, &selection->paths, compare_first_strings);

	return found ? *found : NULL;
}

/* Choose the absolute @path, and the directories above it. Returns NULL if it is not in the top. */
static struct chosen *choose(struct selection *selection, const char *path)
{
	const char *relative = path_below(path, selection->top);
	struct chosen *chosen = relative ? find(selection, relative) : NULL;

	if (chosen || !relative)
		return chosen;
	chosen = allocate(1, sizeof(*chosen) + strlen(relative) + 1);
	chosen->path = strcpy((char *)(chosen + 1), relative);
	if (!tsearch(chosen, &selection->paths, compare_first_strings))
		out_of_memory();
	if (*relative)
		choose(selection, strndupa(path, strrchr(path, '/') - path));
	return chosen;
}

/* Choose the link @name in the directory @base/@dir, if it is there and leads to @device. */
static void choose_link(struct selection *selection, const char *device, const char *base,
			const char *dir, const char *name)
{
	char *given = format("%s/%s", base, dir), *home = realpath(given, NULL);
	char *link = home ? format("%s/%s", home, name) : NULL;
	char *target = link ? realpath(link, NULL) : NULL;

	if (target && !strcmp(target, device))
		choose(selection, link);
	free(target);
	free(link);
	free(home);
	free(given);
}

static void choose_links(struct selection *selection, const char *device, int dir)
{
	int fd = openat(dir, "dev", OPEN_TO_READ);
	const char *name = last_name(device);
	struct buffer number = { };

	choose_link(selection, device, device, "subsystem", name);
	choose_link(selection, device, device, "subsystem/devices", name);
	choose_link(selection, device, device, "driver", name);
	choose_link(selection, device, selection->top, "block", name);
	if (fd < 0)
		return;
	if (!read_all(fd, &number, NAME_MAX)) {
		*strchrnul(buffer_string(&number), '\n') = '\0';
		choose_link(selection, device, selection->top, "dev/block", number.data);
		choose_link(selection, device, selection->top, "dev/char", number.data);
	}
	free(number.data);
	close(fd);
}

/* Returns false if @path is no device's directory in the top. */
static bool choose_device(struct selection *selection, const char *path)
{
	int dir = open(path, O_PATH | O_DIRECTORY);
	struct chosen *chosen = NULL;

	if (dir < 0)
		return false;
	if (!faccessat(dir, "uevent", F_OK, 0))
		chosen = choose(selection, path);
	if (chosen) {
		chosen->is_device = true;
		choose_links(selection, path, dir);
	}
	close(dir);
	return chosen;
}

char *device_locate(const char *top, const char *given)
{
	char *path, *real;
	struct stat node;

	if (!stat(given, &node) && (S_ISBLK(node.st_mode) || S_ISCHR(node.st_mode)))
		path = format("%s/dev/%s/%u:%u", top, S_ISBLK(node.st_mode) ? "block" : "char",
			      major(node.st_rdev), minor(node.st_rdev));
	else
		path = format("%s/%s", top, path_below(given, top) ?:
					    path_below(given, SYS_DIR) ?: given);
	real = realpath(path, NULL);
	if (!real)
		report(given, NULL, "no such device in %s: %m (name it by its node, or by a path"
		       " that starts with /devices/ or /sys/)", top);
	free(path);
	return real;
}

static int add_device(struct selection *selection, const char *given)
{
	char *path = device_locate(selection->top, given);
	int err = 0;

	if (!path)
		return -1;
	if (!choose_device(selection, path))
		err = report(given, NULL, "not a device: expected a node, or a directory below DIR"
			     " that has a file uevent");
	while (!err && strlen(path) > strlen(selection->top)) {
		*strrchr(path, '/') = '\0';
		choose_device(selection, path);
	}
	free(path);
	return err;
}

int selection_make(struct selection *selection, const char *top, const struct buffer *devices)
{
	*selection = (struct selection){ .top = realpath(top, NULL) };
	if (!selection->top)
		return report(top, NULL, "%m");
	buffer_for_each_string(device, devices) {
		if (add_device(selection, device))
			return -1;
	}
	return 0;
}

/* A device has its files, and its directories but for those of other devices. */
bool selection_has(const struct selection *selection, const struct walk *walk)
{
	char *path = strdupa(walk->path.data), *slash, uevent[NAME_MAX + sizeof("/uevent")];
	const struct chosen *above = find(selection, path);

	if (above)
		return true;
	while (!above && *path) {
		slash = strrchr(path, '/');
		*(slash ?: path) = '\0';
		above = find(selection, path);
	}
	if (!above || !above->is_device)
		return false;
	strcpy(stpcpy(uevent, walk->name), "/uevent");
	return !S_ISDIR(walk->stat.stx_mode) || faccessat(walk->dir, uevent, F_OK, 0);
}

void selection_free(struct selection *selection)
{
	tdestroy(selection->paths, free);
	free(selection->top);
}
