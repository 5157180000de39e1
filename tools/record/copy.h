/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a directory to make a copy of it, for import or as a fixture. */
#ifndef REVFSCTL_COPY_H
#define REVFSCTL_COPY_H

#include "source.h"

/* Functions that return -1 have reported why, unless a signal is the reason. */
struct copy {
	struct source source;
	/* These are told of the entry that the walk is at. Only the first is required. */
	int (*add)(struct copy *copy, const struct tree_entry *entry);
	int (*leave)(struct copy *copy, const struct tree_entry *dir);
	bool (*passes_over)(struct copy *copy);

	/* These keep a copy of sysfs or of a provider's tree from showing others too much. */
	struct reader anyone;	/* reads without capabilities, if the caller has any */
	bool closed;		/* not everyone can reach and list the source */
};

/* Call source_start() before, and source_end() after. @dir is the source's. */
int copy_tree(struct copy *copy, int dir, bool to_control);

#endif /* REVFSCTL_COPY_H */
