// SPDX-License-Identifier: GPL-2.0
/* This suite has a guest of its own, with 256 MiB. If it runs out, the test is killed. */
#include <limits.h>

#include "lib/harness.h"

/* Make files of @size bytes, with the longest names, until the tree has no room. */
static void fill(size_t size)
{
	static char bytes[MIB], name[NAME_MAX + 1];
	static long number;
	ssize_t len;

	do {
		int fd;

		snprintf(name, sizeof(name), "%0*ld", NAME_MAX, number++);
		fd = open(name, O_WRONLY | O_CREAT, 0644);
		len = fd < 0 ? -1 : write(fd, bytes, size);
		CHECK(len >= 0 || errno == ENOSPC);
		close(fd);
	} while (len >= 0);
}

TEST(a_tree_with_default_limits_is_full_before_the_memory_is)
{
	/* The second size wastes nearly a page for each file. */
	static const size_t sizes[] = { MIB, 4097 };

	FOR_EACH(size, sizes) {
		context("%zu", *size);
		mount_at("m", "control");
		OK(chdir("m"));
		fill(*size);
		fill(0);
		CHECK_EQ(stats_of(".").nodes, stats_of(".").max_nodes);
		CHECK(stats_of(".").bytes > 32 * MIB);
		OK(chdir(".."));
		OK(umount("m"));
	}
}
