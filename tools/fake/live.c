// SPDX-License-Identifier: GPL-2.0
/* Reading a device from the control tree, as the command has left it. */
#include <errno.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/files.h"
#include "lib/walk.h"
#include "record/udev.h"
#include "keeper.h"

/* openat2() gives up on a path with ".." if anything on the machine is renamed meanwhile. */
#define MAX_TRIES 100

int open_in_tree(int root, const char *path, int flags)
{
	struct open_how how = {
		.flags = flags | O_CLOEXEC,
		.mode = flags & O_CREAT ? 0644 : 0,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_XDEV,
	};
	int fd, tries = 0;

	do
		fd = syscall(SYS_openat2, root, path, &how, sizeof(how));
	while (fd < 0 && errno == EAGAIN && ++tries < MAX_TRIES);
	return fd;
}

int open_parent_in_tree(int root, const char *path, const char **name)
{
	*name = last_name(path);
	return open_in_tree(root, strndupa(path, *name - path), O_RDONLY | O_DIRECTORY);
}

/* Read and close @fd, which may be -1 with errno set. Returns 0 or an errno. */
static int read_text(int fd, struct buffer *text)
{
	int err = fd < 0 || close_and_return(fd, read_all(fd, text, PROPERTIES_MAX)) ? errno : 0;

	buffer_string(text);
	return text->len > PROPERTIES_MAX ? EMSGSIZE : err;
}

/* Buses, drivers and modules have a uevent too, which "udevadm trigger -t subsystems" writes. */
static char *subsystem_by_place(const char *devpath)
{
	if (is_within(devpath, "/module"))
		return format("module");
	if (is_within(devpath, "/bus"))
		return format("%s", strstr(devpath, "/drivers/") ? "drivers" : "bus");
	return NULL;
}

static int read_device(const struct machine *machine, int dir, struct live_device *device)
{
	int err = read_text(openat(dir, "uevent", OPEN_TO_READ), &device->uevent);
	struct buffer link = { };
	char *entry;

	if (err)
		return err == ENOENT || err == EISDIR || err == ELOOP ? NO_DEVICE : err;
	device->subsystem = subsystem_of(device->devpath, read_link(dir, "subsystem", &link) ?
					 NULL : buffer_string(&link), device->uevent.data);
	free(link.data);
	if (!device->subsystem) {
		device->subsystem = subsystem_by_place(device->devpath);
		return 0;
	}
	device->id = udev_id(device->subsystem, device->devpath, device->uevent.data);
	entry = format(UDEV_DIR "/data/%s", device->id);
	err = read_text(open_in_tree(machine->control, entry, O_RDONLY), &device->udev);
	free(entry);
	return err == EMSGSIZE ? err : 0;
}

int live_device_read(const struct machine *machine, const char *path, struct live_device *device)
{
	const char *devpath = path_below(path, sys_of(machine->top));
	int dir, err;

	if (!devpath || !*devpath)
		return NO_DEVICE;
	dir = open_in_tree(machine->control, path, O_PATH | O_DIRECTORY);
	if (dir < 0)
		return errno == ENOENT || errno == ENOTDIR ? NO_DEVICE : errno;
	*device = (struct live_device){ .devpath = format("/%s", devpath) };
	buffer_string(&device->udev);
	err = read_device(machine, dir, device);
	close(dir);
	if (err)
		live_device_free(device);
	return err;
}

int live_device_register(const struct machine *machine, struct live_device *device)
{
	struct buffer entry = { };
	char *path;
	int fd, err = 0;

	if (!device->id)
		return 0;
	udev_entry(&entry, device->udev.data, device->uevent.data);
	path = format(UDEV_DIR "/data/%s", device->id);
	if (strcmp(buffer_string(&entry), device->udev.data) || !entry.len) {
		fd = open_in_tree(machine->control, path, O_WRONLY | O_CREAT | O_TRUNC);
		if (fd < 0 || close_and_return(fd, write(fd, entry.data, entry.len)) < 0)
			err = errno;
	}
	free(path);
	free(device->udev.data);
	device->udev = entry;
	return err;
}

void live_device_free(struct live_device *device)
{
	free(device->devpath);
	free(device->subsystem);
	free(device->id);
	free(device->uevent.data);
	free(device->udev.data);
}
