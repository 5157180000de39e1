// SPDX-License-Identifier: GPL-2.0
/* What the kernel gives every device, and a fixture may leave out: its uevent and its links. */
#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "layer.h"
#include "udev.h"

/* The subsystems that umockdev-run 0.17 puts in /sys/bus. It takes any other for a class. */
static const char *const buses[] = {
	"ac97", "ac97bus", "acpi", "amba", "anybuss", "aoa-soundbus", "aprbus", "bcma", "bttv-sub",
	"ccw", "ccwgroup", "cdmm", "cec", "coreboot", "coresight", "cosm_bus", "counter", "css",
	"dax", "dio", "ecard", "eisa", "event_source", "fcoe", "firewire", "fsi", "fsl-mc",
	"gameport", "gbphy", "genpd", "gio", "gpio", "greybus", "hdaudio", "hid", "host1x", "hsi",
	"i2c", "i3c", "ibmebus", "ide", "iio", "intel_th", "ipack", "isa", "iscsi_flashnode",
	"ishtp", "iucv", "locomo-bus", "logicmodule", "macio", "maple", "matrix", "mcb", "mcp",
	"mdev", "mdio_bus", "media", "mei", "memstick", "mic_bus", "mipi-dsi", "mmc", "mmc_rpmb",
	"most", "nd", "netdevsim", "ntb", "ntb_transport", "nubus", "nvmem", "parisc", "parport",
	"pci", "pci-epf", "pcmcia", "platform", "pnp", "ps3_system_bus", "pseudo", "rapidio",
	"rbd", "rmi4", "rpmsg", "sa1111-rab", "scif_bus", "scif_peer_bus", "scm", "scmi_protocol",
	"scsi", "sdio", "serial", "serio", "siox", "slimbus", "snd_seq", "soc", "soundwire", "spi",
	"spmi", "ssb", "sunxi-rsb", "superhyway", "tcm_loop_bus", "tee", "thunderbolt", "tifm",
	"tiocx", "typec", "ulpi", "umc", "usb", "usb-serial", "uwb", "vio", "virtio", "visorbus",
	"vlynq", "vmbus", "vme", "vop_bus", "wmi_bus", "xen", "xen-backend", "zorro",
	NULL
};

/* Whether the tree, or the machine that it is to be added to, has this path below @dir. */
static bool exists(const struct recording *recording, const struct node *dir, const char *name)
{
	char *above, *path;
	bool found;

	if (node_find(dir, name) || recording->base < 0)
		return node_find(dir, name);
	above = node_path(NULL, dir);
	path = format(".%s/%s", above, name);
	found = !faccessat(recording->base, path, F_OK, AT_SYMLINK_NOFOLLOW);
	free(path);
	free(above);
	return found;
}

/* Returns "bus/NAME" or "class/NAME", as the tree has it already or else as is usual. Free it. */
static char *home_of(const struct recording *recording, const char *subsystem)
{
	char *bus = format("bus/%s", subsystem), *class = format("class/%s", subsystem);
	bool has_bus = exists(recording, recording->sys, bus);
	bool is_bus = has_bus == exists(recording, recording->sys, class) ?
		      is_one_of(subsystem, buses) : has_bus;

	free(is_bus ? class : bus);
	return is_bus ? bus : class;
}

/* Make a link from @path in /sys to the device @dir, unless another device has it. Frees @path. */
static int link_device(struct recording *recording, const struct node *dir, char *path)
{
	const struct node *old = node_find(recording->sys, path);
	int err = 0;

	if (old && recording_dir(recording, dir->origin, recording->sys, path) != dir) {
		recording->problem = "belongs to another device";
		recording->clash = old;
		err = -1;
	} else if (!old && !recording_link(recording, dir->origin, recording->sys, path, dir)) {
		err = -1;
	}
	if (err)
		recording_refuse(recording, dir->origin, "the device's link ", path);
	free(path);
	return err;
}

bool device_number(const struct node *dir, struct device_mark *mark)
{
	const char *text = node_text(dir, "dev") ?: "";
	int len = 0;

	return sscanf(text, "%9u:%9u %n", &mark->major, &mark->minor, &len) == 2 && !text[len];
}

static int link_from_sys(struct recording *recording, const struct node *dir, const char *home)
{
	const char *list = skip_prefix(home, "bus/") ? "/devices" : "";
	bool is_block = !strcmp(last_name(home), "block");
	struct device_mark mark;

	if (link_device(recording, dir, format("%s%s/%s", home, list, dir->name)))
		return -1;
	if (is_block && !node_child(dir, "partition") &&
	    !strstr(node_text(dir, "uevent") ?: "", "DEVTYPE=partition\n") &&
	    link_device(recording, dir, format("block/%s", dir->name)))
		return -1;
	if (!device_number(dir, &mark))
		return 0;
	return link_device(recording, dir, format("dev/%s/%u:%u", is_block ? "block" : "char",
						  mark.major, mark.minor));
}

