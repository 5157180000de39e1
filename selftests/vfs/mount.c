// SPDX-License-Identifier: GPL-2.0
/* Mounting, its options and its limits. */
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>
#include <sys/xattr.h>

#include "lib/mounts.h"

TEST(each_mount_is_a_new_tree)
{
	mount_at("a", "");
	mount_at("b", "");
	put("a/f", "1");
	CHECK(!stats_of("b").lookups && !stats_of("b").negatives && !stats_of("b").restamps);
	CHECK_STR(listing("b"), "");
	CHECK(stat_of("a").st_dev != stat_of("b").st_dev);
}

TEST(options_are_shown_and_can_be_given_back)
{
	const char *shown = "max_negative=10,size=2097152,nr_inodes=3072,max_value=100,"
			    "mode=1777,uid=7,gid=8";
	long pages = sysconf(_SC_PHYS_PAGES);

	CHECK_STR(shown_options("/mnt"),
		  fmt("max_negative=65536,size=%ld,nr_inodes=%ld,max_value=16777216",
		      pages / 4 * 4096, pages / 2));
	mount_at("a", "size=2M,nr_inodes=3k,max_value=0100,max_negative=10,mode=1777,uid=7,gid=8");
	CHECK_STR(shown_options("/mnt/a"), shown);
	remount("a", shown);
	CHECK_STR(shown_options("/mnt/a"), shown);
	CHECK_EQ(stat_of("a").st_mode, S_IFDIR | 01777);
	CHECK_EQ(stat_of("a").st_uid, 7);
	CHECK_EQ(stat_of("a").st_gid, 8);
	CHECK_EQ(stat_of(".").st_mode, S_IFDIR | 0755);
	remount("a", "nr_inodes=2g,size=1t");
	CHECK_EQ(stats_of("a").max_nodes, 2LL << 30);
	CHECK_EQ(stats_of("a").max_bytes, 1LL << 40);
}

TEST(a_bad_option_is_named)
{
	static const struct { const char *options, *message; } rows[] = {
		{ "colour=red", "colour" }, { "tree=nowhere", "'nowhere'" },
		{ "tree=a\nb", "'a\\x5cnb'" }, { "size=5x", "size=5x" }, { "size=0", "size=0" },
		{ "size=50%", "size=50%" }, { "size=1.5g", "size=1.5g" }, { "size=k", "size=k" },
		{ "size=99999999999999999999999999", "size=9" }, { "size=16777216t", "size=1" },
		{ "nr_inodes=-1", "nr_inodes=-1" }, { "max_value=2g", "max_value=2g" },
		{ "max_negative", "max_negative" }, { "emulate=proc", "emulate" },
		{ "emulate=sysfs", "view=PATH" }, { "common,emulate=sysfs", "view=PATH" },
		{ "mode=10000", "mode=10000" }, { "mode=8", "mode" },
		{ "uid=4294967295", "uid=4294967295" }, { "gid=4294967295", "gid=4294967295" },
	};

	kernel_log();
	FOR_EACH(row, rows) {
		context("%s", row->message);
		FAILS(mount("none", "/mnt", "revfs", 0, row->options), EINVAL);
		CHECK(strstr(kernel_log(), row->message));
	}
}

TEST(a_fault_in_the_trusted_namespace_is_refused_and_the_marks_are_named)
{
	static const char *const names[] = {
		"trusted.revfs.read_errno", "trusted.revfs.write_errno",
	};

	mount_at("a", "");
	put("a/f", "1");
	kernel_log();
	FOR_EACH(name, names)
		FAILS(setxattr("a/f", *name, "5", 1, 0), EINVAL);
	CHECK(strstr(kernel_log(), "user.revfs."));
	CHECK_STR(get("a/f"), "1");
}

TEST(statfs_reports_use_and_limits)
{
	struct statfs fs;

	mount_at("a", "size=40k,nr_inodes=10");
	put("a/f", fmt("%5000s", ""));
	OK(statfs("a", &fs));
	CHECK_EQ(fs.f_type, REVFS_SUPER_MAGIC);
	CHECK_EQ(fs.f_blocks * fs.f_bsize, 40960);
	CHECK_EQ(fs.f_bavail, 8);
	CHECK_EQ(fs.f_files, 10);
	CHECK_EQ(fs.f_ffree, 8);
	CHECK_EQ(fs.f_namelen, 255);
}

