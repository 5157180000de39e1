// SPDX-License-Identifier: GPL-2.0
#include "metrics.h"

#define FNV_START 2166136261U
#define FNV_PRIME 16777619U

/*
 * A field's text may look like a number by chance, as a version or a list of CPUs can.
 * So it counts only if the field says that it is a quantity. A file cannot say.
 */
static bool is_metric(const struct field *field)
{
	return field->type != REVFS_VALUE_TEXT || !*field->name || *field->unit ||
	       (field->flags & (REVFS_VALUE_COUNTER | REVFS_VALUE_GAUGE));
}

/* A word for the sort of labels that the field's series have. */
static const char *form_of(const struct field *field)
{
	if (field->type == REVFS_VALUE_ENUM)
		return "enum";
	if (field->type == REVFS_VALUE_FLAGS)
		return "flags";
	return field->type == REVFS_VALUE_NUMBERS && field->nr_words > 1 ? "array" : "";
}

/* Fields that agree in all five parts are one family, even if from different class records. */
#define IDENTITY_PARTS 5
#define IDENTITY(field) \
	{ (field)->class, (field)->name, (field)->unit, metric_type(field), form_of(field) }

static int compare_identities(const struct field *a, const struct field *b)
{
	const char *left[IDENTITY_PARTS] = IDENTITY(a), *right[IDENTITY_PARTS] = IDENTITY(b);
	int order = 0;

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

/* A family takes the help of its first field, so the schema's order must not decide that. */
static int compare_fields(const void *left, const void *right)
{
	const struct field *a = *(const struct field **)left, *b = *(const struct field **)right;
	int order = compare_identities(a, b);

	if (order)
		return order;
	return strcmp(b->help, a->help);
}

static int compare_names(const void *left, const void *right)
{
	const struct family *a = left, *b = right;

	return strcmp(a->name.text.data, b->name.text.data);
}

/* Make the families. @family_of gets each field's family, at the field's index in the set. */
static void group_fields(struct families *families, const struct set *set,
			 struct family **family_of)
{
	const struct field **sorted = allocate(set->nr_fields, sizeof(*sorted));
	struct family *family = NULL;

	for (size_t i = 0; i < set->nr_fields; i++)
		sorted[i] = &set->fields[i];
	qsort(sorted, set->nr_fields, sizeof(*sorted), compare_fields);
	for (size_t i = 0; i < set->nr_fields; i++) {
		if (!is_metric(sorted[i]))
			continue;
		if (!family || compare_identities(family->field, sorted[i])) {
			family = &families->all[families->count++];
			family->field = sorted[i];
			metric_name_init(&family->name, sorted[i]);
		}
		family_of[sorted[i] - set->fields] = family;
	}
	free(sorted);
}

/*
 * These families want one name. If just one of them is spelled that way, it keeps the
 * name. The others get a hash of what they are. Numbering them instead
 * would move a name from one field to another when a third comes or goes.
 */
static void add_hashes(struct family *rivals, size_t count, uint32_t seed)
{
	size_t nr_verbatim = 0;

	for (size_t i = 0; i < count; i++)
		nr_verbatim += rivals[i].name.verbatim;
	for (size_t i = 0; i < count; i++) {
		if (nr_verbatim > 1 || !rivals[i].name.verbatim)
			metric_name_add_hash(&rivals[i].name, hash_identity(rivals[i].field, seed));
	}
}

/* Sort by name. Returns whether any names were the same, and have been changed. */
static bool separate_names(struct families *families, uint32_t seed)
{
	struct family *all = families->all;
	bool changed = false;

	qsort(all, families->count, sizeof(*all), compare_names);
	for (size_t first = 0, end = 0; first < families->count; first = end) {
		while (end < families->count && !compare_names(&all[first], &all[end]))
			end++;
		if (end - first > 1) {
			add_hashes(&all[first], end - first, seed);
			changed = true;
		}
	}
	return changed;
}

void families_init(struct families *families, const struct set *set)
{
	struct family **family_of = allocate(set->nr_fields, sizeof(*family_of));

	*families = (struct families){ .all = allocate(set->nr_fields, sizeof(struct family)) };
	group_fields(families, set, family_of);
	for (size_t i = 0; i < set->nr_values; i++) {
		const struct value *value = &set->values[i];
		struct family *family = family_of[value->field - set->fields];

		if (family)
			buffer_add(&family->values, &value, sizeof(value));
	}
	free(family_of);
	/* A name with a hash in it can collide too, so try other seeds until none does. */
	for (uint32_t seed = FNV_START; separate_names(families, seed); seed++)
		;
}

void families_free(struct families *families)
{
	for (size_t i = 0; i < families->count; i++) {
		free(families->all[i].name.text.data);
		free(families->all[i].values.data);
	}
	free(families->all);
}
