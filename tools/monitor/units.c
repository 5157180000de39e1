// SPDX-License-Identifier: GPL-2.0
#include "metrics.h"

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

struct scale unit_to_base(struct buffer *base, const char *unit)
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

const char *unit_abbreviation(const char *unit)
{
	for (int i = 0; abbreviations[i].unit; i++) {
		if (!strcmp(abbreviations[i].unit, unit))
			return abbreviations[i].abbreviation;
	}
	return NULL;
}