static int link_subsystem(struct recording *recording, struct node *dir, const char *subsystem)
{
	char *home = home_of(recording, subsystem);
	struct node *target = recording_dir(recording, dir->origin, recording->sys, home);
	int err;

	if (!target || !recording_link(recording, dir->origin, dir, "subsystem", target))
		err = recording_refuse(recording, dir->origin, "the subsystem ", home);
	else
		err = link_from_sys(recording, dir, home);
	free(home);
	return err;
}

/* Make the links that lead to the device @dir, if its own link "subsystem" tells where. */
static int link_as_recorded(struct recording *recording, const struct node *dir)
{
	const struct node *link = node_child(dir, "subsystem");
	const char *home = link && S_ISLNK(link->entry.mode) ? link->entry.value : "";

	while (skip_prefix(home, "../"))
		home += strlen("../");
	if (!skip_prefix(home, "bus/") && !skip_prefix(home, "class/"))
		return 0;
	return link_from_sys(recording, dir, home);
}

int devices_link(struct recording *recording, struct node *top)
{
	for (const struct node *node = top; node; node = node_next(top, node)) {
		if (link_as_recorded(recording, node))
			return -1;
	}
	return 0;
}

static bool has_property(const char *uevent, const char *key)
{
	return property_is_in(uevent, (struct line){ key, strlen(key) });
}

/* Add the line @text, unless the uevent has its key. Frees @text. */
static void add_default(struct buffer *uevent, char *text)
{
	if (!has_property(buffer_string(uevent), text))
		buffer_printf(uevent, "%s\n", text);
	free(text);
}

/* Refuse what would give a device no node, or another than the line seems to ask for. */
static int check_typed(const struct node *dir, const char *uevent)
{
	const char *size = node_text(dir, "size");
	const struct device *device = dir->device;
	struct device_mark mark;

	if (node_text(dir, "dev") && !(device_number(dir, &mark) && marks_device_is_valid(&mark)))
		return report_at(dir->origin, "the attribute \"dev\" must be a major number from"
				 " 1 to 4095, a colon and a minor number, such as \"8:0\"");
	if (!has_property(uevent, "MAJOR") &&
	    (has_property(uevent, "DEVNAME") || device->has_node_mode ||
	     strstr(device->udev ?: "", "\nS:")))
		return report_at(dir->origin, "a device with a node, or with links to one,"
				 " needs the attribute \"dev\", such as \"8:0\"");
	if (size && !strcmp(device->subsystem ?: "", "block") &&
	    (!isdigit((unsigned char)*size) || strspn(size, "0123456789\n") != strlen(size)))
		return report_at(dir->origin, "a disk's \"size\" must be a decimal number of"
				 " sectors of 512 bytes");
	return 0;
}

static void add_obvious(struct buffer *uevent, const struct node *dir)
{
	const char *subsystem = dir->device->subsystem ?: "";
	int name_len = strcspn(dir->name, "\n");

	if (node_child(dir, "dev"))
		add_default(uevent, format("DEVNAME=%.*s", name_len, dir->name));
	if (!strcmp(subsystem, "block"))
		add_default(uevent, format("DEVTYPE=%s",
					   node_child(dir, "partition") ? "partition" : "disk"));
	if (!strcmp(subsystem, "net"))
		add_default(uevent, format("INTERFACE=%.*s", name_len, dir->name));
}

/* These follow the attributes, even where an earlier line has given other numbers. */
static void add_numbers(struct buffer *uevent, const struct node *dir)
{
	struct device_mark mark;

	if (device_number(dir, &mark)) {
		add_default(uevent, format("MAJOR=%u", mark.major));
		add_default(uevent, format("MINOR=%u", mark.minor));
	}
	if (node_text(dir, "ifindex"))
		add_default(uevent, format("IFINDEX=%d", atoi(node_text(dir, "ifindex"))));
}

/* Drop the links in /sys/dev for the numbers that the device has had so far. */
static void forget_number(struct recording *recording, const struct node *dir, const char *uevent)
{
	char *major = property_get(uevent, "MAJOR"), *minor = property_get(uevent, "MINOR");

	for (int block = 0; major && minor && block < 2; block++) {
		char *path = format("dev/%s/%s:%s", block ? "block" : "char", major, minor);
		struct node *link = node_find(recording->sys, path);

		if (link && S_ISLNK(link->entry.mode) &&
		    recording_dir(recording, dir->origin, recording->sys, path) == dir)
			recording_remove(recording, link);
		free(path);
	}
	free(minor);
	free(major);
}

