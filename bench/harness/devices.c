// SPDX-License-Identifier: GPL-2.0
/*
 * Make a tree that is shaped like /sys, to be recorded and archived. A device is 20 nodes: three
 * directories, 15 values, a link to its class and a link from there. All devices lie side by side,
 * so a larger tree has larger directories too.
 */
#include <unistd.h>

#include "harness.h"

#define DEVICES		"devices/platform"
#define CLASS		"class/bench"
#define DEVICE		DEVICES "/device%ld"

static const char *const directories[] = { "", "/power", "/statistics", NULL };
static const char *const values[] = {
	"uevent", "dev", "modalias", "vendor", "device", "revision", "enable",
	"power/control", "power/runtime_status", "power/runtime_active_time", "power/async",
	"statistics/rx_bytes", "statistics/rx_packets", "statistics/tx_bytes",
	"statistics/tx_packets", NULL
};

static void make_parents(struct target *target, int workers)
{
	(void)workers;
	make_dirs(target, DEVICES);
	make_dirs(target, CLASS);
}

static void make_link(const char *body, const char *path)
{
	if (symlink(body, path))
		err(1, "symlink %s", path);
}

static long make_device(struct worker *worker)
{
	const struct target *target = worker->target;
	char path[PATH_MAX], body[PATH_MAX];
	long number = worker->step - 1;

	for (const char *const *name = directories; *name; name++) {
		format_path(path, DEVICE "%s", number, *name);
		make_dir(target, path);
	}
	for (const char *const *name = values; *name; name++) {
		format_path(path, DEVICE "/%s", number, *name);
		make_file(target, path);
	}
	format_path(path, "%s/" DEVICE "/subsystem", target->path, number);
	make_link("../../../" CLASS, path);
	format_path(path, "%s/" CLASS "/device%ld", target->path, number);
	format_path(body, "../../" DEVICE, number);
	make_link(body, path);
	return 1;
}

const struct workload device_workloads[] = {
	{
		.name = "devices",
		.help = "DIR: make --loops devices of 20 nodes, laid out as in /sys",
		.flags = COLD | ONCE | SOLO,
		.loops = 600,
		.prepare = make_parents,
		.op = make_device,
	},
	{}
};
