// SPDX-License-Identifier: GPL-2.0
/*
 * The structure of a recording in JSON: objects, by themselves or in an array. YAJL calls back for
 * each token and builds no document, which would cost more than making the file does.
 * Its callbacks return 0 to stop the parse.
 */
#include <ctype.h>
#include <sys/param.h>
#include <yajl/yajl_parse.h>

#include "lib/escape.h"
#include "parser.h"

/* How much of a line a message shows, on either side of a mistake. */
#define CONTEXT_LEN 12

/* Blame an object's first line: that it was cut short only shows on a later one. */
static unsigned long line_to_blame(const struct parser *parser)
{
	return parser->depth ? parser->line : parser->layer->here.line;
}

static int take(struct parser *parser, enum token_type type, const void *text, size_t len)
{
	if (parser->depth)
		return entry_take(parser, (struct token){ type, text, len });
	report_at(parser->layer->here, "expected a JSON object for each entry");
	return 0;
}

static int on_null(void *parser)
{
	return take(parser, NOTHING, "", 0);
}

static int on_boolean(void *parser, int truth)
{
	return take(parser, BOOLEAN, "", truth);
}

static int on_string(void *parser, const unsigned char *text, size_t len)
{
	return take(parser, STRING, text, len);
}

/*
 * JSON has no 0644 or 0x8086, and YAJL ends such a number after its 0. It has not yet read on in
 * the line, so take the whole word here, and leave it only blanks.
 */
static int on_number(void *context, const char *digits, size_t len)
{
	struct parser *parser = context;
	const struct layer *layer = parser->layer;
	size_t start = (uintptr_t)digits - (uintptr_t)layer->text, end = start + len;
	int taken;

	if (len > 1 || *digits != '0' || !layer->text || start >= layer->len)
		return take(parser, NUMBER, digits, len);
	if (end + 1 < layer->len && strchr("xXo", digits[1]) && isxdigit((unsigned char)digits[2]))
		end++;
	while (end < layer->len && isxdigit((unsigned char)layer->text[end]))
		end++;
	taken = take(parser, NUMBER, digits, end - start);
	memset(layer->text + start + 1, ' ', end - start - 1);
	return taken;
}

static int on_key(void *parser, const unsigned char *name, size_t len)
{
	return entry_key(parser, (const char *)name, len);
}

static int on_array_start(void *context)
{
	struct parser *parser = context;

	if (parser->depth || parser->in_array)
		return take(parser, ARRAY, "", 0) && ++parser->depth;
	parser->in_array = true;
	return 1;
}

static int on_object_start(void *context)
{
	struct parser *parser = context;

	if (!parser->depth)
		entry_begin(parser);
	else if (!take(parser, OBJECT, "", 0))
		return 0;
	parser->depth++;
	return 1;
}

static int on_end(void *context)
{
	struct parser *parser = context;

	if (!parser->depth) {
		parser->in_array = false;
		return 1;
	}
	if (!(parser->depth == 1 ? entry_end(parser) : entry_end_value(parser)))
		return 0;
	parser->depth--;
	return 1;
}

static const yajl_callbacks callbacks = {
	.yajl_null = on_null,
	.yajl_boolean = on_boolean,
	.yajl_number = on_number,
	.yajl_string = on_string,
	.yajl_start_map = on_object_start,
	.yajl_map_key = on_key,
	.yajl_end_map = on_end,
	.yajl_start_array = on_array_start,
	.yajl_end_array = on_end,
};

/* @last is the character that YAJL has stopped after. */
static const char *syntax_hint(const char *message, char last)
{
	if (strstr(message, "in json text"))
		return "; put text in plain double quotes";
	return last == ']' || last == '}' ? "; is there a comma too many before it?" : "";
}

static void report_syntax(const struct parser *parser, yajl_handle yajl)
{
	const struct layer *layer = parser->layer;
	size_t pos = MIN(yajl_get_bytes_consumed(yajl), layer->len);
	size_t start = pos - MIN(pos, CONTEXT_LEN), end = MIN(pos + CONTEXT_LEN, layer->len);
	char *message = (char *)yajl_get_error(yajl, 0, NULL, 0);
	int len = strcspn(message, "\n");
	struct buffer near = { };

	escape_text(&near, layer->text + start, end - start);
	report_line(layer, line_to_blame(parser), "bad JSON: %.*s, near '%s'%s",
		    len - (message[len - 1] == '.'), message, buffer_string(&near),
		    syntax_hint(message, pos ? layer->text[pos - 1] : '\0'));
	free(near.data);
	yajl_free_error(yajl, (unsigned char *)message);
}

