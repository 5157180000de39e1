/* SPDX-License-Identifier: GPL-2.0 */
/* The commands of revfsctl. Each returns the exit status. */
#ifndef REVFSCTL_H
#define REVFSCTL_H

#include <stdbool.h>
#include <stddef.h>

#include <linux/revfs.h>

#define DEFAULT_TIMEOUT_MS	2000
#define __unused		__attribute__((unused))

/* Each is 0 unless it was given. */
struct options {
	bool json;
	bool private;
	int timeout_ms;
	const char **excludes;
	size_t nr_excludes;
	int interval_ms;
	unsigned long long count;
	const char *output;
	const char *read, *write;
	bool give_back;
	const char *at;
	/* Not an option. run sets it, since its command must see the fixture as it is. */
	bool fail_if_late;
};

int cmd_dump(char **operands, const struct options *options);
int cmd_import(char **operands, const struct options *options);
int cmd_load(char **operands, const struct options *options);
int cmd_metrics(char **operands, const struct options *options);
int cmd_run(char **operands, const struct options *options);
int cmd_serve(char **operands, const struct options *options);
int cmd_stats(char **operands, const struct options *options);
int cmd_trees(char **operands, const struct options *options);
int cmd_watch(char **operands, const struct options *options);

/* The way to recognise revfs, since emulate=sysfs changes what statfs() says. */
bool get_stats(int dir, struct revfs_stats *stats);
/* The same, but a failure is reported under the name @path, and gives -1. */
int require_stats(const char *path, int dir, struct revfs_stats *stats);

#define NOT_REVFS (-1)
/* One of REVFS_MOUNT_*, or NOT_REVFS. */
int mount_type(int dir);

/* main() raises the limit on open files. A user's command must get the user's own. */
void restore_file_limit(void);

#endif /* REVFSCTL_H */
