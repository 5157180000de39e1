/* SPDX-License-Identifier: GPL-2.0 */
/* The commands of revfsctl. Each returns the exit status. */
#ifndef REVFSCTL_H
#define REVFSCTL_H

#include <stdbool.h>
#include <stddef.h>

#include <linux/revfs.h>

struct options {
	bool json;
	int timeout_ms;
	const char **excludes;
	size_t nr_excludes;
	int interval_ms;		/* these three are 0 unless they were given */
	unsigned long long count;
	const char *output;
};

int cmd_dump(char **operands, const struct options *options);
int cmd_import(char **operands, const struct options *options);
int cmd_metrics(char **operands, const struct options *options);
int cmd_stats(char **operands, const struct options *options);
int cmd_trees(char **operands, const struct options *options);
int cmd_watch(char **operands, const struct options *options);

/* The way to recognise revfs, since emulate=sysfs changes what statfs() says. */
bool get_stats(int dir, struct revfs_stats *stats);
/* The same, but a failure is reported under the name @path, and gives -1. */
int require_stats(const char *path, int dir, struct revfs_stats *stats);

#endif /* REVFSCTL_H */
