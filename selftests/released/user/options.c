// SPDX-License-Identifier: GPL-2.0
/* A private tree: its mount options, and the attributes that make a value fail. */
#include <linux/magic.h>
#include <sys/xattr.h>

#include "released.h"

static void check_defaults(void)
{
	struct revfs_stats stats;

	enter("revfs", "");
	stats = stats_of(".");
	EXPECT(stats.max_nodes == (__u64)sysconf(_SC_PHYS_PAGES) / 2);
	EXPECT(stats.max_bytes == (__u64)sysconf(_SC_PHYS_PAGES) / 4 * 4096);
	EXPECT(stats.max_value == 16 << 20 && stats.max_negatives == 64 << 10);
	EXPECT(magic_of(".") == REVFS_SUPER_MAGIC);
	EXPECT(has_attributes(".", S_IFDIR | 0755, 0, 0));
	leave();
}

static void check_units_and_remount(void)
{
	struct revfs_stats stats;

	enter("revfs", "max_negative=3k,max_value=5m,nr_inodes=2g,size=1t");
	stats = stats_of(".");
	EXPECT(stats.max_negatives == 3 << 10 && stats.max_value == 5 << 20);
	EXPECT(stats.max_nodes == 2ULL << 30 && stats.max_bytes == 1ULL << 40);
	EXPECT(!put("f", "12345"));
	EXPECT_ERRNO(mount(NULL, ".", NULL, MS_REMOUNT, "size=4"), EINVAL);
	EXPECT(!mount(NULL, ".", NULL, MS_REMOUNT,
		      "max_negative=0,max_value=7,nr_inodes=8,size=9"));
	stats = stats_of(".");
	EXPECT(stats.max_negatives == 0 && stats.max_value == 7);
	EXPECT(stats.max_nodes == 8 && stats.max_bytes == 9);
	leave();
}

static void check_limits(void)
{
	enter("revfs", "size=10,max_value=8,nr_inodes=3");
	EXPECT(!put("a", "12345678"));
	EXPECT_ERRNO(put("a", "123456789"), EFBIG);
	EXPECT(reads("a", "12345678"));
	EXPECT_ERRNO(put("b", "123"), ENOSPC);
	EXPECT(!put("b", "12"));
	EXPECT_ERRNO(mkdir("c", 0755), ENOSPC);
	leave();
}

static void check_root(void)
{
	enter("revfs", "mode=1750,uid=11,gid=12");
	EXPECT(has_attributes(".", S_IFDIR | 01750, 11, 12));
	leave();
}

/* Write at offset 0 of a longer value, without O_TRUNC. */
static void check_overwrite(const char *options, long magic, const char *expected)
{
	int fd;

	enter("revfs", options);
	EXPECT(magic_of(".") == magic);
	EXPECT(!put("f", "1000\n"));
	fd = open("f", O_WRONLY);
	EXPECT(write(fd, "5\n", 2) == 2 && !close(fd));
	EXPECT(reads("f", expected));
	leave();
}

static void check_refusals(void)
{
	static const char *const refused[] = {
		"no_such_option", "size=0", "nr_inodes=x", "max_value=1q", "emulate=nothing",
		"mode=10000", NULL
	};

	for (int i = 0; refused[i]; i++)
		EXPECT_ERRNO(mount("none", ".", "revfs", 0, refused[i]), EINVAL);
}

static void check_failing_values(void)
{
	char text[8];

	enter("revfs", "");
	EXPECT(!put("f", "1\n"));
	EXPECT(!setxattr("f", REVFS_XATTR_WRITE_ERRNO, "16", 2, 0));
	EXPECT_ERRNO(put("f", "2\n"), EBUSY);
	EXPECT(reads("f", "1\n"));
	EXPECT(!setxattr("f", REVFS_XATTR_READ_ERRNO, "61", 2, 0));
	EXPECT_ERRNO(get("f", text, sizeof(text)), ENODATA);
	EXPECT(!removexattr("f", REVFS_XATTR_READ_ERRNO) && reads("f", "1\n"));
	leave();
}

void check_options(void)
{
	check_defaults();
	check_units_and_remount();
	check_limits();
	check_root();
	check_overwrite("", REVFS_SUPER_MAGIC, "5\n00\n");
	check_overwrite("emulate=sysfs", SYSFS_MAGIC, "5\n");
	check_refusals();
	check_failing_values();
}