/* Give YAJL @len bytes of the line. If a callback stops the parse, it has reported why. */
static int feed(struct parser *parser, yajl_handle yajl, size_t len)
{
	yajl_status status = yajl_parse(yajl, (const unsigned char *)parser->layer->text, len);

	if (status == yajl_status_error)
		report_syntax(parser, yajl);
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

/* Blank out the line's comments. YAJL knows no #, and overlooks a comment that is left open. */
static void drop_comments(struct parser *parser)
{
	char *at = parser->layer->text, *end;
	bool in_string = false;

	if (!parser->in_comment && !strchr(at, '#') && !strchr(at, '*') && !strstr(at, "//"))
		return;
	while (*at) {
		if (parser->in_comment) {
			end = strstr(at, "*/");
			parser->in_comment = !end;
			end = end ? end + 2 : at + strlen(at);
		} else if (!in_string && skip_prefix(at, "/*")) {
			parser->in_comment = true;
			end = at + 2;
		} else if (!in_string && (*at == '#' || skip_prefix(at, "//"))) {
			end = at + strlen(at);
		} else {
			in_string ^= *at == '"';
			at += *at == '\\' && at[1] ? 2 : 1;
			continue;
		}
		memset(at, ' ', end - at);
		at = end;
	}
}

static int parse_line(struct parser *parser, yajl_handle yajl)
{
	struct layer *layer = parser->layer;
	const char *lone;

	drop_comments(parser);
	/* YAJL would silently turn a lone surrogate into other bytes. */
	lone = find_lone_surrogate(layer->text);
	if (!lone) {
		/* Restore the newline, so that an unclosed string fails on its own line. */
		layer->text[layer->len] = '\n';
		return feed(parser, yajl, layer->len + (!layer->unended || layer->more));
	}
	/* Parse as far as the surrogate, to learn which key it is under. */
	if (feed(parser, yajl, lone - layer->text))
		return -1;
	return report_at(layer->here,
			 "a lone surrogate, \\u%04lx, after the key \"%s\"; bytes that are not"
			 " UTF-8 go under path_hex, value_hex or target_hex",
			 strtoul(strndupa(lone + 2, 4), NULL, 16), entry_key_name(parser));
}

static int check_ends(const struct parser *parser)
{
	const struct layer *layer = parser->layer;

	if (parser->open_dumps > 0)
		return report_at(layer->here,
				 "cut short: a dump has no \"last\":true; if it was trimmed on"
				 " purpose, add the line {\"last\":true}");
	if (parser->open_dumps < 0)
		return report_line(layer, parser->last_line,
				   "a dump ends here whose first line is missing; if it was trimmed"
				   " on purpose, add the line {\"format\":2}");
	if (layer->at && !layer->recording->placed && parser->nr_placed < parser->nr_dumps)
		return report_at(layer->here, "it joins dumps of different directories; give each"
				 " as a fixture of its own");
	return 0;
}

static int parse_lines(struct parser *parser, yajl_handle yajl)
{
	struct layer *layer = parser->layer;

	while (layer->text) {
		if (parse_line(parser, yajl) || input_next_line(layer, !parser->in_comment))
			return -1;
	}
	if (parser->depth)
		return report_line(layer, parser->line,
				   "cut short: the file ends inside this line's object");
	if (parser->in_comment || parser->in_array)
		return report_at(layer->here, "cut short: the file ends inside %s",
				 parser->in_comment ? "a comment" : "an array");
	switch (yajl_complete_parse(yajl)) {
	case yajl_status_ok:
		return check_ends(parser);
	case yajl_status_error:
		return report_at(layer->here, "cut short: expected a JSON object");
	default:
		return -1;
	}
}

int parse_dump(struct layer *layer)
{
	struct parser parser = { .layer = layer };
	yajl_handle yajl = yajl_alloc(&callbacks, NULL, &parser);
	int err;

	yajl_config(yajl, yajl_allow_multiple_values, 1);
	err = parse_lines(&parser, yajl);
	yajl_free(yajl);
	device_free(&parser.device);
	free(parser.unknown.data);
	free(parser.bytes.data);
	free(parser.extents.data);
	free(parser.path.data);
	free(parser.value.data);
	return err;
}
