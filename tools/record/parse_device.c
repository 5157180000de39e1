// SPDX-License-Identifier: GPL-2.0
/* The keys that describe a device. They become its files, its uevent and its entry for udev. */
#include <ctype.h>

#include "lib/escape.h"
#include "parser.h"
#include "typed.h"

void device_begin(struct device_keys *keys)
{
	keys->device = (struct device){ .node_uid = NO_OWNER, .node_gid = NO_OWNER };
	keys->subsystem.len = keys->properties.len = keys->udev.len = keys->attributes.len = 0;
}

void device_free(struct device_keys *keys)
{
	free(keys->subsystem.data);
	free(keys->properties.data);
	free(keys->udev.data);
	free(keys->attributes.data);
	free(keys->name.data);
}

/* Whether @text is not empty, and has no white space, no control character and none of @others. */
static bool is_word(const char *text, size_t len, const char *others)
{
	for (size_t i = 0; i < len; i++) {
		if ((unsigned char)text[i] <= ' ' || strchr(others, text[i]))
			return false;
	}
	return len;
}

/* Whether @token is fit to be a tag or a subsystem. */
static bool is_plain_name(struct token token)
{
	for (size_t i = 0; i < token.len; i++) {
		if (!isalnum((unsigned char)token.text[i]) && token.text[i] != '-' &&
		    token.text[i] != '_')
			return false;
	}
	return token.len;
}

/* Add a line with @prefix and a path from /dev, which may have been given with "/dev/". */
static bool add_dev_path(struct buffer *lines, const char *prefix, struct token token)
{
	char *path = format("%.*s", (int)token.len, token.text);
	const char *rest = skip_prefix(path, DEV_DIR "/") ?: path;
	bool good = is_word(token.text, token.len, "") && *rest && *rest != '/';

	buffer_printf(lines, "%s%s\n", prefix, rest);
	free(path);
	return good;
}

static bool add_scalar(struct buffer *out, struct token token)
{
	if (token.type == NUMBER)
		return typed_digits(out, token.text, token.len);
	if (token.type != STRING || memchr(token.text, '\0', token.len))
		return false;
	buffer_add(out, token.text, token.len);
	return true;
}

/* An attribute ends in a newline, as sysfs's do. */
static bool add_attribute(struct device_keys *keys, struct token token)
{
	struct buffer *out = &keys->attributes;

	if (!keys->name.len || strlen(buffer_string(&keys->name)) != keys->name.len)
		return false;
	buffer_add(out, keys->name.data, keys->name.len + 1);
	if (!add_scalar(out, token))
		return false;
	if (out->data[out->len - 1] != '\n')
		buffer_add_string(out, "\n");
	buffer_add(out, "", 1);
	return true;
}

static bool add_property(struct device_keys *keys, struct token token)
{
	if (!is_word(keys->name.data, keys->name.len, "=") ||
	    (token.type == STRING && (memchr(token.text, '\n', token.len) ||
				      memchr(token.text, '\r', token.len))))
		return false;
	buffer_printf(&keys->properties, "%s=", buffer_string(&keys->name));
	if (!add_scalar(&keys->properties, token))
		return false;
	buffer_add_string(&keys->properties, "\n");
	return true;
}

static bool add_tag(struct device_keys *keys, struct token token)
{
	int len = token.len;

	buffer_printf(&keys->udev, "G:%.*s\nQ:%.*s\nV:1\n", len, token.text, len, token.text);
	return is_plain_name(token);
}