TEST(the_node_limit_is_exact_and_counts_open_files)
{
	int fd;

	mount_at("a", "nr_inodes=3");
	OK(mkdir("a/d", 0755));
	fd = OK(creat("a/f", 0644));
	FAILS(symlink("x", "a/l"), ENOSPC);
	OK(unlink("a/f"));
	FAILS(mkdir("a/e", 0755), ENOSPC);
	close(fd);
	OK(mkdir("a/e", 0755));
}

TEST(past_a_byte_limit_the_old_value_is_intact)
{
	mount_at("a", "size=10,max_value=8");
	put("a/f", "123456");
	put("a/g", "abcd");
	FAILS(try_put("a/f", "1234567"), ENOSPC);
	FAILS(try_put("a/f", "123456789"), EFBIG);
	FAILS(truncate("a/f", 7), ENOSPC);
	FAILS(truncate("a/f", 9), EFBIG);
	FAILS(symlink("x", "a/l"), ENOSPC);
	FAILS(setxattr("a/f", "user.a", "", 0, 0), ENOSPC);
	CHECK_STR(get("a/f"), "123456");
	put("a/f", "654321");
	OK(unlink("a/g"));
	CHECK_EQ(stats_of("a").bytes, 6);
}

TEST(a_version_that_a_reader_keeps_stops_no_writer)
{
	mount_at("a", "size=1000");
	for (int i = 0; i < 3; i++) {
		put("a/f", fmt("%600d", i));
		CHECK_EQ(atoi(get_fd(OK(open("a/f", O_RDONLY)))), i);
	}
	CHECK_EQ(stats_of("a").bytes, 600);
}

TEST(remount_changes_the_limits_that_it_names)
{
	mount_at("a", "size=10,nr_inodes=2,max_value=8");
	put("a/f", "12345678");
	FAILS(mount(NULL, "a", NULL, MS_REMOUNT, "size=7,nr_inodes=9"), EINVAL);
	FAILS(mount(NULL, "a", NULL, MS_REMOUNT, "nr_inodes=1"), EINVAL);
	FAILS(mount(NULL, "a", NULL, MS_REMOUNT, "control"), EINVAL);
	FAILS(mount(NULL, "a", NULL, MS_REMOUNT, "tree=other"), EINVAL);
	CHECK_EQ(stats_of("a").max_nodes, 2);
	remount("a", "nr_inodes=3,max_value=4");
	CHECK_EQ(stats_of("a").max_bytes, 10);
	put("a/g", "12");
	OK(truncate("a/f", 6));
	FAILS(try_put("a/f", "12345"), EFBIG);
}

TEST(a_read_only_remount_refuses_changes)
{
	put("f", "1");
	OK(mount(NULL, "/mnt", NULL, MS_REMOUNT | MS_RDONLY, ""));
	FAILS(try_put("f", "2"), EROFS);
	FAILS(mkdir("d", 0755), EROFS);
	FAILS(unlink("f"), EROFS);
	CHECK_STR(get("f"), "1");
	remount("/mnt", "");
	put("f", "2");
}

TEST(only_real_root_mounts_and_writes_a_new_root)
{
	become_nobody();
	FAILS(mkdir("d", 0755), EACCES);
	FAILS(mount("none", "/mnt", "revfs", 0, ""), EPERM);
	OK(unshare(CLONE_NEWUSER | CLONE_NEWNS));
	FAILS(mount("none", "/mnt", "revfs", 0, ""), EPERM);
}

TEST(memory_is_charged_to_the_writer)
{
	long before;

	enter_cgroup("max");
	before = cgroup_number("memory.current");
	CHECK_EQ(sh("dd if=/dev/zero of=f bs=1M count=8 status=none"), 0);
	CHECK(cgroup_number("memory.current") - before >= 7 * MIB);
}

TEST(the_stats_ioctl_takes_larger_arguments_only)
{
	int fd = OK(open(".", O_RDONLY));
	struct { struct revfs_stats stats; __u64 later; } larger = { .later = 1 };

	OK(ioctl(fd, _IOR(REVFS_IOC_TYPE, _IOC_NR(REVFS_IOC_STATS), larger), &larger));
	CHECK_EQ(larger.stats.nodes, 1);
	CHECK_EQ(larger.stats.size, sizeof(larger.stats));
	CHECK_EQ(larger.later, 0);
	FAILS(ioctl(fd, _IOR(REVFS_IOC_TYPE, _IOC_NR(REVFS_IOC_STATS), int), &larger), EINVAL);
	FAILS(ioctl(fd, REVFS_IOC_STATS, NULL), EFAULT);
	FAILS(ioctl(fd, _IO(REVFS_IOC_TYPE, 0)), ENOTTY);
}
