// SPDX-License-Identifier: GPL-2.0
/*
 * Reading what "dump --json" prints. YAJL calls back for each token and builds no document,
 * which would cost more than making the file does. Its callbacks give 0 to stop the parse.
 */
#include <errno.h>
#include <limits.h>
#include <search.h>
#include <stdint.h>
#include <yajl/yajl_parse.h>

#include "clock.h"
#include "effects.h"
#include "escape.h"
#include "recording.h"

#define MAX_ERRNO	4095
#define MAX_SIZE	(1LL << 40)

/* In the order that dump prints them, which is where the search for the next one starts. */
enum key {
	KEY_PATH, KEY_TYPE, KEY_MODE, KEY_INO, KEY_UID, KEY_GID, KEY_ATIME, KEY_MTIME, KEY_CTIME,
	KEY_VALUE, KEY_TARGET, KEY_ERRNO, KEY_SKIPPED, KEY_READ_ERRNO, KEY_WRITE_ERRNO, KEY_BINARY,
	KEY_KEEP, KEY_SIZE, KEY_PATH_HEX, KEY_VALUE_HEX, KEY_TARGET_HEX, KEY_UNKNOWN
};

#define BIT(key)	(1U << (key))
#define PATHS		(BIT(KEY_PATH) | BIT(KEY_PATH_HEX))
#define VALUES		(BIT(KEY_VALUE) | BIT(KEY_VALUE_HEX))
#define TARGETS		(BIT(KEY_TARGET) | BIT(KEY_TARGET_HEX))
#define FAILURES	(BIT(KEY_ERRNO) | BIT(KEY_SKIPPED))
#define MARKS		(BIT(KEY_READ_ERRNO) | BIT(KEY_WRITE_ERRNO) | BIT(KEY_BINARY) | \
			 BIT(KEY_KEEP) | BIT(KEY_SIZE))

enum takes { TAKES_ANY, TAKES_STRING, TAKES_NUMBER, TAKES_BOOL };

#define KEY(text, ...) { text, sizeof(text) - 1, __VA_ARGS__ }
#define HEX	"a string of pairs of hexadecimal digits"
#define ERRNO	"a number from 1 to 133"

static const struct key_info {
	const char *name;
	size_t len;
	enum takes takes;
	const char *expected;
	long long min, max;
} keys[] = {
	[KEY_PATH] = KEY("path", TAKES_STRING, .expected = "a string"),
	[KEY_TYPE] = KEY("type", TAKES_STRING, .expected = "file, dir, link or other"),
	[KEY_MODE] = KEY("mode", TAKES_STRING, .expected = "a string of up to four octal digits"),
	[KEY_INO] = KEY("ino", .takes = TAKES_ANY),
	[KEY_UID] = KEY("uid", TAKES_NUMBER, "a user's number", 0, UINT32_MAX),
	[KEY_GID] = KEY("gid", TAKES_NUMBER, "a group's number", 0, UINT32_MAX),
	[KEY_ATIME] = KEY("atime_ns", TAKES_NUMBER, "whole nanoseconds", LLONG_MIN, LLONG_MAX),
	[KEY_MTIME] = KEY("mtime_ns", TAKES_NUMBER, "whole nanoseconds", LLONG_MIN, LLONG_MAX),
	[KEY_CTIME] = KEY("ctime_ns", .takes = TAKES_ANY),
	[KEY_VALUE] = KEY("value", TAKES_STRING, .expected = "a string"),
	[KEY_TARGET] = KEY("target", TAKES_STRING, .expected = "a string"),
	[KEY_ERRNO] = KEY("errno", TAKES_NUMBER, "a number from 1 to 4095", 1, MAX_ERRNO),
	[KEY_SKIPPED] = KEY("skipped", TAKES_BOOL, .expected = "true or false"),
	[KEY_READ_ERRNO] = KEY("read_errno", TAKES_NUMBER, ERRNO, 1, EHWPOISON),
	[KEY_WRITE_ERRNO] = KEY("write_errno", TAKES_NUMBER, ERRNO, 1, EHWPOISON),
	[KEY_BINARY] = KEY("binary", TAKES_BOOL, .expected = "true or false"),
	[KEY_KEEP] = KEY("keep", TAKES_BOOL, .expected = "true or false"),
	[KEY_SIZE] = KEY("size", TAKES_NUMBER, "a number of bytes, up to 2^40", 0, MAX_SIZE),
	[KEY_PATH_HEX] = KEY("path_hex", TAKES_STRING, .expected = HEX),
	[KEY_VALUE_HEX] = KEY("value_hex", TAKES_STRING, .expected = HEX),
	[KEY_TARGET_HEX] = KEY("target_hex", TAKES_STRING, .expected = HEX),
	[KEY_UNKNOWN] = KEY("", .takes = TAKES_ANY),
};

