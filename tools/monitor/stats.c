// SPDX-License-Identifier: GPL-2.0
/* revfsctl stats */
#include <fcntl.h>
#include <unistd.h>

#include "lib/json.h"
#include "lib/mount.h"
#include "lib/output.h"
#include "commands.h"

static int print_stats(const struct revfs_stats *stats, bool json)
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
	struct buffer out = { };
	int err;

	if (json)
		json_begin_line(&out);
	for (int i = 0; rows[i].name; i++) {
		if (json)
			json_unsigned(rows[i].name, rows[i].value);
		else
			buffer_printf(&out, "%s: %llu\n", rows[i].name, rows[i].value);
	}
	if (json)
		json_end_line();
	err = output_print(&out);
	free(out.data);
	return err;
}

int cmd_stats(char **operands, const struct options *options)
{
	int dir = open(operands[0], O_RDONLY | O_DIRECTORY), err;
	struct revfs_stats stats;

	if (dir < 0)
		return report(operands[0], NULL, "%m");
	err = ioctl(dir, REVFS_IOC_STATS, &stats);
	if (err)
		report_not_revfs(operands[0]);
	else
		err = print_stats(&stats, options->json);
	close(dir);
	return err;
}
