// SPDX-License-Identifier: GPL-2.0
/* The keys of a recording's line, and the entry that they describe. */
#include <ctype.h>
#include <limits.h>
#include <sys/param.h>

#include "lib/clock.h"
#include "lib/escape.h"
#include "parser.h"
#include "typed.h"

#define MAX_ERRNO	4095
#define MAX_KEY_LEN	15
/* An extent is an array in an array in an entry. */
#define EXTENT_DEPTH	3

#define PATHS		(BIT(KEY_PATH) | BIT(KEY_PATH_HEX))
#define VALUES		(BIT(KEY_VALUE) | BIT(KEY_VALUE_HEX))
#define TARGETS		(BIT(KEY_TARGET) | BIT(KEY_TARGET_HEX))
#define FAILURES	(BIT(KEY_ERRNO) | BIT(KEY_SKIPPED))
#define SIZES		(BIT(KEY_SIZE) | BIT(KEY_EXTENTS))
#define MARKS		(BIT(KEY_READ_ERRNO) | BIT(KEY_WRITE_ERRNO) | BIT(KEY_BINARY) | \
			 BIT(KEY_KEEP) | BIT(KEY_DEVICE) | SIZES)
#define ACCESS		(BIT(KEY_MODE) | BIT(KEY_UID) | BIT(KEY_GID))
#define ENDS		(BIT(KEY_FORMAT) | BIT(KEY_AT) | BIT(KEY_LAST))

#define KEY(text, ...)	{ text, sizeof(text) - 1, __VA_ARGS__ }
#define HEX		"a string of pairs of hexadecimal digits"
#define ERRNO		"an errno's name, such as \"EBUSY\", or a number from 1 to "
#define MODE		"up to four octal digits, such as \"0644\", or like \"rw-r--r--\""
#define MEMBERS		"an object of strings and numbers"

static const struct key_info {
	char name[MAX_KEY_LEN + 1];
	size_t len;
	unsigned int takes;
	const char *expected;
} keys[] = {
	[KEY_PATH] = KEY("path", STRING, "a string"),
	[KEY_TYPE] = KEY("type", STRING, "file, dir, link or other"),
	[KEY_MODE] = KEY("mode", STRING | NUMBER, MODE),
	[KEY_INO] = KEY("ino", NUMBER, "a number"),
	[KEY_UID] = KEY("uid", NUMBER, "a user's number"),
	[KEY_GID] = KEY("gid", NUMBER, "a group's number"),
	[KEY_ATIME] = KEY("atime_ns", NUMBER, "whole nanoseconds"),
	[KEY_MTIME] = KEY("mtime_ns", NUMBER, "whole nanoseconds"),
	[KEY_CTIME] = KEY("ctime_ns", NUMBER, "a number"),
	[KEY_VALUE] = KEY("value", STRING | NUMBER, "a string, or a number in plain digits"),
	[KEY_TARGET] = KEY("target", STRING, "a string"),
	[KEY_ERRNO] = KEY("errno", STRING | NUMBER, ERRNO "4095"),
	[KEY_SKIPPED] = KEY("skipped", BOOLEAN, "true or false"),
	[KEY_READ_ERRNO] = KEY("read_errno", STRING | NUMBER, ERRNO "133"),
	[KEY_WRITE_ERRNO] = KEY("write_errno", STRING | NUMBER, ERRNO "133"),
	[KEY_BINARY] = KEY("binary", BOOLEAN, "true or false"),
	[KEY_KEEP] = KEY("keep", BOOLEAN, "true or false"),
	[KEY_DEVICE] = KEY("device", STRING, "b or c and two numbers, such as \"b 8:0\""),
	[KEY_SIZE] = KEY("size", NUMBER, "a number of bytes"),
	[KEY_EXTENTS] = KEY("extents", ARRAY,
			    "an array of [OFFSET,\"HEX\"] pairs, rising and not overlapping"),
	[KEY_FORMAT] = KEY("format", NUMBER, "a number from 2 up"),
	[KEY_AT] = KEY("at", STRING, "a path in /sys"),
	[KEY_LAST] = KEY("last", BOOLEAN, "true or false"),
	[KEY_PATH_HEX] = KEY("path_hex", STRING, HEX),
	[KEY_VALUE_HEX] = KEY("value_hex", STRING, HEX),
	[KEY_TARGET_HEX] = KEY("target_hex", STRING, HEX),
	[KEY_UDEV] = KEY("udev", STRING, "a string with no NUL in it"),
	[KEY_UDEV_HEX] = KEY("udev_hex", STRING, HEX ", none of them 00"),
	[KEY_NODE_MODE] = KEY("node_mode", STRING | NUMBER, MODE),
	[KEY_NODE_UID] = KEY("node_uid", NUMBER, "a user's number"),
	[KEY_NODE_GID] = KEY("node_gid", NUMBER, "a group's number"),
	[KEY_SUBSYSTEM] = KEY("subsystem", STRING, "a name of letters, digits, - and _"),
	[KEY_ATTRIBUTES] = KEY("attributes", OBJECT, MEMBERS),
	[KEY_PROPERTIES] = KEY("properties", OBJECT, MEMBERS),
	[KEY_TAGS] = KEY("tags", ARRAY | STRING, "an array of names of letters, digits, - and _"),
	[KEY_NODE] = KEY("node", STRING, "a path in /dev, with no space"),
	[KEY_LINKS] = KEY("links", ARRAY | STRING, "an array of paths in /dev, with no spaces"),
	[KEY_UNKNOWN] = KEY("", 0, NULL),
};

