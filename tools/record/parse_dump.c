// SPDX-License-Identifier: GPL-2.0
/*
 * Reading what "dump --json" prints. YAJL calls back for each token and builds no document,
 * which would cost more than making the file does. Its callbacks return 0 to stop the parse.
 */
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdint.h>
#include <sys/param.h>
#include <yajl/yajl_parse.h>

#include "lib/clock.h"
#include "lib/escape.h"
#include "recording.h"

#define MAX_ERRNO	4095
#define MAX_KEY_LEN	15
/* An extent is an array in an array in an entry. */
#define EXTENT_DEPTH	3

/* These are in the order that dump prints them, so find_key() usually needs one try. */
enum key {
	KEY_PATH, KEY_TYPE, KEY_MODE, KEY_INO, KEY_UID, KEY_GID, KEY_ATIME, KEY_MTIME, KEY_CTIME,
	KEY_VALUE, KEY_TARGET, KEY_ERRNO, KEY_SKIPPED, KEY_READ_ERRNO, KEY_WRITE_ERRNO, KEY_BINARY,
	KEY_KEEP, KEY_SIZE, KEY_EXTENTS, KEY_FORMAT, KEY_LAST, KEY_PATH_HEX, KEY_VALUE_HEX,
	KEY_TARGET_HEX, KEY_UNKNOWN
};

#define BIT(key)	(1U << (key))
#define PATHS		(BIT(KEY_PATH) | BIT(KEY_PATH_HEX))
#define VALUES		(BIT(KEY_VALUE) | BIT(KEY_VALUE_HEX))
#define TARGETS		(BIT(KEY_TARGET) | BIT(KEY_TARGET_HEX))
#define FAILURES	(BIT(KEY_ERRNO) | BIT(KEY_SKIPPED))
#define MARKS		(BIT(KEY_READ_ERRNO) | BIT(KEY_WRITE_ERRNO) | BIT(KEY_BINARY) | \
			 BIT(KEY_KEEP) | BIT(KEY_SIZE) | BIT(KEY_EXTENTS))
#define ENDS		(BIT(KEY_FORMAT) | BIT(KEY_LAST))

enum takes { TAKES_ANY, TAKES_STRING, TAKES_NUMBER, TAKES_BOOL, TAKES_ARRAY, TAKES_NOTHING };

#define KEY(text, ...) { text, sizeof(text) - 1, __VA_ARGS__ }
#define HEX	"a string of pairs of hexadecimal digits"
#define ERRNO	"a number from 1 to 133"

static const struct key_info {
	char name[MAX_KEY_LEN + 1];
	size_t len;
	enum takes takes;
	const char *expected;
	long long min, max;
} keys[] = {
	[KEY_PATH] = KEY("path", TAKES_STRING, .expected = "a string"),
	[KEY_TYPE] = KEY("type", TAKES_STRING, .expected = "file, dir, link or other"),
	[KEY_MODE] = KEY("mode", TAKES_STRING, .expected = "a string of up to four octal digits"),
	[KEY_INO] = KEY("ino", TAKES_NUMBER, .expected = "a number"),
	[KEY_UID] = KEY("uid", TAKES_NUMBER, "a user's number", 0, UINT32_MAX),
	[KEY_GID] = KEY("gid", TAKES_NUMBER, "a group's number", 0, UINT32_MAX),
	[KEY_ATIME] = KEY("atime_ns", TAKES_NUMBER, "whole nanoseconds", LLONG_MIN, LLONG_MAX),
	[KEY_MTIME] = KEY("mtime_ns", TAKES_NUMBER, "whole nanoseconds", LLONG_MIN, LLONG_MAX),
	[KEY_CTIME] = KEY("ctime_ns", TAKES_NUMBER, .expected = "a number"),
	[KEY_VALUE] = KEY("value", TAKES_STRING, .expected = "a string"),
	[KEY_TARGET] = KEY("target", TAKES_STRING, .expected = "a string"),
	[KEY_ERRNO] = KEY("errno", TAKES_NUMBER, "a number from 1 to 4095", 1, MAX_ERRNO),
	[KEY_SKIPPED] = KEY("skipped", TAKES_BOOL, .expected = "true or false"),
	[KEY_READ_ERRNO] = KEY("read_errno", TAKES_NUMBER, ERRNO, 1, EHWPOISON),
	[KEY_WRITE_ERRNO] = KEY("write_errno", TAKES_NUMBER, ERRNO, 1, EHWPOISON),
	[KEY_BINARY] = KEY("binary", TAKES_BOOL, .expected = "true or false"),
	[KEY_KEEP] = KEY("keep", TAKES_BOOL, .expected = "true or false"),
	[KEY_SIZE] = KEY("size", TAKES_NUMBER, "a number of bytes", 0, LLONG_MAX),
	[KEY_EXTENTS] = KEY("extents", TAKES_ARRAY,
			    "an array of [OFFSET,\"HEX\"] pairs, rising and not overlapping",
			    0, LLONG_MAX),
	[KEY_FORMAT] = KEY("format", TAKES_NUMBER, "a number from 2 up", 2, LLONG_MAX),
	[KEY_LAST] = KEY("last", TAKES_BOOL, .expected = "true or false"),
	[KEY_PATH_HEX] = KEY("path_hex", TAKES_STRING, .expected = HEX),
	[KEY_VALUE_HEX] = KEY("value_hex", TAKES_STRING, .expected = HEX),
	[KEY_TARGET_HEX] = KEY("target_hex", TAKES_STRING, .expected = HEX),
	[KEY_UNKNOWN] = KEY("", .takes = TAKES_ANY),
};

