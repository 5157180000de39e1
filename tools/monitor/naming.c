// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "naming.h"

/* A file that is in no object has no class, type or unit, so all such files share one name. */
#define FILE_METRIC "revfs_file_value"

static const struct prefix {
	const char *name;
	struct scale scale;
} prefixes[] = {
	{ "", { 1, 0 } },
	{ "pico", { 1, -12 } }, { "nano", { 1, -9 } }, { "micro", { 1, -6 } },
	{ "milli", { 1, -3 } }, { "centi", { 1, -2 } }, { "deci", { 1, -1 } },
	{ "kilo", { 1, 3 } }, { "mega", { 1, 6 } }, { "giga", { 1, 9 } },
	{ "tera", { 1, 12 } }, { "peta", { 1, 15 } },
	{ "kibi", { 1ULL << 10, 0 } }, { "mebi", { 1ULL << 20, 0 } }, { "gibi", { 1ULL << 30, 0 } },
	{ "tebi", { 1ULL << 40, 0 } }, { "pebi", { 1ULL << 50, 0 } },
	{ }
};

static const struct unit {
	const char *name, *base;
	struct scale scale;
} units[] = {
	{ "seconds", "seconds", { 1, 0 } },
	{ "minutes", "seconds", { 60, 0 } },
	{ "hours", "seconds", { 3600, 0 } },
	{ "days", "seconds", { 86400, 0 } },
	{ "weeks", "seconds", { 604800, 0 } },
	{ "bytes", "bytes", { 1, 0 } },
	{ "bits", "bytes", { 125, -3 } },
	{ "celsius", "celsius", { 1, 0 } },
	{ "volts", "volts", { 1, 0 } },
	{ "amperes", "amperes", { 1, 0 } },
	{ "watts", "watts", { 1, 0 } },
	{ "joules", "joules", { 1, 0 } },
	{ "hertz", "hertz", { 1, 0 } },
	{ "grams", "grams", { 1, 0 } },
	{ "meters", "meters", { 1, 0 } },
	{ "metres", "meters", { 1, 0 } },
	{ "percent", "ratio", { 1, -2 } },
	{ }
};

static const struct {
	const char *unit, *abbreviation;
} abbreviations[] = {
	{ "nanoseconds", "ns" }, { "microseconds", "us" }, { "milliseconds", "ms" },
	{ "seconds", "sec" }, { "kilobytes", "kb" }, { "kibibytes", "kb" }, { "megabytes", "mb" },
	{ "mebibytes", "mb" }, { "hertz", "hz" }, { "kilohertz", "khz" }, { "megahertz", "mhz" },
	{ }
};

/* What follows @start in @text, or NULL if @text does not start so. */
static const char *after(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) ? NULL : text + strlen(start);
}

/*
 * Add to @base the base unit of @unit, which is in snake case, and return the scale
 * that leads there. Only the first word is converted, as in "megabits_per_second".
 * A unit that is not known is its own base.
 */
static struct scale unit_to_base(struct buffer *base, const char *unit)
{
	for (const struct prefix *prefix = prefixes; prefix->name; prefix++) {
		const char *bare = after(unit, prefix->name);

		for (const struct unit *known = units; bare && known->name; known++) {
			const char *rest = after(bare, known->name);

			if (!rest || (*rest && *rest != '_') ||
			    prefix->scale.factor > SCALE_MAX_FACTOR / known->scale.factor)
				continue;
			buffer_add_string(base, known->base);
			buffer_add_string(base, rest);
			return (struct scale){ prefix->scale.factor * known->scale.factor,
					       prefix->scale.exponent + known->scale.exponent };
		}
	}
	buffer_add_string(base, unit);
	return (struct scale){ 1, 0 };
}

/* The usual short form of @unit in a name, such as "ms"; or NULL. */
static const char *unit_abbreviation(const char *unit)
{
	for (int i = 0; abbreviations[i].unit; i++) {
		if (!strcmp(abbreviations[i].unit, unit))
			return abbreviations[i].abbreviation;
	}
	return NULL;
}

/*
 * A field's text may look like a number by chance, as a version or a list of CPUs can.
 * So it counts only if the field says that it is a quantity. A file cannot say.
 */
bool is_metric(const struct field *field)
{
	if (field->flags & REVFS_VALUE_LABEL)
		return false;
	return field->type != REVFS_VALUE_TEXT || !*field->name || *field->unit ||
	       (field->flags & (REVFS_VALUE_COUNTER | REVFS_VALUE_GAUGE));
}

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

bool add_words(struct buffer *out, const char *text)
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

bool add_first_words(struct buffer *out, const char *text)
{
	const char *first = text;
	bool has_letter;

	while (*first && !isalnum((unsigned char)*first))
		first++;
	has_letter = isalpha((unsigned char)*first);
	if (!has_letter)
		buffer_add_string(out, "revfs");
	return add_words(out, text) && has_letter;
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

void metric_name_init(struct metric_name *name, const struct field *field)
{
	bool counter = !strcmp(metric_type(field), "counter");
	bool has_states = field->type == REVFS_VALUE_ENUM || field->type == REVFS_VALUE_FLAGS;

	*name = (struct metric_name){ };
	if (*field->name) {
		name->verbatim = add_first_words(&name->text, field->class);
		name->verbatim &= add_words(&name->text, field->name) && field->type != VALUE_INFO;
	} else {
		name->verbatim = add_words(&name->text, FILE_METRIC);
	}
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
