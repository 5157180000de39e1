// SPDX-License-Identifier: GPL-2.0
/* revfsctl stats */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/report.h"
#include "lib/revfsctl.h"

bool get_stats(int dir, struct revfs_stats *stats)
{
	return !ioctl(dir, REVFS_IOC_STATS, stats);
}

int mount_type(int dir)
{
	int type = ioctl(dir, REVFS_IOC_MOUNT_TYPE, 0);

	return type < 0 ? NOT_REVFS : type;
}

int require_stats(const char *path, int dir, struct revfs_stats *stats)
{
	if (get_stats(dir, stats))
		return 0;
	if (errno == EACCES || errno == EPERM)
		return report(path, NULL, "%m");
	return report(path, NULL, "not in a revfs mount");
}

static void print_stats(const struct revfs_stats *stats, bool json)
{
	const struct {
		const char *name;
		unsigned long long value;
	} rows[] = {
		{ "nodes", stats->nodes },
		{ "bytes", stats->bytes },
		{ "lookups", stats->lookups },
		{ "negatives", stats->negatives },
		{ "restamps", stats->restamps },
		{ "max_nodes", stats->max_nodes },
		{ "max_bytes", stats->max_bytes },
		{ "max_value", stats->max_value },
		{ "max_negatives", stats->max_negatives },
		{ }
	};

	for (int i = 0; rows[i].name; i++) {
		if (json)
			printf("%c\"%s\":%llu", i ? ',' : '{', rows[i].name, rows[i].value);
		else
			printf("%s: %llu\n", rows[i].name, rows[i].value);
	}
	if (json)
		puts("}");
}

int cmd_stats(char **operands, const struct options *options)
{
	int dir = open(operands[0], O_RDONLY | O_DIRECTORY), err;
	struct revfs_stats stats;

	if (dir < 0) {
		report(operands[0], NULL, "%m");
		return EXIT_FAILURE;
	}
	err = require_stats(operands[0], dir, &stats);
	if (!err)
		print_stats(&stats, options->json);
	close(dir);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}
