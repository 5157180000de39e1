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

/* What make_label_texts() keeps from one object to the next. */
struct label_maker {
	struct buffer *out, scratch;
	const struct class *class;	/* of the last object ... */
	struct buffer ending;		/* ... and the end of its label text */
};

static void add_label_text(struct label_maker *maker, const struct scrape *scrape,
			   const struct tree *tree, const struct object *object)
{
	const char *path = item_path(object->item), *module = object->class->module;

	add_place(maker->out, scrape, tree, path, strlen(path));
	if (object->labeller)
		add_labels(maker->out, object->labeller->labels, object->labeller, &maker->scratch);
	if (maker->class != object->class) {
		maker->class = object->class;
		maker->ending.len = 0;
		if (*module)
			add_label(&maker->ending, "module", module, strlen(module));
		buffer_add_string(&maker->ending, LABELS_END);
	}
	buffer_add(maker->out, maker->ending.data, maker->ending.len);
}

/* An object's "label text" is the labels that all its series have, with their braces. */
static void make_label_texts(struct scrape *scrape)
{
	struct buffer *all = &scrape->text.label_texts;
	struct label_maker maker = { .out = all };
	const char *text;

	all->len = 0;
	for_each_tree(tree, scrape) {
		for (uint32_t i = 0; tree->set && i < tree->set->schema->nr_classes; i++)
			tree->classes[i].label_texts_len = 0;
		for_each_object(object, tree) {
			struct class_use *use = &tree->classes[object->item->class_index];
			size_t start = all->len;

			if (object->shown)
				add_label_text(&maker, scrape, tree, object);
			object->label_text_len = all->len - start;
			use->label_texts_len += object->label_text_len;
		}
	}
	free(maker.scratch.data);
	free(maker.ending.data);
	buffer_reserve(all, LABELS_BLOCK);
	/* Only now has the buffer stopped moving. */
	text = all->data;
	for_each_tree(tree, scrape) {
		for_each_object(object, tree) {
			object->label_text = text;
			text += object->label_text_len;
		}
	}
}

static void make_up_lines(struct scrape *scrape)
{
	struct buffer *out = &scrape->text.up_lines;

	out->len = 0;
	buffer_add_string(out, "# HELP " UP_METRIC " Whether all of the entry was read in time\n"
			       "# TYPE " UP_METRIC " gauge\n");
	for_each_tree(tree, scrape) {
		for_each_entry(entry, tree) {
			if (entry->health == ENTRY_GONE)
				continue;
			buffer_add_string(out, UP_METRIC);
			add_place(out, scrape, tree, entry->name, entry->name_len);
			buffer_add(out, entry->health == ENTRY_UP ? "} 1\n" : "} 0\n", 4);
		}
	}
}

/* A labeller's own labels come first in its set. */
static void add_labels_to_key(struct buffer *key, const struct object *labeller)
{
	for_each_label(label, labeller->labels) {
		const struct field *field = label->field;
		const uint64_t *words = labeller->words + field->word;

		if (label->up)
			return;
		if (field->type == REVFS_VALUE_TEXT) {
			buffer_add(key, &words[1], sizeof(*words));
			buffer_add(key, labeller->sample->bytes.data + words[0], words[1]);
		} else {
			buffer_add(key, words, sizeof(*words));
		}
	}
}

/*
 * Whether the label texts and the lines of revfs_up can stay as they are. If every value has been
 * read, both this time and the last, only the labels' values can differ.
 */
static bool labels_have_stayed(struct scrape *scrape)
{
	struct text_cache *cache = &scrape->text;
	struct buffer key = cache->spare_key, last = cache->key;
	bool was_whole = cache->is_whole;

	cache->is_whole = true;
	for_each_tree(tree, scrape)
		cache->is_whole &= tree->nr_whole == tree->nr_sampled;
	if (!cache->is_whole)
		return false;
	key.len = 0;
	for_each_tree(tree, scrape) {
		for_each_object(object, tree) {
			if (object->labels && object->status)
				add_labels_to_key(&key, object);
		}
	}
	cache->key = key;
	cache->spare_key = last;
	if (!was_whole || key.len != last.len)
		return false;
	return !key.len || !memcmp(key.data, last.data, key.len);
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
		buffer_reserve(&metrics[i]->name.text, NAME_BLOCK);
		buffer_for_each(const struct member, member, &metrics[i]->members)
			add_series(out, &metrics[i]->name, member);
	}
	/* A family with no series gets no heading either. */
	if (out->len == heading_end)
		out->len = start;
}

static void add_own_metrics(struct buffer *out, const struct scrape *scrape)
{
	struct decimal duration;

	buffer_add(out, scrape->text.up_lines.data, scrape->text.up_lines.len);
	buffer_add_string(out, "# HELP " DURATION_METRIC " How long this sample took\n"
			       "# TYPE " DURATION_METRIC " gauge\n" DURATION_METRIC " ");
	decimal_from_word(&duration, scrape->duration_ns, false);
	decimal_scale(&duration, (struct scale){ 1, -9 });
	decimal_print(out, &duration);
	buffer_add_string(out, "\n");
}

void print_text(struct scrape *scrape, struct buffer *out)
{
	struct families *families = &scrape->text.families;

	if (!scrape->text.is_current) {
		families_free(families);
		families_init(families, scrape->trees, scrape->nr_trees);
	}
	if (!labels_have_stayed(scrape) || !scrape->text.is_current) {
		make_label_texts(scrape);
		make_up_lines(scrape);
	}
	scrape->text.is_current = true;
	for (size_t first = 0, end = 0; first < families->count; first = end) {
		const char *name = families->metrics[first]->name.text.data;

		while (end < families->count &&
		       !strcmp(name, families->metrics[end]->name.text.data))
			end++;
		add_family(out, &families->metrics[first], end - first);
	}
	add_own_metrics(out, scrape);
}

void text_cache_free(struct text_cache *cache)
{
	families_free(&cache->families);
	free(cache->label_texts.data);
	free(cache->up_lines.data);
	free(cache->key.data);
	free(cache->spare_key.data);
}