/* The device's uevent keeps each property that @device does not give again. */
static int update_uevent(struct recording *recording, struct node *dir, const struct device *device)
{
	const char *old = node_text(dir, "uevent") ?: "";
	struct tree_entry entry = entry_with_mode(S_IFREG | 0644);
	struct buffer given = { }, uevent = { };
	int err = 0;

	if (strlen(old) > PROPERTIES_MAX || strlen(device->properties ?: "") > PROPERTIES_MAX)
		return report_at(dir->origin, "the device has more than 64 KiB of properties");
	buffer_add_string(&given, device->properties ?: "");
	if (device->typed)
		add_numbers(&given, dir);
	for_each_line(line, old) {
		if (!property_is_in(buffer_string(&given), line))
			buffer_printf(&uevent, "%.*s\n", line.len, line.text);
	}
	buffer_add_string(&uevent, buffer_string(&given));
	if (device->typed) {
		add_obvious(&uevent, dir);
		err = check_typed(dir, buffer_string(&uevent));
	}
	forget_number(recording, dir, old);
	entry.value = buffer_string(&uevent);
	entry.len = uevent.len;
	entry.marks.binary = MARK_NO;
	if (!err && !recording_add(recording, dir->origin, dir, "uevent", &entry))
		err = recording_refuse(recording, dir->origin, "", "uevent");
	free(uevent.data);
	free(given.data);
	return err;
}

static int merge(struct recording *recording, struct node *dir, const struct device *later)
{
	struct device *device = dir->device;
	const char *earlier = device ? device->udev : NULL;

	if (!device)
		dir->device = device = recording_copy(recording, later, sizeof(*later));
	if (later->udev) {
		char *udev = format("%s\n%s", earlier ?: "", later->udev);

		device->udev = recording_copy(recording, udev, strlen(udev));
		free(udev);
	}
	if (device->udev && strlen(device->udev) > PROPERTIES_MAX)
		return report_at(dir->origin, "the device has more than 64 KiB of udev's data");
	device->subsystem = later->subsystem ?: device->subsystem;
	device->typed |= later->typed;
	device->has_node_mode |= later->has_node_mode;
	device->node_mode = later->has_node_mode ? later->node_mode : device->node_mode;
	device->node_uid = later->node_uid == NO_OWNER ? device->node_uid : later->node_uid;
	device->node_gid = later->node_gid == NO_OWNER ? device->node_gid : later->node_gid;
	return 0;
}

int device_apply(struct recording *recording, struct origin origin, struct node *dir,
		 const struct device *device)
{
	const struct node *devices = node_child(recording->sys, "devices");

	dir->origin = origin;
	if (device->subsystem && !node_is_within(dir->parent, devices))
		return report_at(origin, "a device's path must start with /devices/, as in"
				 " /devices/virtual/CLASS/NAME; its other links are made for it");
	if (!device->subsystem && !node_text(dir, "uevent"))
		return report_at(origin, "a new device needs a \"subsystem\"");
	if (device->subsystem && dir->device && dir->device->subsystem &&
	    strcmp(device->subsystem, dir->device->subsystem))
		return report_at(origin, "the device has another subsystem already");
	if (merge(recording, dir, device))
		return -1;
	if (!device->typed && !device->subsystem)
		return 0;
	if (update_uevent(recording, dir, device))
		return -1;
	return device->subsystem ? link_subsystem(recording, dir, device->subsystem) :
				   link_as_recorded(recording, dir);
}

/* sysfs gives the device of a class a link to its parent, and programs find drivers by it. */
static int link_parent(struct recording *recording, struct node *dir)
{
	const struct node *subsystem = node_child(dir, "subsystem"), *parent = dir->parent;

	if (node_child(dir, "device") || !subsystem || !strstr(subsystem->entry.value, "../class/"))
		return 0;
	while (parent && !exists(recording, parent, "uevent"))
		parent = parent->parent;
	if (!parent || !node_is_within(parent->parent, recording->top) ||
	    recording_link(recording, dir->origin, dir, "device", parent))
		return 0;
	return recording_refuse(recording, dir->origin, "", "device");
}

int devices_finish(struct recording *recording)
{
	for_each_node_below(node, recording->top) {
		if (node->device && node->device->typed && link_parent(recording, node))
			return -1;
	}
	return 0;
}
