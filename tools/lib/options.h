/* SPDX-License-Identifier: GPL-2.0 */
/* The options on the command line. The table in main.c describes them. */
#ifndef REVFSCTL_OPTIONS_H
#define REVFSCTL_OPTIONS_H

#include <stdbool.h>

#include "buffer.h"

/* Each is 0 unless it was given. */
struct options {
	bool json, private, give_back;
	int timeout_ms, interval_ms;
	unsigned long long count;
	const char *output, *read, *write, *at;
	struct buffer excludes;		/* patterns, each with its NUL */
	/* Not an option. run sets it, since its command must see the fixture as it is. */
	bool fail_if_late;
};

#endif /* REVFSCTL_OPTIONS_H */