struct parser {
	struct recording *recording;
	unsigned long depth;	/* 1 inside an entry's object; more in an unknown value */
	void *unknown;		/* a tsearch() tree of the keys that have had a warning */

	/* The present object. */
	unsigned long line;	/* where it starts */
	enum key key;
	unsigned int seen;	/* the BIT() of each key */
	mode_t type;
	struct tree_entry entry;
	struct buffer path, value;
};

/* An object that was cut short is only found out on the next line, but the fault is its own. */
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
	return parser->depth && keys[parser->key].takes == takes;
}

/* For a value that the present key has no use for. */
static int pass_over(void *context)
{
	return wants(context, TAKES_ANY) || bad_value(context);
}

static int on_boolean(void *context, int truth)
{
	enum answer answer = truth ? ANSWER_YES : ANSWER_NO;
	struct parser *parser = context;

	if (!wants(parser, TAKES_BOOL))
		return pass_over(parser);
	if (parser->key == KEY_BINARY)
		parser->entry.marks.binary = answer;
	else if (parser->key == KEY_KEEP)
		parser->entry.marks.keep = answer;
	else if (truth)
		parser->entry.error = ERRNO_OF_UNREAD;
	else
		parser->seen &= ~BIT(KEY_SKIPPED);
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

static int compare_keys(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* A later release may add keys, so it is no error. But it may be a mark that is misspelt. */
static void warn_of_key(struct parser *parser, const char *name, size_t len)
{
	struct buffer text = { };

	escape_text(&text, name, len);
	if (tfind(buffer_string(&text), &parser->unknown, compare_keys)) {
		free(text.data);
		return;
	}
	if (!tsearch(text.data, &parser->unknown, compare_keys))
		out_of_memory();
	report_line(parser->recording, parser->line, "warning: ignoring the unknown key \"%s\"",
		    text.data);
}

static int on_key(void *context, const unsigned char *name, size_t len)
{
	struct parser *parser = context;

	if (parser->depth > 1)
		return 1;
	parser->key = find_key(parser->key, (const char *)name, len);
	if (parser->key == KEY_UNKNOWN) {
		warn_of_key(parser, (const char *)name, len);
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

	return pass_over(parser) && ++parser->depth;
}

static int on_object_start(void *context)
{
	struct parser *parser = context;

	if (parser->depth)
		return on_array_start(parser);
	parser->depth = 1;
	parser->line = parser->recording->line;
	parser->key = KEY_UNKNOWN;
	parser->seen = 0;
	parser->entry = entry_with_mode(0);
	parser->path.len = parser->value.len = 0;
	return 1;
}

/* What is wrong with the object's keys taken together, or NULL. */
static const char *check_keys(const struct parser *parser)
{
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
	if (S_ISLNK(parser->type) ? !contents : seen & TARGETS)
		return "a link, and only a link, has a \"target\"";
	if (marks->size && (marks->binary != ANSWER_YES || marks->size < parser->value.len))
		return "\"size\" needs \"binary\":true, and cannot be less than the value's length";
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
	return !recording_add(parser->recording, parser->line, buffer_string(&parser->path),
			      parser->path.len, entry);
}

static int on_end(void *context)
{
	struct parser *parser = context;
	int go_on = parser->depth > 1 || add_entry(parser);

	parser->depth--;
	return go_on;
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

/* A callback that stopped the parse has said why. */
static int check_status(struct parser *parser, yajl_handle yajl, yajl_status status)
{
	if (status == yajl_status_error) {
		char *message = (char *)yajl_get_error(yajl, 0, NULL, 0);

		report_line(parser->recording, line_to_blame(parser), "bad JSON: %.*s",
			    (int)strcspn(message, "\n"), message);
		yajl_free_error(yajl, (unsigned char *)message);
	}
	return status == yajl_status_ok ? 0 : -1;
}

int parse_dump(struct recording *recording)
{
	struct parser parser = { .recording = recording };
	yajl_handle yajl = yajl_alloc(&callbacks, NULL, &parser);
	int err = 0;

	yajl_config(yajl, yajl_allow_multiple_values, 1);
	while (!err && recording->text) {
		/* With its newline back, a string that is cut short ends on its own line. */
		recording->text[recording->len] = '\n';
		err = check_status(&parser, yajl, yajl_parse(yajl, (unsigned char *)recording->text,
							     recording->len + 1)) ?:
		      recording_next_line(recording);
	}
	err = err ?: check_status(&parser, yajl, yajl_complete_parse(yajl));
	yajl_free(yajl);
	tdestroy(parser.unknown, free);
	free(parser.path.data);
	free(parser.value.data);
	return err;
}