struct parser {
	struct recording *recording;
	unsigned long depth;	/* 1 inside an entry's object; more inside one of its values */
	/* Dumps may have been joined or sorted, so their ends are counted, wherever they are. */
	long open_dumps;	/* each "format" adds one, and each "last" takes one away */
	unsigned long last_line;

	/* The current object. */
	unsigned long line;	/* where it starts */
	enum key key;
	unsigned int seen;	/* the BIT() of each key that it has had */
	unsigned int denied;	/* those whose value was false; they count as left out */
	mode_t type;
	struct tree_entry entry;
	struct buffer path, value, extents;
	struct buffer unknown;	/* what to say of the first key that is not known */
	unsigned long unknown_line;

	/* The current extent. */
	int nr_parts;		/* how many of its offset and its bytes have come */
	unsigned long long offset;	/* where it starts or, once its bytes have come, ends */
	struct buffer bytes;
};

/* Blame an object's first line: that it was cut short only shows on a later one. */
static unsigned long line_to_blame(const struct parser *parser)
{
	return parser->depth ? parser->line : parser->recording->line;
}

static int refuse(const struct parser *parser, const char *cause)
{
	report_line(parser->recording, line_to_blame(parser), "%s", cause);
	return 0;
}

static int bad_value(const struct parser *parser)
{
	const struct key_info *key = &keys[parser->key];

	if (!parser->depth)
		return refuse(parser, "expected a JSON object for each entry, outside any array");
	report_line(parser->recording, parser->line, "\"%s\" must be %s", key->name, key->expected);
	return 0;
}

static bool wants(const struct parser *parser, enum takes takes)
{
	static const enum takes parts[] = { TAKES_NUMBER, TAKES_STRING, TAKES_NOTHING };

	if (parser->key == KEY_EXTENTS && parser->depth == EXTENT_DEPTH)
		return parts[parser->nr_parts] == takes;
	return parser->depth && keys[parser->key].takes == takes;
}

/* A value of the wrong type is an error, except under an unknown key, which is refused later. */
static int pass_over(void *context)
{
	return wants(context, TAKES_ANY) || bad_value(context);
}

static int on_boolean(void *context, int truth)
{
	enum mark_flag flag = truth ? MARK_YES : MARK_NO;
	struct parser *parser = context;

	if (!wants(parser, TAKES_BOOL))
		return pass_over(parser);
	if (parser->key == KEY_BINARY)
		parser->entry.marks.binary = flag;
	else if (parser->key == KEY_KEEP)
		parser->entry.marks.keep = flag;
	else if (!truth)
		parser->denied |= BIT(parser->key);
	else if (parser->key == KEY_SKIPPED)
		parser->entry.error = ERRNO_OF_UNREAD;
	return 1;
}

