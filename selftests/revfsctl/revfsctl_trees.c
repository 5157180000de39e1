// SPDX-License-Identifier: GPL-2.0
/* revfsctl trees */
#include "ctl.h"

TEST(a_tree_is_listed_while_it_is_registered)
{
	unsigned long long nodes;

	CHECK_EQ(sh("insmod /modules/minimal.ko"), 0);
	mount_at("m", "tree=minimal");
	nodes = stats_of("m").nodes;
	CTL_GIVES(0, "", ctl_as(become_nobody, "trees"));
	CHECK(strstr(ctl_output(), fmt("\nminimal %llu\n", nodes)));
	CTL_OK("trees", "--json");
	CHECK(strstr(ctl_output(), fmt("\n{\"name\":\"minimal\",\"nodes\":%llu}\n", nodes)));
	CHECK_EQ(sh("rmmod minimal"), 0);
	CTL_OK("trees");
	CHECK(!strstr(ctl_output(), "minimal"));
}

TEST(the_common_tree_is_listed_under_no_trees_name)
{
	unsigned long long nodes;

	common_start("revfs_odd");
	nodes = stats_of("c").nodes;
	CTL_OK("trees");
	CHECK(strstr(ctl_output(), fmt("\n(common) %llu\n", nodes)));
	CTL_OK("trees", "--json");
	CHECK(strstr(ctl_output(),
		     fmt("\n{\"name\":null,\"common\":true,\"nodes\":%llu}\n", nodes)));
	CHECK_EQ(sh("rmmod revfs_odd"), 0);
}

/* The tests cannot unload the module, so they cover its traces, in their own namespace. */
TEST(a_missing_list_is_explained)
{
	static const struct { const char *covered, *message; } rows[] = {
		{ "/proc/fs", "/proc/fs/revfs/trees: No such file or directory" },
		{ "/sys/module", "the revfs module is not loaded; try 'modprobe revfs'" },
		{ "/proc", "/proc is not mounted" },
	};

	FOR_EACH(row, rows) {
		OK(mount("none", row->covered, "tmpfs", 0, NULL));
		CTL_GIVES(1, fmt("revfsctl: %s\n", row->message), ctl("trees"));
	}
}
