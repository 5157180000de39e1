// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "metrics.h"

/* A file that is in no object has no class, type or unit, so all such files share one name. */
#define FILE_METRIC "revfs_file_value"

const char *metric_type(const struct field *field)
{
	if (field->type == REVFS_VALUE_HISTOGRAM)
		return "histogram";
	if (field->type == REVFS_VALUE_ENUM || field->type == REVFS_VALUE_FLAGS)
		return "gauge";
	if (field->flags & REVFS_VALUE_COUNTER)
		return "counter";
	return field->flags & REVFS_VALUE_GAUGE ? "gauge" : "untyped";
}

/* Add @text in snake case, with only its letters and digits. Returns true if that changed none. */
static bool add_words(struct buffer *out, const char *text)
{
	size_t start = out->len + !!out->len;
	unsigned char last = '\0';

	for (const unsigned char *s = (const unsigned char *)text; *s; last = *s++) {
		if (!isalnum(*s))
			continue;
		if (out->len && (!isalnum(last) || (islower(last) && isupper(*s))))
			buffer_add_string(out, "_");
		buffer_add(out, (char[]){ tolower(*s) }, 1);
	}
	buffer_string(out);
	return out->len > start && !strcmp(out->data + start, text);
}

/* Find @words as whole words of @name, from @from on. Returns the "_" before them, or NULL. */
static const char *find_words(const char *name, const char *from, const char *words)
{
	size_t len = strlen(words);

	for (const char *s = from; len && (s = strstr(s, words)); s++) {
		if (s > name && s[-1] == '_' && (!s[len] || s[len] == '_'))
			return s - 1;
	}
	return NULL;
}

static bool ends_with(struct buffer *name, const char *words)
{
	size_t len = strlen(words);

	return name->len > len &&
	       find_words(buffer_string(name), name->data + name->len - len, words);
}

static void drop_ending(struct metric_name *name, const char *words)
{
	if (words && ends_with(&name->text, words)) {
		name->text.len -= strlen(words) + 1;
		name->verbatim = false;
	}
}

/* "delay_ms" in milliseconds becomes "delay_seconds", and "bytes_sent" in bytes stays. */
static void add_unit(struct metric_name *name, const char *given)
{
	struct buffer unit = { }, base = { };
	const char *text;

	for (const char *s = given; *s; s++) {
		if (*s == '/')
			buffer_add_string(&base, " per ");
		else
			buffer_add(&base, s, 1);
	}
	add_words(&unit, buffer_string(&base));
	base.len = 0;
	name->scale = unit_to_base(&base, unit.data);
	if (strcmp(unit.data, buffer_string(&base)))
		drop_ending(name, unit.data);
	drop_ending(name, unit_abbreviation(unit.data));
	name->stem_len = name->text.len;
	text = buffer_string(&name->text);
	if (!find_words(text, text, base.data))
		add_words(&name->text, base.data);
	free(unit.data);
	free(base.data);
}

/*
 * These endings belong to counters and to the series of a histogram. Since no other
 * name is left with one, no family can collide with a histogram's series.
 */
static bool has_reserved_ending(struct buffer *name)
{
	return ends_with(name, "total") || ends_with(name, "bucket") || ends_with(name, "sum") ||
	       ends_with(name, "count");
}

static void add_stem(struct metric_name *name, const struct field *field)
{
	const char *first = field->class;

	/* A name must start with a letter. */
	while (*first && !isalnum((unsigned char)*first))
		first++;
	if (!isalpha((unsigned char)*first))
		buffer_add_string(&name->text, "revfs");
	name->verbatim = !name->text.len;
	name->verbatim &= add_words(&name->text, field->class);
	name->verbatim &= add_words(&name->text, field->name);
}

void metric_name_init(struct metric_name *name, const struct field *field)
{
	bool counter = !strcmp(metric_type(field), "counter");
	bool has_states = field->type == REVFS_VALUE_ENUM || field->type == REVFS_VALUE_FLAGS;

	*name = (struct metric_name){ };
	if (*field->name)
		add_stem(name, field);
	else
		name->verbatim = add_words(&name->text, FILE_METRIC);
	if (counter)
		drop_ending(name, "total");
	add_unit(name, has_states ? "" : field->unit);
	if (counter)
		add_words(&name->text, "total");
	else if (has_reserved_ending(&name->text))
		add_words(&name->text, "value");
	buffer_string(&name->text);
}

void metric_name_add_hash(struct metric_name *name, uint32_t hash)
{
	char *old = name->text.data;

	name->text = (struct buffer){ };
	buffer_printf(&name->text, "%.*s_%08x%s", (int)name->stem_len, old, hash,
		      old + name->stem_len);
	buffer_string(&name->text);
	name->verbatim = false;
	free(old);
}
