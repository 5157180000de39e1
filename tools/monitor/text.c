// SPDX-License-Identifier: GPL-2.0
/* A sample in Prometheus's text format. */
#include "lib/escape.h"
#include "scrape.h"
#include "series.h"

/* Begin the labels of a series: all that say where it is. */
static void add_place(struct buffer *out, const struct scrape *scrape, const struct tree *tree,
		      const char *path, size_t len)
{
	path = shown_path(path, &len);
	buffer_add_string(out, "{path=\"");
	escape_metric_text(out, path, len, true);
	buffer_add_string(out, "\"");
	if (scrape->nr_trees > 1)
		add_label(out, "tree", tree->dir, strlen(tree->dir));
}

static void add_label_text(struct buffer *out, const struct scrape *scrape, const struct tree *tree,
			   const struct object *object, struct buffer *scratch)
{
	const char *path = item_path(object->item), *module = object->class->module;

	add_place(out, scrape, tree, path, strlen(path));
	if (object->labeller)
		add_labels(out, object->labeller->labels, object->labeller, scratch);
	if (*module)
		add_label(out, "module", module, strlen(module));
}

/* An object's "label text" is the labels that all its series have, from the opening brace on. */
static void make_label_texts(struct scrape *scrape)
{
	struct buffer *all = &scrape->label_texts, scratch = { };
	const char *text;

	all->len = 0;
	for_each_tree(tree, scrape) {
		for_each_object(object, tree) {
			size_t start = all->len;

			if (object->shown)
				add_label_text(all, scrape, tree, object, &scratch);
			object->label_text_len = all->len - start;
		}
	}
	free(scratch.data);
	buffer_reserve(all, TEXT_SLACK);
	/* Only now has the buffer stopped moving. */
	text = all->data;
	for_each_tree(tree, scrape) {
		for_each_object(object, tree) {
			object->label_text = text;
			text += object->label_text_len;
		}
	}
}

static void add_words_of_help(struct buffer *out, const char *lead, const char *text)
{
	buffer_add_string(out, lead);
	escape_metric_text(out, text, strlen(text), false);
}

static void add_help(struct buffer *out, const struct field *field)
{
	const char *help = field->help + strspn(field->help, " \t\n");

	if (*help) {
		add_words_of_help(out, "", help);
	} else if (field->type == VALUE_INFO) {
		add_words_of_help(out, "The strings of class ", field->class);
	} else if (*field->name) {
		add_words_of_help(out, "Field ", field->name);
		add_words_of_help(out, " of class ", field->class);
	} else {
		buffer_add_string(out, "The number in a file that is in no object");
	}
}

/* A family has one type. Classes that disagree about it still keep their names. */
static const char *family_type(struct metric **metrics, size_t count)
{
	const char *type = metric_type(&metrics[0]->field);

	for (size_t i = 1; i < count; i++) {
		if (strcmp(type, metric_type(&metrics[i]->field)))
			return "untyped";
	}
	return type;
}

static void add_family(struct buffer *out, struct metric **metrics, size_t count)
{
	const char *name = metrics[0]->name.text.data;
	size_t start = out->len, heading_end;

	buffer_printf(out, "# HELP %s ", name);
	add_help(out, &metrics[0]->field);
	buffer_printf(out, "\n# TYPE %s %s\n", name, family_type(metrics, count));
	heading_end = out->len;
	for (size_t i = 0; i < count; i++) {
		buffer_reserve(&metrics[i]->name.text, TEXT_SLACK);
		buffer_for_each(const struct member, member, &metrics[i]->members)
			add_series(out, &metrics[i]->name, member);
	}
	/* A family with no series gets no heading either. */
	if (out->len == heading_end)
		out->len = start;
}

static void add_up(struct buffer *out, const struct scrape *scrape, const struct tree *tree,
		   const struct top_entry *entry)
{
	buffer_add_string(out, UP_METRIC);
	add_place(out, scrape, tree, entry->name, entry->name_len);
	buffer_add(out, entry->health == ENTRY_UP ? "} 1\n" : "} 0\n", strlen("} 1\n"));
}

static void add_own_metrics(struct buffer *out, const struct scrape *scrape)
{
	struct decimal duration;

	buffer_add_string(out, "# HELP " UP_METRIC " Whether all of the entry was read in time\n"
			       "# TYPE " UP_METRIC " gauge\n");
	for_each_tree(tree, scrape) {
		for_each_entry(entry, tree) {
			if (entry->health != ENTRY_GONE)
				add_up(out, scrape, tree, entry);
		}
	}
	buffer_add_string(out, "# HELP " DURATION_METRIC " How long this sample took\n"
			       "# TYPE " DURATION_METRIC " gauge\n" DURATION_METRIC " ");
	decimal_from_word(&duration, scrape->duration_ns, false);
	decimal_scale(&duration, (struct scale){ 1, -9 });
	decimal_print(out, &duration);
	buffer_add_string(out, "\n");
}

void print_text(struct scrape *scrape, struct buffer *out)
{
	struct families *families = &scrape->families;

	if (!scrape->has_families) {
		families_free(families);
		families_init(families, scrape->trees, scrape->nr_trees);
		scrape->has_families = true;
	}
	make_label_texts(scrape);
	for (size_t first = 0, end = 0; first < families->count; first = end) {
		const char *name = families->metrics[first]->name.text.data;

		while (end < families->count &&
		       !strcmp(name, families->metrics[end]->name.text.data))
			end++;
		add_family(out, &families->metrics[first], end - first);
	}
	add_own_metrics(out, scrape);
}