bool bad_value(const struct parser *parser)
{
	return refuse(parser, "\"%s\" must be %s", keys[parser->key].name,
		      keys[parser->key].expected);
}

bool take_integer(const struct parser *parser, struct token token, long long max, long long *to)
{
	return (typed_integer(token.text, token.len, to) && *to >= 0 && *to <= max) ||
	       bad_value(parser);
}

static bool take_errno(const struct parser *parser, struct token token, int max, int *error)
{
	long long number;

	if (!typed_errno(token.text, token.len, &number) || number < 1 || number > max)
		return bad_value(parser);
	*error = number;
	return true;
}

bool take_mode(const struct parser *parser, struct token token, mode_t *mode)
{
	if (!typed_mode(token.text, token.len, mode))
		return bad_value(parser);
	/* A program that writes 0644 as JSON makes 420 of it. Few modes give the owner least. */
	if (token.type == NUMBER && *token.text != '0' &&
	    ((*mode >> 3 | *mode) & ~(*mode >> 6) & 7))
		return refuse(parser, "the mode %.*s may be meant as decimal; write it as a string"
			      " of octal digits, such as \"0644\"", (int)token.len, token.text);
	return true;
}

static struct timespec time_of(long long ns)
{
	long long rest = ns % NS_PER_SECOND;

	if (rest < 0)
		return (struct timespec){ ns / NS_PER_SECOND - 1, rest + NS_PER_SECOND };
	return (struct timespec){ ns / NS_PER_SECOND, rest };
}

static bool parse_type(const char *text, size_t len, mode_t *type)
{
	static const struct { const char *name; mode_t type; } types[] = {
		{ "file", S_IFREG }, { "dir", S_IFDIR }, { "link", S_IFLNK },
		{ "other", S_IFIFO }, { }
	};

	for (int i = 0; types[i].name; i++) {
		*type = types[i].type;
		if (strlen(types[i].name) == len && !memcmp(types[i].name, text, len))
			return true;
	}
	return false;
}

static bool take_boolean(struct parser *parser, bool truth)
{
	if (parser->key == KEY_BINARY)
		parser->entry.marks.binary = truth ? MARK_YES : MARK_NO;
	else if (parser->key == KEY_KEEP)
		parser->entry.marks.keep = truth ? MARK_YES : MARK_NO;
	else if (!truth)
		parser->denied |= BIT(parser->key);
	else if (parser->key == KEY_SKIPPED)
		parser->entry.error = ERRNO_OF_UNREAD;
	return true;
}

