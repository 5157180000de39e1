// SPDX-License-Identifier: GPL-2.0
/*
 * Reading what umockdev-record prints. A device is a "P: PATH" line and the lines that follow:
 *
 *   E: NAME=VALUE	a udev property, which goes into uevent
 *   A: NAME=TEXT	an attribute, with C's escapes
 *   H: NAME=DIGITS	a binary attribute
 *   L: NAME=TARGET	a symlink
 *   N: and S:		a node in /dev and a link to it, which are left out
 *
 * The links that lead to a device are not recorded. They are made as umockdev-run makes them.
 */
#include "recording.h"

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

struct parser {
	struct recording *recording;
	unsigned long dev_nodes;	/* the number of N: and S: lines */
	struct buffer value;

	/* The current device. */
	unsigned long line;		/* the number of its P: line */
	struct buffer path;		/* from /sys, so it starts with "devices/" */
	struct buffer uevent, subsystem;
	struct buffer number;		/* "MAJOR:MINOR", from its attribute "dev" */
	bool has_node;
};

static bool is_bus(const char *subsystem)
{
	for (const char *const *bus = buses; *bus; bus++) {
		if (!strcmp(*bus, subsystem))
			return true;
	}
	return false;
}

static bool has_prefix(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static int refuse(const struct parser *parser, const char *cause)
{
	return report_line(parser->recording, parser->recording->line, "%s", cause);
}

/* This and add_link() free @path. */
static int add_at(struct parser *parser, unsigned long line, char *path,
		  const struct tree_entry *entry)
{
	int err = recording_add(parser->recording, line, path, strlen(path), entry);

	free(path);
	return err;
}

/* Add a relative link from @path to @target, which are both paths from /sys. */
static int add_link(struct parser *parser, char *path, const char *target)
{
	struct tree_entry entry = entry_with_mode(S_IFLNK | 0777);

	parser->value.len = 0;
	for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
		buffer_add_string(&parser->value, "../");
	buffer_add_string(&parser->value, target);
	entry.value = parser->value.data;
	entry.len = parser->value.len;
	return add_at(parser, parser->line, path, &entry);
}

static int add_subsystem_links(struct parser *parser, const char *path, const char *subsystem)
{
	const char *name = strrchr(path, '/') + 1;
	bool bus = is_bus(subsystem);
	char *home = format("%s/%s", bus ? "bus" : "class", subsystem);
	int err = add_link(parser, format("%s/subsystem", path), home);

	if (!err)
		err = add_link(parser, format("%s%s/%s", home, bus ? "/devices" : "", name), path);
	if (!err && !strcmp(subsystem, "block"))
		err = add_link(parser, format("block/%s", name), path);
	free(home);
	return err;
}

static int finish_device(struct parser *parser)
{
	const char *path = buffer_string(&parser->path), *number = buffer_string(&parser->number);
	const char *subsystem = buffer_string(&parser->subsystem);
	struct tree_entry uevent = entry_with_mode(S_IFREG | 0644);

	if (!*subsystem)
		return report_line(parser->recording, parser->line,
				   "the device has no \"E: SUBSYSTEM=\" line");
	uevent.value = parser->uevent.data;
	uevent.len = parser->uevent.len;
	uevent.marks.binary = MARK_NO;
	if (add_at(parser, parser->line, format("%s/uevent", path), &uevent) ||
	    add_subsystem_links(parser, path, subsystem))
		return -1;
	if (!parser->has_node || !*number)
		return 0;
	return add_link(parser, format("dev/%s/%s", strstr(path, "/block/") ? "block" : "char",
				       number), path);
}

static int start_device(struct parser *parser, const char *path)
{
	const struct tree_entry dir = entry_with_mode(S_IFDIR | 0755);

	if (parser->line && finish_device(parser))
		return -1;
	if (!has_prefix(path, "/devices/"))
		return refuse(parser, "a device's path must start with /devices/");
	parser->line = parser->recording->line;
	parser->path.len = parser->uevent.len = parser->subsystem.len = parser->number.len = 0;
	parser->has_node = false;
	buffer_add_string(&parser->path, path + 1);
	return recording_add(parser->recording, parser->line, path + 1, parser->path.len, &dir);
}

static int add_property(struct parser *parser, const char *name, const char *value)
{
	/* udev puts "/dev/" before the name that the kernel gives. */
	if (!strcmp(name, "DEVNAME") && has_prefix(value, "/dev/")) {
		value += strlen("/dev/");
		parser->has_node = true;
	} else if (!strcmp(name, "SUBSYSTEM")) {
		if (parser->subsystem.len || strpbrk(value, "/ \t"))
			return refuse(parser, "a device has one SUBSYSTEM, with no slash or space");
		buffer_add_string(&parser->subsystem, value);
	}
	buffer_printf(&parser->uevent, "%s=%s\n", name, value);
	return 0;
}

/* Undo GLib's g_strescape(). False if @text ends in the middle of an escape. */
static bool unescape(struct buffer *bytes, const char *text)
{
	static const char letters[] = "bfnrtv", codes[] = "\b\f\n\r\t\v";

	while (*text) {
		unsigned char byte = *text++;

		if (byte == '\\' && *text >= '0' && *text <= '7') {
			byte = 0;
			for (int digits = 0; digits < 3 && *text >= '0' && *text <= '7'; digits++)
				byte = byte * 8 + *text++ - '0';
		} else if (byte == '\\') {
			const char *letter = strchr(letters, *text);

			if (!*text)
				return false;
			byte = letter ? codes[letter - letters] : *text;
			text++;
		}
		buffer_add(bytes, &byte, 1);
	}
	return true;
}

/* umockdev records no modes. Its own files can all be written, so these can too. */
static int add_attribute(struct parser *parser, char type, const char *name, const char *text)
{
	struct tree_entry entry = entry_with_mode(type == 'L' ? S_IFLNK | 0777 : S_IFREG | 0644);
	struct buffer *value = &parser->value;

	value->len = 0;
	if (type == 'L')
		buffer_add_string(value, text);
	else if (type == 'A' && !unescape(value, text))
		return refuse(parser, "the value ends in a lone backslash");
	else if (type == 'H' && !decode_hex(value, text, strlen(text)))
		return refuse(parser, "the value must be pairs of hexadecimal digits");
	entry.value = buffer_string(value);
	entry.len = value->len;
	entry.marks.binary = type == 'H' ? MARK_YES : MARK_UNKNOWN;
	if (type == 'A' && !strcmp(name, "dev"))
		buffer_add(&parser->number, entry.value, strspn(entry.value, "0123456789:"));
	return add_at(parser, parser->recording->line,
		      format("%s/%s", buffer_string(&parser->path), name), &entry);
}

static int parse_line(struct parser *parser, char *text)
{
	char type = *text, *name, *equals;

	if (!strchr("PEAHLNS", type) || !has_prefix(text + 1, ": "))
		return refuse(parser, "expected P, E, A, H, L, N or S, a colon and a space"
			      " at the start of the line");
	if (strchr(text, '\r'))
		return refuse(parser, "a carriage return inside the line: lines end in LF or CRLF");
	name = text + strlen("P: ");
	if (type == 'P')
		return start_device(parser, name);
	if (type == 'N' || type == 'S') {
		parser->dev_nodes++;
		return 0;
	}
	equals = strchr(name, '=');
	if (!equals || equals == name)
		return refuse(parser, "expected NAME=VALUE");
	*equals = '\0';
	return type == 'E' ? add_property(parser, name, equals + 1) :
			     add_attribute(parser, type, name, equals + 1);
}

int parse_umockdev(struct recording *recording)
{
	struct parser parser = { .recording = recording };
	int err = 0;

	while (!err && recording->text) {
		err = parse_line(&parser, recording->text);
		if (!err)
			err = recording_next_line(recording);
	}
	if (!err)
		err = finish_device(&parser);
	if (!err && parser.dev_nodes)
		report(recording->name, NULL,
		       "warning: left out: the nodes and links in /dev (N: and S: lines: %lu)",
		       parser.dev_nodes);
	free(parser.value.data);
	free(parser.path.data);
	free(parser.uevent.data);
	free(parser.subsystem.data);
	free(parser.number.data);
	return err;
}
