// SPDX-License-Identifier: GPL-2.0
/* Where in /sys a directory is, and what udev knows of its devices. */
#include <linux/magic.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "lib/files.h"
#include "privacy.h"
#include "real.h"
#include "udev.h"

char *real_place(const char *name, int dir)
{
	char *path = realpath(name, NULL);
	struct statfs fs;

	if (path && is_within(path, SYS_DIR) && !fstatfs(dir, &fs) && fs.f_type == SYSFS_MAGIC)
		return path;
	free(path);
	return NULL;
}

static bool read_entry(const char *id, struct buffer *text)
{
	char *path = format(UDEV_DIR "/data/%s", id);
	int fd = open(path, OPEN_TO_READ);
	struct stat stat;
	bool found = fd >= 0 && !fstat(fd, &stat) && S_ISREG(stat.st_mode) &&
		     mode_is_public(stat.st_mode) && !read_all(fd, text, PROPERTIES_MAX) &&
		     text->len <= PROPERTIES_MAX;

	if (fd >= 0)
		close(fd);
	free(path);
	return found;
}

/* udev's rules choose the mode and the owner of a node, but its database does not keep them. */
static void describe_node(struct device *device, const char *uevent)
{
	char *name = node_name_of(uevent), *path = name ? format(DEV_DIR "/%s", name) : NULL;
	struct stat stat;

	if (path && !lstat(path, &stat) && (S_ISBLK(stat.st_mode) || S_ISCHR(stat.st_mode))) {
		device->has_node_mode = true;
		device->node_mode = stat.st_mode & ACCESSPERMS;
		device->node_uid = stat.st_uid;
		device->node_gid = stat.st_gid;
	}
	free(path);
	free(name);
}

bool real_device(const char *place, const struct walk *walk, const struct tree_entry *entry,
		 struct device *device, struct buffer *storage)
{
	char *devpath, *subsystem, *id;

	if (!place || !S_ISREG(walk->stat.stx_mode) || strcmp(walk->name, "uevent") ||
	    read_link(walk->dir, "subsystem", storage))
		return false;
	devpath = format("%s/%s", place + strlen(SYS_DIR), walk->path.data);
	*strrchr(devpath, '/') = '\0';
	subsystem = subsystem_of(devpath, buffer_string(storage), "");
	id = subsystem ? udev_id(subsystem, devpath, entry->value) : NULL;
	*device = (struct device){ .node_uid = NO_OWNER, .node_gid = NO_OWNER };
	if (id && read_entry(id, storage))
		device->udev = buffer_string(storage);
	describe_node(device, entry->value);
	free(id);
	free(subsystem);
	free(devpath);
	return device->udev || device->has_node_mode;
}