static bool take_number(struct parser *parser, struct token token)
{
	struct tree_entry *entry = &parser->entry;
	long long number;

	if (!typed_integer(token.text, token.len, &number))
		return bad_value(parser);
	switch (parser->key) {
	case KEY_ATIME:
	case KEY_MTIME:
		entry->times[parser->key == KEY_MTIME] = time_of(number);
		return true;
	case KEY_FORMAT:
		if (number > RECORDING_FORMAT)
			return refuse(parser, "its \"format\" needs a newer revfsctl");
		return number >= 2 || bad_value(parser);
	case KEY_SIZE:
		entry->marks.size = number;
		return number >= 0 || bad_value(parser);
	default:
		*(parser->key == KEY_UID ? &entry->uid : &entry->gid) = number;
		return (number >= 0 && number <= UINT32_MAX) || bad_value(parser);
	}
}

static bool take_extent_part(struct parser *parser, struct token token)
{
	static const enum token_type parts[] = { NUMBER, STRING, 0 };
	long long offset;

	if (parser->depth < EXTENT_DEPTH) {
		parser->nr_parts = 0;
		return token.type == ARRAY || bad_value(parser);
	}
	if (token.type != parts[parser->nr_parts++])
		return bad_value(parser);
	if (token.type == NUMBER) {
		if (!take_integer(parser, token, LLONG_MAX, &offset))
			return false;
		if ((unsigned long long)offset < parser->offset)
			return bad_value(parser);
		parser->offset = offset;
		return true;
	}
	if (!decode_hex(&parser->bytes, token.text, token.len))
		return bad_value(parser);
	extent_add(&parser->extents, parser->offset, parser->bytes.data, parser->bytes.len);
	parser->offset += parser->bytes.len;
	return true;
}

bool entry_end_value(struct parser *parser)
{
	return parser->key != KEY_EXTENTS || parser->depth < EXTENT_DEPTH ||
	       parser->nr_parts == 2 || bad_value(parser);
}

static bool take_at(struct parser *parser, struct token token)
{
	struct layer *layer = parser->layer;
	const char *at = recording_copy(layer->recording, token.text, token.len);

	if (strlen(at) != token.len || !is_within(at, SYS_DIR))
		return bad_value(parser);
	parser->nr_placed += !layer->at || !strcmp(layer->at, at);
	layer->at = at;
	return true;
}

bool entry_take(struct parser *parser, struct token token)
{
	struct buffer *bytes = BIT(parser->key) & PATHS ? &parser->path : &parser->value;
	struct tree_entry *entry = &parser->entry;

	/* An unknown key is refused later. */
	if (parser->key == KEY_UNKNOWN)
		return true;
	if (parser->depth == 1 && !(token.type & keys[parser->key].takes))
		return bad_value(parser);
	if (BIT(parser->key) & DEVICE_KEYS)
		return device_take(parser, token);
	switch (parser->key) {
	case KEY_INO:
	case KEY_CTIME:
		/* A new file's inode number and ctime cannot be chosen, so ignore them. */
		return true;
	case KEY_TYPE:
		return parse_type(token.text, token.len, &parser->type) || bad_value(parser);
	case KEY_MODE:
		return take_mode(parser, token, &entry->mode);
	case KEY_ERRNO:
		return take_errno(parser, token, MAX_ERRNO, &entry->error);
	case KEY_READ_ERRNO:
		return take_errno(parser, token, EHWPOISON, &entry->marks.read_errno);
	case KEY_WRITE_ERRNO:
		return take_errno(parser, token, EHWPOISON, &entry->marks.write_errno);
	case KEY_DEVICE:
		return marks_take(&entry->marks, REVFS_MARK_DEVICE, token.text, token.len) ||
		       bad_value(parser);
	case KEY_EXTENTS:
		return take_extent_part(parser, token);
	case KEY_AT:
		return take_at(parser, token);
	case KEY_PATH_HEX:
	case KEY_VALUE_HEX:
	case KEY_TARGET_HEX:
		return decode_hex(bytes, token.text, token.len) || bad_value(parser);
	default:
		break;
	}
	if (token.type == BOOLEAN)
		return take_boolean(parser, token.len);
	if (token.type == STRING) {
		buffer_add(bytes, token.text, token.len);
		return true;
	}
	if (parser->key != KEY_VALUE)
		return take_number(parser, token);
	if (!typed_digits(bytes, token.text, token.len))
		return bad_value(parser);
	buffer_add_string(bytes, "\n");
	return true;
}

