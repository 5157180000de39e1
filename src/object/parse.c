// SPDX-License-Identifier: GPL-2.0
/* Parsing the text that user space writes into a value. */
#include "object/format.h"

#define REVFS_SEPARATORS	" \t\r\n,|"

static bool revfs_less(const struct revfs_format *format, u64 a, u64 b)
{
	return revfs_is_signed(format->type) ? (s64)a < (s64)b : a < b;
}

/* Whether a macro's @arguments, as text, set @member. Nothing else tells a 0 from no number. */
bool revfs_arguments_set(const char *arguments, const char *member)
{
	char quote = 0;
	int depth = 0;

	for (const char *s = arguments; s && *s; s++) {
		if (!quote && !depth && (s == arguments || s[-1] == ',')) {
			const char *word = skip_spaces(s);

			if (strstarts(word, member) && *skip_spaces(word + strlen(member)) == '=')
				return true;
		}
		if (*s == '\\' && s[1])
			s++;
		else if (quote)
			quote = *s == quote ? 0 : quote;
		else if (*s == '"' || *s == '\'')
			quote = *s;
		else
			depth += (*s == '{') - (*s == '}');
	}
	return false;
}

/* Give @format the range of @field. Returns what is wrong with that range, or NULL. */
const char *revfs_set_range(struct revfs_format *format, const struct revfs_field *field)
{
	bool has_min = field->min || revfs_arguments_set(field->arguments, ".min");
	bool has_max = field->max || revfs_arguments_set(field->arguments, ".max");

	if (!revfs_is_number(format->type))
		return field->min || field->max ? "only a number has a min or max" : NULL;
	format->bounded = has_min || has_max;
	format->min = field->min;
	format->max = field->max;
	if (!has_max)
		format->max = revfs_is_signed(format->type) ? S64_MAX : U64_MAX;
	if (!has_min && revfs_less(format, format->max, 0))
		format->min = S64_MIN;
	return revfs_less(format, format->max, format->min) ? "its min is above its max" : NULL;
}

/* kstrtobool() will not do: it looks at the first letter, and takes "10" for true. */
static int revfs_parse_bool(const char *text, u64 *number)
{
	static const char *const words[] = {
		"0", "1", "n", "y", "no", "yes", "off", "on", "false", "true",
	};

	for (int i = 0; i < ARRAY_SIZE(words); i++) {
		if (!strcasecmp(text, words[i])) {
			*number = i & 1;
			return 0;
		}
	}
	return -EINVAL;
}

/* The base is chosen here, because base 0 would take "010" for eight. */
static int revfs_parse_integer(const struct revfs_format *format, const char *text, u64 *number)
{
	const char *digits = text + (*text == '-' || *text == '+');
	unsigned int base = format->hex || !strncasecmp(digits, "0x", 2) ? 16 : 10;

	if (format->type == REVFS_TYPE_BOOL)
		return revfs_parse_bool(text, number);
	if (revfs_is_signed(format->type))
		return kstrtos64(text, base, (s64 *)number);
	return kstrtou64(text, base, number);
}

/* Set an element of @value, if @number is within its type and its range. */
static int revfs_accept(const struct revfs_format *format, void *value, unsigned int index,
			u64 number)
{
	revfs_value_set(format, value, index, number);
	if (revfs_value_get(format, value, index) != number)
		return -ERANGE;
	if (format->bounded &&
	    (revfs_less(format, number, format->min) || revfs_less(format, format->max, number)))
		return -ERANGE;
	return 0;
}

/* The number that has this name, or -EINVAL. */
static int revfs_find_name(const struct revfs_format *format, const char *name)
{
	for (unsigned int i = 0; i < format->count; i++) {
		if (format->names[i] && !strcmp(format->names[i], name))
			return i;
	}
	return -EINVAL;
}

/* Accept one of the enum's names, or a number that has a name. */
static int revfs_parse_enum(const struct revfs_format *format, const char *text, void *value)
{
	int found = revfs_find_name(format, text);
	u64 number = found;

	if (found < 0 && (revfs_parse_integer(format, text, &number) || number >= format->count ||
			  !format->names[number]))
		return -EINVAL;
	return revfs_accept(format, value, 0, number);
}

static char *revfs_next_word(char **text)
{
	if (!*text)
		return NULL;
	*text += strspn(*text, REVFS_SEPARATORS);
	return **text ? strsep(text, REVFS_SEPARATORS) : NULL;
}

u64 revfs_named_bits(const struct revfs_format *format)
{
	u64 bits = 0;

	for (unsigned int bit = 0; bit < format->count; bit++)
		bits |= format->names[bit] ? BIT_ULL(bit) : 0;
	return bits;
}

static int revfs_parse_flags(const struct revfs_format *format, char *text, void *value)
{
	u64 bits = 0;
	char *word;

	while ((word = revfs_next_word(&text))) {
		int bit = revfs_find_name(format, word);

		if (bit < 0)
			return bit;
		bits |= BIT_ULL(bit);
	}
	revfs_value_set(format, value, 0, bits);
	return 0;
}

/* Accept exactly as many numbers as the variable has. A single number is the whole text. */
static int revfs_parse_numbers(const struct revfs_format *format, char *text, void *value)
{
	bool single = format->elements == 1;

	for (unsigned int i = 0; i < format->elements; i++) {
		const char *word = single ? text : revfs_next_word(&text);
		u64 number;
		int err = revfs_parse_integer(format, word ?: "", &number);

		if (!err)
			err = revfs_accept(format, value, i, number);
		if (err)
			return err;
	}
	return !single && revfs_next_word(&text) ? -EINVAL : 0;
}

/* A string is one line, kept as it is but for its line ending. */
static int revfs_parse_string(const struct revfs_format *format, const char *text, size_t len,
			      void *value)
{
	if (len && text[len - 1] == '\n')
		len--;
	/* The shell's $(...) leaves the CR of a CRLF. */
	while (len && text[len - 1] == '\r')
		len--;
	if (memchr(text, '\n', len))
		return -EINVAL;
	if (len >= format->elements)
		return -ERANGE;
	memcpy(value, text, len);
	return 0;
}

static int revfs_parse_bitmap(const struct revfs_format *format, const char *text, void *value)
{
	int err;

	/* Both parsers would stop at a newline, and lose what follows it. */
	if (strchr(text, '\n'))
		return -EINVAL;
	if (format->hex && !strncasecmp(text, "0x", 2))
		text += 2;
	if (format->hex)
		err = bitmap_parse(text, UINT_MAX, value, format->count);
	else
		err = bitmap_parselist(text, value, format->count);
	return err == -EOVERFLOW ? -ERANGE : err;
}

/* Parse a write of @len bytes, with a NUL after them, into @value, which starts as zero. */
int revfs_parse(const struct revfs_format *format, char *text, size_t len, void *value)
{
	size_t text_len = strlen(text);

	/* Allow trailing NULs, which programs often write, but no text after a NUL. */
	if (memchr_inv(text + text_len, 0, len - text_len))
		return -EINVAL;
	if (format->type == REVFS_TYPE_STRING)
		return revfs_parse_string(format, text, text_len, value);
	text = strim(text);
	if (!revfs_is_number(format->type))
		return revfs_parse_bitmap(format, text, value);
	if (format->flag_set)
		return revfs_parse_flags(format, text, value);
	if (format->count)
		return revfs_parse_enum(format, text, value);
	return revfs_parse_numbers(format, text, value);
}
