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
	bool json, private, give_back, network, user;
	int timeout_ms, interval_ms;
	unsigned long long count;
	const char *output, *read, *write, *at;
	struct listen_address listen;
	struct buffer excludes, devices, keeps;	/* strings, each with its NUL */

	/* These are no options. */
	int nr_before_dashes;		/* how many of the operands came before a "--" */
	bool fail_if_late;		/* set for a fixture, which must be shown as it is */
};

/* Whether --exclude names the relative @path, or a directory above it. */
static inline bool is_excluded(const struct options *options, const char *path)
{
	buffer_for_each_string(pattern, &options->excludes) {
		if (!fnmatch(pattern, path, FNM_LEADING_DIR))
			return true;
	}
	return false;
}

#endif /* REVFSCTL_OPTIONS_H */
