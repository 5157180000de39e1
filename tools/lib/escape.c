// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>

#include "escape.h"

/* The length of the UTF-8 character at @s, or 0 if there is none. */
static size_t decode(const unsigned char *s, size_t left, uint32_t *code)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	size_t len = *s >= 0xf0 ? 4 : *s >= 0xe0 ? 3 : 2;

	*code = *s;
	if (*s < 0x80)
		return 1;
	if (*s < 0xc0 || *s > 0xf4 || len > left)
		return 0;
	*code &= 0x7f >> len;
	for (size_t i = 1; i < len; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (s[i] & 0x3f);
	}
	if (*code < least[len] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return len;
}

/* C0, DEL and C1, and the characters that end a line or reorder it on a screen. */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code <= 0x9f) ||
	       (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

#define EACH_BYTE(byte)	(0x0101010101010101ULL * (byte))

/* Whether none of eight bytes is below ' ', above '~', a backslash or @stop. */
static inline bool is_plain_word(uint64_t word, char stop)
{
	/* Each term sets the top bit of one sort of such a byte. No other byte can carry. */
	return !((word | (word - EACH_BYTE(' ')) | (word + EACH_BYTE(1)) |
		  ((word ^ EACH_BYTE('\\')) - EACH_BYTE(1)) |
		  ((word ^ EACH_BYTE(stop)) - EACH_BYTE(1))) & EACH_BYTE(0x80));
}

/* Copy printable ASCII, up to a backslash or @stop. Nearly every byte goes this way. */
static inline size_t add_plain(struct buffer *out, const unsigned char *s, size_t len, char stop)
{
	char *to = buffer_reserve(out, len);
	uint64_t word;
	size_t i;

	for (i = 0; len - i >= sizeof(word); i += sizeof(word)) {
		memcpy(&word, s + i, sizeof(word));
		if (!is_plain_word(word, stop))
			break;
		memcpy(to + i, &word, sizeof(word));
	}
	for (; i < len && s[i] >= ' ' && s[i] <= '~' && s[i] != '\\' && s[i] != stop; i++)
		to[i] = s[i];
	out->len += i;
	return i;
}

static void add_hex(struct buffer *out, unsigned char byte)
{
	static const char digits[] = "0123456789abcdef";

	buffer_add(out, (char[]){ digits[byte >> 4], digits[byte & 15] }, 2);
}

/* Add one of the escapes that text and JSON share. Returns false if @byte has none. */
static inline bool add_short_escape(struct buffer *out, unsigned char byte)
{
	static const char letters[256] = {
		['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't', ['\\'] = '\\'
	};

	if (letters[byte])
		buffer_add(out, (char[]){ '\\', letters[byte] }, 2);
	return letters[byte];
}

/* Add the character at @s, or its first byte escaped. Returns how many bytes of @s it used. */
static size_t add_text_character(struct buffer *out, const unsigned char *s, size_t left)
{
	uint32_t code;
	size_t len;

	if (add_short_escape(out, *s))
		return 1;
	len = decode(s, left, &code);
	if (len && !is_control(code)) {
		buffer_add(out, s, len);
		return len;
	}
	buffer_add_string(out, "\\x");
	add_hex(out, *s);
	return 1;
}

void escape_text(struct buffer *out, const char *bytes, size_t len)
{
	const unsigned char *s = (const unsigned char *)bytes, *end = s + len;

	while (s < end) {
		s += add_plain(out, s, end - s, '\\');
		if (s < end)
			s += add_text_character(out, s, end - s);
	}
}

void escape_path(struct buffer *out, const char *bytes, size_t len)
{
	const unsigned char *s = (const unsigned char *)bytes, *end = s + len;

	while ((s += add_plain(out, s, end - s, ':')) < end) {
		if (*s == ':' && s + 1 < end && s[1] == ' ') {
			buffer_add_string(out, "\\x3a");
			s++;
		} else {
			s += add_text_character(out, s, end - s);
		}
	}
}

static void add_json_character(struct buffer *out, const unsigned char *s, size_t len,
			       uint32_t code)
{
	if (add_short_escape(out, *s))
		return;
	if (code == '"') {
		buffer_add_string(out, "\\\"");
	} else if (is_control(code)) {
		buffer_add_string(out, "\\u");
		add_hex(out, code >> 8);
		add_hex(out, code);
	} else {
		buffer_add(out, s, len);
	}
}

bool escape_json(struct buffer *out, const char *bytes, size_t len)
{
	const unsigned char *s = (const unsigned char *)bytes, *end = s + len;
	size_t start = out->len;

	buffer_add_string(out, "\"");
	while ((s += add_plain(out, s, end - s, '"')) < end) {
		uint32_t code;
		size_t step = decode(s, end - s, &code);

		if (!step) {
			out->len = start;
			return false;
		}
		add_json_character(out, s, step, code);
		s += step;
	}
	buffer_add_string(out, "\"");
	return true;
}

void escape_hex(struct buffer *out, const char *bytes, size_t len)
{
	for (size_t i = 0; i < len; i++)
		add_hex(out, bytes[i]);
}

/*
 * Prometheus has escapes only for a backslash, a newline and a label's quote, and takes
 * only UTF-8. So any other awkward byte reaches it as the four characters \xHH. So does
 * a backslash that an x follows, or two different paths could get the same label.
 */
void escape_metric_text(struct buffer *out, const char *text, size_t size, bool is_label)
{
	const unsigned char *s = (const unsigned char *)text, *end = s + size;

	while ((s += add_plain(out, s, end - s, is_label ? '"' : '\\')) < end) {
		uint32_t code;
		size_t len = decode(s, end - s, &code);

		if (*s == '"') {
			buffer_add_string(out, "\\\"");
		} else if (*s == '\n' || (*s == '\\' && (s + 1 == end || s[1] != 'x'))) {
			add_short_escape(out, *s);
		} else if (len && *s != '\\' && !is_control(code)) {
			buffer_add(out, s, len);
		} else {
			buffer_add_string(out, "\\\\x");
			add_hex(out, *s);
			len = 1;
		}
		s += len;
	}
}

void escape_value(struct buffer *out, const char *value, size_t len)
{
	bool bracket = len && *value == '<';

	if (bracket)
		buffer_add_string(out, "\\x3c");
	escape_text(out, value + bracket, len - bracket);
}

void add_error_note(struct buffer *out, unsigned int error)
{
	buffer_printf(out, "<error %u %s>", error, strerror(error));
}
