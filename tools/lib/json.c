// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <yajl/yajl_gen.h>

#include "escape.h"
#include "json.h"

static yajl_gen generator;
static struct buffer *line, token;

static void add_to_line(void *context __unused, const char *text, size_t len)
{
	buffer_add(line, text, len);
}

static void add_key(const char *key)
{
	if (key)
		yajl_gen_string(generator, (const unsigned char *)key, strlen(key));
}

/*
 * Add the value that has been spelled out in @token, which yajl_gen_number() copies as it is.
 * YAJL's own spellings will not do: its integers are signed, and its strings let DEL, C1 controls
 * and bidirectional overrides through to the terminal.
 */
static void add_token(const char *key)
{
	add_key(key);
	yajl_gen_number(generator, token.data, token.len);
	token.len = 0;
}

void json_begin_line(struct buffer *out)
{
	if (!generator) {
		generator = yajl_gen_alloc(NULL);
		if (!generator)
			out_of_memory();
		yajl_gen_config(generator, yajl_gen_print_callback, add_to_line, NULL);
	}
	line = out;
	yajl_gen_map_open(generator);
}

void json_end_line(void)
{
	yajl_gen_map_close(generator);
	yajl_gen_reset(generator, "\n");
}

void json_begin_object(const char *key)
{
	add_key(key);
	yajl_gen_map_open(generator);
}

void json_end_object(void)
{
	yajl_gen_map_close(generator);
}

void json_begin_array(const char *key)
{
	add_key(key);
	yajl_gen_array_open(generator);
}

void json_end_array(void)
{
	yajl_gen_array_close(generator);
}

void json_null(const char *key)
{
	add_key(key);
	yajl_gen_null(generator);
}

void json_bool(const char *key, bool truth)
{
	add_key(key);
	yajl_gen_bool(generator, truth);
}

void json_signed(const char *key, long long number)
{
	buffer_add_signed(&token, number);
	add_token(key);
}

void json_unsigned(const char *key, unsigned long long number)
{
	buffer_add_unsigned(&token, number);
	add_token(key);
}

void json_real(const char *key, double number)
{
	buffer_printf(&token, "%.9g", number);
	add_token(key);
}

void json_counted_text(const char *key, const char *text, size_t len)
{
	struct buffer escaped = { };

	if (!escape_json(&token, text, len)) {
		escape_text(&escaped, text, len);
		escape_json(&token, escaped.data, escaped.len);
		free(escaped.data);
	}
	add_token(key);
}

void json_text(const char *key, const char *text)
{
	json_counted_text(key, text, strlen(text));
}

void json_hex(const char *key, const char *bytes, size_t len)
{
	buffer_add_string(&token, "\"");
	escape_hex(&token, bytes, len);
	buffer_add_string(&token, "\"");
	add_token(key);
}

/* Lone surrogates could stand for stray bytes, but most JSON parsers replace or refuse them. */
void json_bytes(const char *key, const char *bytes, size_t len)
{
	char hex_key[32];

	if (escape_json(&token, bytes, len)) {
		add_token(key);
		return;
	}
	snprintf(hex_key, sizeof(hex_key), "%s_hex", key);
	json_hex(hex_key, bytes, len);
}
