/* SPDX-License-Identifier: GPL-2.0 */
/* The options on the command line. The table in main.c describes them. */
#ifndef REVFSCTL_OPTIONS_H
#define REVFSCTL_OPTIONS_H

#include <fnmatch.h>
#include <stdbool.h>

#include "buffer.h"

struct listen_address {
	const char *text;		/* as it was given */
	char *host;			/* NULL if it has none */
	const char *port;
};

/* Each is 0 unless it was given. */
struct options {
	bool json, private, give_back;
	int timeout_ms, interval_ms;
	unsigned long long count;
	const char *output, *read, *write, *at;
	struct listen_address listen;
	struct buffer excludes;		/* patterns, each with its NUL */
	/* Not an option. run sets it, since its command must see the fixture as it is. */
	bool fail_if_late;
};

/* Whether --exclude names the relative @path, or a directory above it. */
static inline bool is_excluded(const struct options *options, const char *path)
{
	const struct buffer *patterns = &options->excludes;

	for (size_t pos = 0; pos < patterns->len; pos += strlen(patterns->data + pos) + 1) {
		if (!fnmatch(patterns->data + pos, path, FNM_LEADING_DIR))
			return true;
	}
	return false;
}

#endif /* REVFSCTL_OPTIONS_H */
