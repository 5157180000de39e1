// SPDX-License-Identifier: GPL-2.0
/*
 * Reading what umockdev-record prints. A device is a "P: PATH" line and the lines that follow:
 *
 *   E: NAME=VALUE	a udev property, which goes into uevent
 *   A: NAME=TEXT	an attribute, with C's escapes
 *   H: NAME=DIGITS	a binary attribute
 *   L: NAME=TARGET	a symlink
 *   N: NAME[=DIGITS]	its node in /dev, and what that holds
 *   S: NAME		a link to the node
 *
 * The links that lead to a device are not recorded. devices.c makes them.
 */
#include "layer.h"
#include "udev.h"

struct parser {
	struct layer *layer;
	struct buffer value;

	/* The current device. */
	unsigned long line;		/* the number of its P: line */
	struct buffer path, uevent, udev, subsystem, node;
};

static int refuse(const struct parser *parser, const char *cause)
{
	return report_at(parser->layer->here, "%s", cause);
}

static int finish_device(struct parser *parser)
{
	struct device device = { .node_uid = NO_OWNER, .node_gid = NO_OWNER };
	char *name = node_name_of(buffer_string(&parser->uevent));

	if (!name && parser->node.len)
		buffer_printf(&parser->uevent, "DEVNAME=%s\n", buffer_string(&parser->node));
	free(name);
	if (!parser->subsystem.len)
		return report_line(parser->layer, parser->line,
				   "the device has no \"E: SUBSYSTEM=\" line");
	device.subsystem = buffer_string(&parser->subsystem);
	device.properties = buffer_string(&parser->uevent);
	device.udev = parser->udev.len ? buffer_string(&parser->udev) : NULL;
	return layer_add_device(parser->layer, parser->line, buffer_string(&parser->path),
				parser->path.len, &device);
}

static int start_device(struct parser *parser, const char *path)
{
	const struct tree_entry dir = entry_with_mode(S_IFDIR | 0755);

	if (parser->line && finish_device(parser))
		return -1;
	if (!skip_prefix(path, "/devices/"))
		return refuse(parser, "a device's path must start with /devices/");
	parser->line = parser->layer->here.line;
	parser->path.len = parser->uevent.len = parser->udev.len = 0;
	parser->subsystem.len = parser->node.len = 0;
	buffer_add_string(&parser->path, path);
	return layer_add(parser->layer, parser->line, path, parser->path.len, &dir) ? 0 : -1;
}

static int add_property(struct parser *parser, const char *name, const char *value)
{
	/* udev puts "/dev/" before the name that the kernel gives. */
	if (!strcmp(name, "DEVNAME")) {
		value = skip_prefix(value, DEV_DIR "/") ?: value;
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

/* umockdev records no modes. Its own attributes can all be written, so these can too. */
static int add_file(struct parser *parser, char type, const char *name, const char *text)
{
	struct tree_entry entry = entry_with_mode(type == 'L' ? S_IFLNK | 0777 : S_IFREG | 0644);
	struct buffer *value = &parser->value;
	struct node *node;
	char *path;

	value->len = 0;
	if (type == 'L')
		buffer_add_string(value, text);
	else if (type == 'A' && !unescape(value, text))
		return refuse(parser, "the value ends in a lone backslash");
	else if (type != 'A' && !decode_hex(value, text, strlen(text)))
		return refuse(parser, "the value must be pairs of hexadecimal digits");
	entry.value = buffer_string(value);
	entry.len = value->len;
	entry.marks.binary = type == 'H' ? MARK_YES : MARK_UNKNOWN;
	path = format("%s/%s", type == 'N' ? DEV_DIR : buffer_string(&parser->path), name);
	node = layer_add(parser->layer, parser->layer->here.line, path, strlen(path), &entry);
	free(path);
	if (!node)
		return -1;
	node->lacks_mode = true;
	return 0;
}

static int parse_line(struct parser *parser, char *text)
{
	char type = *text, *name, *value;

	if (!strchr("PEAHLNS", type) || !skip_prefix(text + 1, ": "))
		return refuse(parser, "expected P, E, A, H, L, N or S, a colon and a space"
			      " at the start of the line");
	value = text + strlen("P: ");
	if (strchr("PNS", type) && strchr(" \t", text[parser->layer->len - 1]))
		return refuse(parser, "the name is missing, or ends in white space");
	if (type == 'P')
		return start_device(parser, value);
	if (type == 'S') {
		buffer_printf(&parser->udev, "S:%s\n", value);
		return 0;
	}
	name = strsep(&value, "=");
	if (!*name || (!value && type != 'N'))
		return refuse(parser, "expected NAME=VALUE");
	if (type == 'E')
		return add_property(parser, name, value);
	if (type == 'N') {
		parser->node.len = 0;
		buffer_add_string(&parser->node, name);
	}
	return value ? add_file(parser, type, name, value) : 0;
}

int parse_umockdev(struct layer *layer)
{
	struct parser parser = { .layer = layer };
	int err = 0;

	while (!err && layer->text) {
		err = parse_line(&parser, layer->text);
		if (!err)
			err = input_check_size(layer, parser.uevent.len + parser.udev.len);
		if (!err)
			err = input_next_line(layer, true);
	}
	if (!err)
		err = finish_device(&parser);
	free(parser.value.data);
	free(parser.path.data);
	free(parser.uevent.data);
	free(parser.udev.data);
	free(parser.subsystem.data);
	free(parser.node.data);
	return err;
}
