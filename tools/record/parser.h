/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading JSON, from "dump --json" or by hand. parse_dump.c follows its structure, parse_entry.c
 * knows the keys, and parse_device.c those that describe a device. Each function here returns
 * false after reporting why.
 */
#ifndef REVFSCTL_PARSER_H
#define REVFSCTL_PARSER_H

#include "layer.h"

/* These are in the order that dump prints them, so find_key() usually needs one try. */
enum key {
	KEY_PATH, KEY_TYPE, KEY_MODE, KEY_INO, KEY_UID, KEY_GID, KEY_ATIME, KEY_MTIME, KEY_CTIME,
	KEY_VALUE, KEY_TARGET, KEY_ERRNO, KEY_SKIPPED, KEY_READ_ERRNO, KEY_WRITE_ERRNO, KEY_BINARY,
	KEY_KEEP, KEY_DEVICE, KEY_SIZE, KEY_EXTENTS, KEY_FORMAT, KEY_AT, KEY_LAST, KEY_PATH_HEX,
	KEY_VALUE_HEX, KEY_TARGET_HEX,
	/* parse_device.c takes these. */
	KEY_UDEV, KEY_UDEV_HEX, KEY_NODE_MODE, KEY_NODE_UID, KEY_NODE_GID,
	KEY_SUBSYSTEM, KEY_ATTRIBUTES, KEY_PROPERTIES, KEY_TAGS, KEY_NODE, KEY_LINKS,
	KEY_UNKNOWN
};

#define BIT(key)	(1ULL << (key))
#define DEVICE_KEYS	(BIT(KEY_UNKNOWN) - BIT(KEY_UDEV))
/* These make a line a device line. dump prints the others, on the line of a uevent. */
#define DEVICE_LINE_KEYS (BIT(KEY_UNKNOWN) - BIT(KEY_SUBSYSTEM))

/* One bit each, so that a key can take several. */
enum token_type { STRING = 1, NUMBER = 2, BOOLEAN = 4, ARRAY = 8, OBJECT = 16, NOTHING = 32 };

struct token {
	enum token_type type;
	const char *text;	/* of a string or a number; no NUL follows it */
	size_t len;		/* of a boolean, its truth */
};

struct device_keys {
	struct device device;
	struct buffer subsystem, properties, udev;
	struct buffer attributes;	/* names and values in turn, each with its NUL */
	struct buffer name;		/* of the attribute or property whose value is next */
};

struct parser {
	struct layer *layer;
	bool in_array;		/* the entries are the elements of an array */
	bool in_comment;
	unsigned long depth;	/* 1 inside an entry's object; more inside one of its values */
	/* Dumps may have been joined or sorted, so their ends are counted, wherever they are. */
	long open_dumps;	/* each "format" adds one, and each "last" takes one away */
	unsigned long last_line, nr_dumps, nr_placed;

	/* The current object. */
	unsigned long line;	/* where it starts */
	enum key key;
	uint64_t seen;		/* the BIT() of each key that it has had */
	uint64_t denied;	/* those whose value was false; they count as left out */
	mode_t type;
	struct tree_entry entry;
	struct buffer path, value, extents;
	struct device_keys device;
	struct buffer unknown;	/* what to say of the first key that is not known */
	unsigned long unknown_line;

	/* The current extent. */
	int nr_parts;		/* how many of its offset and its bytes have come */
	unsigned long long offset;	/* where it starts or, once its bytes have come, ends */
	struct buffer bytes;
};

#define refuse(parser, ...) (report_line((parser)->layer, (parser)->line, __VA_ARGS__), false)

/* parse_entry.c. entry_take() gets each scalar, and the start of each array or object. */
void entry_begin(struct parser *parser);
bool entry_key(struct parser *parser, const char *name, size_t len);
bool entry_take(struct parser *parser, struct token token);
bool entry_end_value(struct parser *parser);
bool entry_end(struct parser *parser);
const char *entry_key_name(const struct parser *parser);
bool bad_value(const struct parser *parser);
bool take_mode(const struct parser *parser, struct token token, mode_t *mode);
bool take_integer(const struct parser *parser, struct token token, long long max, long long *to);

/* parse_device.c */
void device_begin(struct device_keys *keys);
bool device_take(struct parser *parser, struct token token);
bool device_end(struct parser *parser);
void device_free(struct device_keys *keys);

#endif /* REVFSCTL_PARSER_H */