static bool add_subsystem(struct parser *parser, struct token token)
{
	struct buffer *name = &parser->device.subsystem;

	buffer_add(name, token.text, token.len);
	if (strpbrk(buffer_string(name), "ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
		report_line(parser->layer, parser->line, "warning: the subsystem \"%s\" has capital"
			    " letters, as hardly any real one has", name->data);
	return true;
}

static bool add_udev(struct parser *parser, struct token token)
{
	if (parser->key == KEY_UDEV_HEX) {
		if (!decode_hex(&parser->bytes, token.text, token.len))
			return false;
		token.text = parser->bytes.data;
		token.len = parser->bytes.len;
	}
	if (!add_scalar(&parser->device.udev, token))
		return false;
	buffer_add_string(&parser->device.udev, "\n");
	return true;
}

static bool take_text(struct parser *parser, struct token token)
{
	struct device_keys *keys = &parser->device;

	switch (parser->key) {
	case KEY_SUBSYSTEM:
		return is_plain_name(token) && add_subsystem(parser, token);
	case KEY_ATTRIBUTES:
		return add_attribute(keys, token);
	case KEY_PROPERTIES:
		return add_property(keys, token);
	case KEY_TAGS:
		return token.type == STRING && add_tag(keys, token);
	case KEY_NODE:
		return add_dev_path(&keys->properties, "DEVNAME=", token);
	case KEY_LINKS:
		return token.type == STRING && add_dev_path(&keys->udev, "S:", token);
	default:
		return add_udev(parser, token);
	}
}

static bool bad_text(struct parser *parser)
{
	const struct buffer *name = &parser->device.name;
	struct buffer shown = { };

	if (parser->key != KEY_ATTRIBUTES && parser->key != KEY_PROPERTIES)
		return bad_value(parser);
	escape_text(&shown, name->data, name->len);
	report_line(parser->layer, parser->line, "\"%s\" in \"%s\" %s", buffer_string(&shown),
		    entry_key_name(parser), parser->key == KEY_ATTRIBUTES ?
		    "needs a name, and a string without NUL or a number in plain digits; for true"
		    " write 1, and for a file in a directory, \"queue/rotational\"" :
		    "needs a name with no \"=\" or space, and a string of one line or a number in"
		    " plain digits");
	free(shown.data);
	return false;
}

bool device_take(struct parser *parser, struct token token)
{
	struct device *device = &parser->device.device;
	long long id;

	if (parser->depth == 1 && (token.type & (ARRAY | OBJECT)))
		return true;
	if (parser->key == KEY_NODE_MODE) {
		device->has_node_mode = true;
		return take_mode(parser, token, &device->node_mode);
	}
	if (parser->key != KEY_NODE_UID && parser->key != KEY_NODE_GID)
		return take_text(parser, token) || bad_text(parser);
	if (!take_integer(parser, token, UINT32_MAX, &id))
		return false;
	*(parser->key == KEY_NODE_UID ? &device->node_uid : &device->node_gid) = id;
	return true;
}

static bool add_attributes(struct parser *parser)
{
	const struct buffer *all = &parser->device.attributes;
	struct tree_entry entry = entry_with_mode(S_IFREG | 0644);

	for (size_t pos = 0; pos < all->len; pos = entry.value + entry.len + 1 - all->data) {
		char *path = format("%s/%s", parser->path.data, all->data + pos);
		struct node *node;

		entry.value = strchr(all->data + pos, '\0') + 1;
		entry.len = strlen(entry.value);
		node = layer_add(parser->layer, parser->line, path, strlen(path), &entry);
		free(path);
		if (!node)
			return false;
		node->lacks_mode = true;
	}
	return true;
}

bool device_end(struct parser *parser)
{
	struct device_keys *keys = &parser->device;
	struct buffer *path = &parser->path;

	if (!add_attributes(parser))
		return false;
	if (!S_ISDIR(parser->type))
		path->len -= strlen("uevent");
	keys->device.typed = parser->seen & DEVICE_LINE_KEYS;
	keys->device.subsystem = keys->subsystem.len ? buffer_string(&keys->subsystem) : NULL;
	keys->device.properties = keys->properties.len ? buffer_string(&keys->properties) : NULL;
	keys->device.udev = keys->udev.len ? buffer_string(&keys->udev) : NULL;
	return !layer_add_device(parser->layer, parser->line, buffer_string(path), path->len,
				 &keys->device);
}