static enum key find_key(enum key previous, const char *name, size_t len)
{
	enum key key = previous;

	for (int i = 0; i < KEY_UNKNOWN; i++) {
		key = key + 1 < KEY_UNKNOWN ? key + 1 : KEY_PATH;
		if (keys[key].len == len && !memcmp(keys[key].name, name, len))
			return key;
	}
	return KEY_UNKNOWN;
}

/* How many letters must be added to or taken from @name to make @key of it. */
static size_t distance(const struct key_info *key, const char *name, size_t len)
{
	/* For each prefix of the key, the most letters that it shares, in order, with @name. */
	size_t shared[MAX_KEY_LEN + 1] = { };

	for (size_t i = 0; i < len; i++) {
		size_t diagonal = 0;

		for (size_t j = 1; j <= key->len; j++) {
			size_t before = shared[j];

			if (tolower((unsigned char)name[i]) == key->name[j - 1])
				shared[j] = diagonal + 1;
			else
				shared[j] = MAX(before, shared[j - 1]);
			diagonal = before;
		}
	}
	return len + key->len - 2 * shared[key->len];
}

/* Refuse the key only at the object's end: a newer "format" there would be the real cause. */
static void note_unknown_key(struct parser *parser, const char *name, size_t len)
{
	const struct key_info *nearest = keys;

	if (parser->unknown.len)
		return;
	for (const struct key_info *key = keys; key < keys + KEY_UNKNOWN; key++) {
		if (distance(key, name, len) < distance(nearest, name, len))
			nearest = key;
	}
	buffer_add_string(&parser->unknown, "unknown key \"");
	escape_text(&parser->unknown, name, len);
	buffer_printf(&parser->unknown, "\"; the nearest is \"%s\"", nearest->name);
	parser->unknown_line = parser->layer->here.line;
}

bool entry_key(struct parser *parser, const char *name, size_t len)
{
	if (parser->depth > 1) {
		parser->device.name.len = 0;
		buffer_add(&parser->device.name, name, len);
		return true;
	}
	parser->key = find_key(parser->key, name, len);
	if (parser->key == KEY_UNKNOWN) {
		note_unknown_key(parser, name, len);
		return true;
	}
	if (parser->seen & BIT(parser->key))
		return refuse(parser, "\"%s\" is given twice", keys[parser->key].name);
	parser->seen |= BIT(parser->key);
	return true;
}

const char *entry_key_name(const struct parser *parser)
{
	return keys[parser->key].name;
}

void entry_begin(struct parser *parser)
{
	if (parser->seen & DEVICE_KEYS || !parser->line)
		device_begin(&parser->device);
	parser->line = parser->layer->here.line;
	parser->key = KEY_UNKNOWN;
	parser->seen = parser->denied = 0;
	parser->offset = 0;
	parser->entry = entry_with_mode(0);
	parser->path.len = parser->value.len = parser->extents.len = 0;
}