static struct timespec time_of(long long ns)
{
	long long rest = ns % NS_PER_SECOND;

	if (rest < 0)
		return (struct timespec){ ns / NS_PER_SECOND - 1, rest + NS_PER_SECOND };
	return (struct timespec){ ns / NS_PER_SECOND, rest };
}

static bool parse_integer(const char *digits, size_t len, long long *number)
{
	char text[32], *end;
	double real;

	if (len >= sizeof(text))
		return false;
	*(char *)mempcpy(text, digits, len) = '\0';
	errno = 0;
	*number = strtoll(text, &end, 10);
	if (!*end)
		return !errno;
	/* jq keeps numbers as doubles, and writes some times as 1e+18. */
	real = strtod(text, NULL);
	if (!(real > LLONG_MIN && real < (double)LLONG_MAX))
		return false;
	*number = real;
	return *number == real;
}

static int on_number(void *context, const char *digits, size_t len)
{
	struct parser *parser = context;
	const struct key_info *key = &keys[parser->key];
	struct tree_entry *entry = &parser->entry;
	long long number;

	if (!wants(parser, TAKES_NUMBER))
		return pass_over(parser);
	/* A new file's inode number and ctime cannot be chosen, so ignore them. */
	if (parser->key == KEY_INO || parser->key == KEY_CTIME)
		return 1;
	if (!parse_integer(digits, len, &number) || number < key->min || number > key->max)
		return bad_value(parser);
	switch (parser->key) {
	case KEY_UID:
		entry->uid = number;
		break;
	case KEY_GID:
		entry->gid = number;
		break;
	case KEY_ATIME:
	case KEY_MTIME:
		entry->times[parser->key == KEY_MTIME] = time_of(number);
		break;
	case KEY_ERRNO:
		entry->error = number;
		break;
	case KEY_READ_ERRNO:
		entry->marks.read_errno = number;
		break;
	case KEY_WRITE_ERRNO:
		entry->marks.write_errno = number;
		break;
	case KEY_EXTENTS:
		if ((unsigned long long)number < parser->offset)
			return bad_value(parser);
		parser->offset = number;
		parser->nr_parts++;
		break;
	case KEY_FORMAT:
		if (number > RECORDING_FORMAT)
			return refuse(parser, "its \"format\" needs a newer revfsctl");
		break;
	default:
		entry->marks.size = number;
	}
	return 1;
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

static bool parse_mode(const char *text, size_t len, mode_t *mode)
{
	*mode = 0;
	for (size_t i = 0; i < len; i++) {
		if (text[i] < '0' || text[i] > '7')
			return false;
		*mode = *mode * 8 + text[i] - '0';
	}
	return len && len <= 4;
}

static int on_string(void *context, const unsigned char *string, size_t len)
{
	const char *text = (const char *)string;
	struct parser *parser = context;
	struct buffer *bytes = BIT(parser->key) & PATHS ? &parser->path : &parser->value;

	if (!wants(parser, TAKES_STRING))
		return pass_over(parser);
	switch (parser->key) {
	case KEY_TYPE:
		return parse_type(text, len, &parser->type) || bad_value(parser);
	case KEY_MODE:
		return parse_mode(text, len, &parser->entry.mode) || bad_value(parser);
	case KEY_PATH_HEX:
	case KEY_VALUE_HEX:
	case KEY_TARGET_HEX:
		return decode_hex(bytes, text, len) || bad_value(parser);
	case KEY_EXTENTS:
		if (!decode_hex(&parser->bytes, text, len))
			return bad_value(parser);
		extent_add(&parser->extents, parser->offset, parser->bytes.data, parser->bytes.len);
		parser->offset += parser->bytes.len;
		parser->nr_parts++;
		return 1;
	default:
		buffer_add(bytes, text, len);
		return 1;
	}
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
	parser->unknown_line = parser->recording->line;
}

static int on_key(void *context, const unsigned char *name, size_t len)
{
	struct parser *parser = context;

	if (parser->depth > 1)
		return 1;
	parser->key = find_key(parser->key, (const char *)name, len);
	if (parser->key == KEY_UNKNOWN) {
		note_unknown_key(parser, (const char *)name, len);
		return 1;
	}
	if (parser->seen & BIT(parser->key)) {
		report_line(parser->recording, parser->line, "\"%s\" is given twice",
			    keys[parser->key].name);
		return 0;
	}
	parser->seen |= BIT(parser->key);
	return 1;
}

static int on_array_start(void *context)
{
	struct parser *parser = context;

	if (!wants(parser, TAKES_ARRAY) && !pass_over(parser))
		return 0;
	parser->nr_parts = 0;
	parser->depth++;
	return 1;
}

static int on_object_start(void *context)
{
	struct parser *parser = context;

	if (parser->depth)
		return pass_over(parser) && ++parser->depth;
	parser->depth = 1;
	parser->line = parser->recording->line;
	parser->key = KEY_UNKNOWN;
	parser->seen = parser->denied = 0;
	parser->offset = 0;
	parser->entry = entry_with_mode(0);
	parser->path.len = parser->value.len = parser->extents.len = 0;
	return 1;
}

/* What is wrong with the object's keys taken together, or NULL. */
static const char *check_keys(const struct parser *parser)
{
	const struct extent *first = extent_next(&parser->extents, NULL);
	const struct marks *marks = &parser->entry.marks;
	unsigned int seen = parser->seen, contents = seen & (VALUES | TARGETS | FAILURES);

	if (__builtin_popcount(seen & PATHS) != 1)
		return "an entry needs one \"path\"";
	if (!parser->type)
		return "an entry needs a \"type\", a \"value\" or a \"target\"";
	if (__builtin_popcount(contents) > 1)
		return "only one of \"value\", \"target\", \"errno\" and \"skipped\" may be given";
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

static int add_entry(struct parser *parser)
{
	struct tree_entry *entry = &parser->entry;
	unsigned int seen = parser->seen;
	const char *problem;

	/* A recording that is written by hand can leave out what is obvious. */
	if (!(seen & BIT(KEY_TYPE)))
		parser->type = seen & TARGETS ? S_IFLNK : seen & (VALUES | FAILURES | MARKS) ?
			       S_IFREG : 0;
	if (!(seen & BIT(KEY_MODE)))
		entry->mode = S_ISDIR(parser->type) ? 0755 : 0644;
	problem = check_keys(parser);
	if (problem)
		return refuse(parser, problem);
	if (S_ISFIFO(parser->type) || (S_ISLNK(parser->type) && entry->error)) {
		report_line(parser->recording, parser->line, "warning: left out: %s",
			    S_ISLNK(parser->type) ? "the link's target was not recorded" :
						    "revfs has no devices, FIFOs or sockets");
		return 1;
	}
	entry->mode |= parser->type;
	entry->value = buffer_string(&parser->value);
	entry->len = parser->value.len;
	entry->extents = parser->extents;
	return !recording_add(parser->recording, parser->line, buffer_string(&parser->path),
			      parser->path.len, entry);
}

static int end_object(struct parser *parser)
{
	if (parser->unknown.len) {
		report_line(parser->recording, parser->unknown_line, "%s",
			    buffer_string(&parser->unknown));
		return 0;
	}
	parser->seen &= ~parser->denied;
	if (parser->seen & BIT(KEY_FORMAT))
		parser->open_dumps++;
	if (parser->seen & BIT(KEY_LAST)) {
		parser->open_dumps--;
		parser->last_line = parser->line;
	}
	/* "format" and "last" may stand alone, as in the dump of an empty directory. */
	if (parser->seen && !(parser->seen & ~ENDS))
		return 1;
	return add_entry(parser);
}

static int on_end(void *context)
{
	struct parser *parser = context;

	if (parser->key == KEY_EXTENTS && parser->depth == EXTENT_DEPTH && parser->nr_parts < 2)
		return bad_value(parser);
	if (parser->depth == 1 && !end_object(parser))
		return 0;
	parser->depth--;
	return 1;
}

static const yajl_callbacks callbacks = {
	.yajl_null = pass_over,
	.yajl_boolean = on_boolean,
	.yajl_number = on_number,
	.yajl_string = on_string,
	.yajl_start_map = on_object_start,
	.yajl_map_key = on_key,
	.yajl_end_map = on_end,
	.yajl_start_array = on_array_start,
	.yajl_end_array = on_end,
};

/* Give YAJL @len bytes of the line. If a callback stops the parse, it has reported why. */
static int feed(struct parser *parser, yajl_handle yajl, size_t len)
{
	yajl_status status = yajl_parse(yajl, (const unsigned char *)parser->recording->text, len);

	if (status == yajl_status_error) {
		char *message = (char *)yajl_get_error(yajl, 0, NULL, 0);

		report_line(parser->recording, line_to_blame(parser), "bad JSON: %.*s",
			    (int)strcspn(message, "\n"), message);
		yajl_free_error(yajl, (unsigned char *)message);
	}
	return status == yajl_status_ok ? 0 : -1;
}

#define HIGH_SURROGATE	"89abAB"
#define LOW_SURROGATE	"cdefCDEF"
#define ESCAPE_LEN	6

/* Whether @json starts with \uD and one of those @digits. */
static bool is_surrogate(const char *json, const char *digits)
{
	return json[0] == '\\' && json[1] == 'u' && (json[2] == 'd' || json[2] == 'D') &&
	       json[3] && strchr(digits, json[3]) && json[4] && json[5];
}

/* The first \uXXXX in a line of JSON that is half of a surrogate pair by itself, or NULL. */
static const char *find_lone_surrogate(const char *json)
{
	while ((json = strchr(json, '\\')) && json[1]) {
		if (!is_surrogate(json, HIGH_SURROGATE LOW_SURROGATE))
			json += 2;
		else if (is_surrogate(json, HIGH_SURROGATE) &&
			 is_surrogate(json + ESCAPE_LEN, LOW_SURROGATE))
			json += 2 * ESCAPE_LEN;
		else
			return json;
	}
	return NULL;
}

static int parse_line(struct parser *parser, yajl_handle yajl)
{
	struct recording *recording = parser->recording;
	/* YAJL would silently turn a lone surrogate into other bytes. */
	const char *lone = find_lone_surrogate(recording->text);

	if (!lone) {
		/* Restore the newline, so that an unclosed string fails on its own line. */
		recording->text[recording->len] = '\n';
		return feed(parser, yajl, recording->len + !feof(recording->file));
	}
	/* Parse as far as the surrogate, to learn which key it is under. */
	if (feed(parser, yajl, lone - recording->text))
		return -1;
	return report_line(recording, recording->line,
			   "a lone surrogate, \\u%04lx, after the key \"%s\"; bytes that are not"
			   " UTF-8 go under path_hex, value_hex or target_hex",
			   strtoul(strndupa(lone + 2, 4), NULL, 16), keys[parser->key].name);
}

static int check_ends(const struct parser *parser)
{
	const struct recording *recording = parser->recording;

	if (parser->open_dumps > 0)
		return report_line(recording, recording->line,
				   "cut short: a dump has no \"last\":true; if it was trimmed on"
				   " purpose, add the line {\"last\":true}");
	if (parser->open_dumps < 0)
		return report_line(recording, parser->last_line,
				   "a dump ends here whose first line is missing; if it was trimmed"
				   " on purpose, add the line {\"format\":2}");
	return 0;
}

static int parse_lines(struct parser *parser, yajl_handle yajl)
{
	yajl_status status;

	while (parser->recording->text) {
		if (parse_line(parser, yajl) || recording_next_line(parser->recording))
			return -1;
	}
	status = yajl_complete_parse(yajl);
	if (status == yajl_status_error)
		return report_line(parser->recording, line_to_blame(parser),
				   "cut short: the file ends inside this line's object");
	return status == yajl_status_ok ? check_ends(parser) : -1;
}

int parse_dump(struct recording *recording)
{
	struct parser parser = { .recording = recording };
	yajl_handle yajl = yajl_alloc(&callbacks, NULL, &parser);
	int err;

	yajl_config(yajl, yajl_allow_multiple_values, 1);
	err = parse_lines(&parser, yajl);
	yajl_free(yajl);
	free(parser.unknown.data);
	free(parser.bytes.data);
	free(parser.extents.data);
	free(parser.path.data);
	free(parser.value.data);
	return err;
}
