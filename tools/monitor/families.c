// SPDX-License-Identifier: GPL-2.0
#include <search.h>

#include "families.h"
#include "labels.h"

#define FNV_START 2166136261U
#define FNV_PRIME 16777619U

/* A word for the sort of labels that the field's series have. */
static const char *form_of(const struct field *field)
{
	if (field->type == VALUE_INFO)
		return "info";
	if (field->type == REVFS_VALUE_ENUM)
		return "enum";
	if (field->type == REVFS_VALUE_FLAGS)
		return "flags";
	return field->type == REVFS_VALUE_NUMBERS && field->nr_words > 1 ? "array" : "";
}

/* Fields that agree in all five parts, and in their module, are one metric. */
#define IDENTITY_PARTS 5
#define IDENTITY(field) \
	{ (field)->class, (field)->name, (field)->unit, metric_type(field), form_of(field) }

static int compare_identities(const struct field *a, const struct field *b)
{
	const char *left[IDENTITY_PARTS] = IDENTITY(a), *right[IDENTITY_PARTS] = IDENTITY(b);
	int order = strcmp(a->module, b->module);

	for (int i = 0; i < IDENTITY_PARTS && !order; i++)
		order = strcmp(left[i], right[i]);
	return order;
}

/* The FNV-1a hash, continued from @hash. Metric names contain it, so it must never change. */
static uint32_t hash_identity(const struct field *field, uint32_t hash)
{
	const char *parts[IDENTITY_PARTS] = IDENTITY(field);

	for (int i = 0; i < IDENTITY_PARTS; i++) {
		for (size_t pos = 0, len = strlen(parts[i]); pos <= len; pos++)
			hash = (hash ^ (unsigned char)parts[i][pos]) * FNV_PRIME;
	}
	return hash;
}

static int compare_metrics(const void *left, const void *right)
{
	const struct metric *a = left, *b = right;

	return compare_identities(&a->field, &b->field);
}

struct grouping {
	void *index;			/* of the metrics, by compare_metrics() */
	struct buffer metrics;		/* of pointers to them */
};

static struct metric *metric_for(struct grouping *grouping, const struct field *field)
{
	struct metric key = { .field = *field }, *metric;
	struct metric **found = tfind(&key, &grouping->index, compare_metrics);

	if (found) {
		/* The order of the schema must not decide which help is shown. */
		if (strcmp(field->help, (*found)->field.help) > 0)
			(*found)->field.help = field->help;
		return *found;
	}
	metric = allocate(1, sizeof(*metric));
	metric->field = *field;
	metric_name_init(&metric->name, field);
	if (!tsearch(metric, &grouping->index, compare_metrics))
		out_of_memory();
	buffer_add(&grouping->metrics, &metric, sizeof(metric));
	return metric;
}

static void group_class(struct grouping *grouping, const struct class_use *use)
{
	const struct class *class = use->objects->class;
	const struct field info = {
		.module = class->module, .class = class->name, .name = "info", .unit = "",
		.help = "", .type = VALUE_INFO, .flags = REVFS_VALUE_GAUGE,
	};
	struct member member = { .use = use };

	if (use->objects->info->labels.len)
		buffer_add(&metric_for(grouping, &info)->members, &member, sizeof(member));
	for (uint32_t i = 0; i < class->nr_fields; i++) {
		member.field = &class->fields[i];
		if (is_metric(member.field))
			buffer_add(&metric_for(grouping, member.field)->members, &member,
				   sizeof(member));
	}
}

/* Metrics are rivals if they are of one class and want one name. */
static int compare_rivals(const struct metric *a, const struct metric *b)
{
	int order = strcmp(a->name.text.data, b->name.text.data);

	if (!order)
		order = strcmp(a->field.module, b->field.module);
	return order ? order : strcmp(a->field.class, b->field.class);
}

static int compare_names(const void *left, const void *right)
{
	return compare_rivals(*(struct metric *const *)left, *(struct metric *const *)right);
}

static bool is_own_name(const struct metric *metric)
{
	return !strcmp(metric->name.text.data, UP_METRIC) ||
	       !strcmp(metric->name.text.data, DURATION_METRIC);
}

/*
 * If just one of these rivals is spelled as their name is, it keeps the name. The others get a
 * hash of what they are. Numbering them instead would move a name from one field to another
 * when a third comes or goes.
 */
static void add_hashes(struct metric **rivals, size_t count, uint32_t seed)
{
	size_t nr_verbatim = is_own_name(*rivals);

	for (size_t i = 0; i < count; i++)
		nr_verbatim += rivals[i]->name.verbatim;
	for (size_t i = 0; i < count; i++) {
		if (nr_verbatim > 1 || !rivals[i]->name.verbatim)
			metric_name_add_hash(&rivals[i]->name,
					     hash_identity(&rivals[i]->field, seed));
	}
}

/* Sort by name. Returns whether any names had rivals, and have been changed. */
static bool separate_names(struct families *families, uint32_t seed)
{
	struct metric **all = families->metrics;
	bool changed = false;

	qsort(all, families->count, sizeof(*all), compare_names);
	for (size_t first = 0, end = 0; first < families->count; first = end) {
		while (end < families->count && !compare_rivals(all[first], all[end]))
			end++;
		if (end - first > 1 || is_own_name(all[first])) {
			add_hashes(&all[first], end - first, seed);
			changed = true;
		}
	}
	return changed;
}

void families_init(struct families *families, const struct tree *trees, size_t nr_trees)
{
	struct grouping grouping = { };

	for (const struct tree *tree = trees; tree < trees + nr_trees; tree++) {
		for (uint32_t i = 0; tree->set && i < tree->set->schema->nr_classes; i++) {
			if (tree->classes[i].objects)
				group_class(&grouping, &tree->classes[i]);
		}
	}
	tdestroy(grouping.index, free_nothing);
	families->metrics = (struct metric **)grouping.metrics.data;
	families->count = grouping.metrics.len / sizeof(*families->metrics);
	/* A name with a hash in it can collide too, so try other seeds until none does. */
	for (uint32_t seed = FNV_START; families->count && separate_names(families, seed); seed++)
		;
}

void families_free(struct families *families)
{
	for (size_t i = 0; i < families->count; i++) {
		free(families->metrics[i]->name.text.data);
		free(families->metrics[i]->members.data);
		free(families->metrics[i]);
	}
	free(families->metrics);
	*families = (struct families){ };
}