/* What is wrong with the object's keys taken together, or NULL. */
static const char *check_keys(struct parser *parser)
{
	const struct extent *first = extent_next(&parser->extents, NULL);
	uint64_t seen = parser->seen, contents = seen & (VALUES | TARGETS | FAILURES);
	const struct marks *marks = &parser->entry.marks;

	if (!(seen & PATHS) || (seen & PATHS) == PATHS)
		return "an entry needs one \"path\"";
	if (!parser->type && !(seen & ACCESS))
		return "an entry needs a \"type\", a \"value\" or a \"target\"";
	if (contents & (contents - 1))
		return "only one of \"value\", \"target\", \"errno\" and \"skipped\" may be given";
	if ((seen & DEVICE_LINE_KEYS) && !S_ISDIR(parser->type))
		return "a device is a directory; its files go under \"attributes\"";
	if ((seen & DEVICE_KEYS) && !S_ISDIR(parser->type) &&
	    strcmp(last_name(buffer_string(&parser->path)), "uevent"))
		return "only a device and its uevent can have \"udev\" and the keys of a node";
	if (!S_ISREG(parser->type) && (seen & (VALUES | MARKS)))
		return "only a file can have a value or marks";
	if (S_ISDIR(parser->type) && (seen & FAILURES))
		return "a directory cannot have \"errno\" or \"skipped\"";
	if (S_ISLNK(parser->type) ? !contents : seen & TARGETS)
		return "a link, and only a link, has a \"target\"";
	if (marks->size && (marks->binary != MARK_YES || marks->size < parser->value.len))
		return "\"size\" needs \"binary\":true, and cannot be less than the value's length";
	if (first && (first->offset < parser->value.len || parser->offset > marks->size))
		return "\"extents\" must lie between the value's end and \"size\"";
	return NULL;
}

/* A recording that is written by hand can leave out what is obvious. */
static mode_t obvious_type(uint64_t seen)
{
	if (seen & TARGETS)
		return S_IFLNK;
	if (seen & (VALUES | FAILURES | MARKS))
		return S_IFREG;
	return seen & DEVICE_KEYS ? S_IFDIR : 0;
}

static bool add_entry(struct parser *parser)
{
	struct tree_entry *entry = &parser->entry;
	uint64_t seen = parser->seen;
	const char *problem;
	struct node *node;

	if (!(seen & BIT(KEY_TYPE)))
		parser->type = obvious_type(seen);
	if (!(seen & BIT(KEY_MODE)))
		entry->mode = S_ISDIR(parser->type) ? 0755 : 0644;
	problem = check_keys(parser);
	if (problem)
		return refuse(parser, "%s", problem);
	if (S_ISFIFO(parser->type) || (S_ISLNK(parser->type) && entry->error)) {
		report_line(parser->layer, parser->line, "warning: left out: %s",
			    S_ISLNK(parser->type) ? "the link's target was not recorded" :
						    NO_SPECIAL_FILES);
		return true;
	}
	entry->mode |= parser->type;
	entry->value = buffer_string(&parser->value);
	entry->len = parser->value.len;
	entry->extents = parser->extents;
	node = layer_add(parser->layer, parser->line, buffer_string(&parser->path),
			 parser->path.len, entry);
	if (!node)
		return false;
	node->lacks_mode = !(seen & BIT(KEY_MODE));
	node->lacks_contents = !(seen & (VALUES | TARGETS | FAILURES | SIZES));
	return !(seen & DEVICE_KEYS) || device_end(parser);
}

bool entry_end(struct parser *parser)
{
	if (parser->unknown.len) {
		parser->line = parser->unknown_line;
		return refuse(parser, "%s", buffer_string(&parser->unknown));
	}
	parser->seen &= ~parser->denied;
	if (parser->seen & BIT(KEY_FORMAT)) {
		parser->open_dumps++;
		parser->nr_dumps++;
	}
	if (parser->seen & BIT(KEY_LAST)) {
		parser->open_dumps--;
		parser->last_line = parser->line;
	}
	/* These may stand alone, as in the dump of an empty directory. */
	return (parser->seen && !(parser->seen & ~ENDS)) || add_entry(parser);
}
