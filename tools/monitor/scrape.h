/* SPDX-License-Identifier: GPL-2.0 */
/* One sample of all the trees of revfsctl metrics, and the forms in which it is printed. */
#ifndef REVFSCTL_SCRAPE_H
#define REVFSCTL_SCRAPE_H

#include "families.h"
#include "history.h"
#include "tree.h"

/* What text.c keeps from one sample to the next. */
struct text_cache {
	bool is_current;		/* no tree has got another set since */
	struct families families;
	struct buffer label_texts, up_lines;
	bool is_whole;			/* every value of the last sample was read ... */
	struct buffer key, spare_key;	/* ... and @key has those of its labels */
};

struct scrape {
	const struct options *options;
	struct tree *trees;
	size_t nr_trees;
	long long time_ns, duration_ns;	/* when the sample began, and how long it took */
	struct buffer jobs;		/* of pointers to those of this sample */
	struct history history;
	struct text_cache text;
};

#define for_each_tree(pos, scrape) \
	for (struct tree *pos = (scrape)->trees; pos < (scrape)->trees + (scrape)->nr_trees; pos++)

/* Each of @dirs must be in a revfs mount just now. Returns 0, or -1 after reporting why not. */
int scrape_init(struct scrape *scrape, char **dirs, const struct options *options);
void scrape_free(struct scrape *scrape);
/* Take a sample, and add it to @out as --json says. */
void scrape_print(struct scrape *scrape, struct buffer *out);
/* Close the sets of the trees that have been unmounted. A set keeps revfs loaded. */
void scrape_let_go(struct scrape *scrape);

/* text.c and snapshot.c */
void print_text(struct scrape *scrape, struct buffer *out);
void text_cache_free(struct text_cache *cache);
void print_snapshot(struct scrape *scrape, struct buffer *out);

/* listen.c. Returns -1 after reporting why it cannot listen, or else never. */
int serve_metrics(struct scrape *scrape, const struct listen_address *address);

#endif /* REVFSCTL_SCRAPE_H */
