// SPDX-License-Identifier: GPL-2.0
/* This suite has a guest of its own, booted with lockdown=integrity. */
#include <sys/ioctl.h>

#include "lib/provider.h"

TEST(a_flagged_file_is_refused_under_lockdown)
{
	static __u64 buf[64];
	struct revfs_bulk bulk = { (uintptr_t)buf, sizeof(buf), .flags = REVFS_BULK_VALUES };

	puppet_start();
	k_mkdir("d");
	k_create("d/secret", PUPPET_SECRET, "key");
	k_text("plain", "1");
	FAILS(open("a/d/secret", O_RDONLY), EPERM);
	OK(ioctl(OK(open("a/d", O_RDONLY)), REVFS_IOC_BULK, &bulk));
	CHECK_EQ(bulk.count, 1);
	CHECK_EQ(((struct revfs_record *)buf)->error, EPERM);
	CHECK_EQ(((struct revfs_record *)buf)->value_len, 0);
	CHECK_STR(get("a/plain"), "1");
}

TEST(a_port_from_debugfs_is_refused_where_its_original_is)
{
	static const char *const names[] = { "head", "limit", "paused", "state" };
	int refused = 0;

	mount_at("m", "common");
	CHECK_EQ(sh("insmod /modules/from_debugfs.ko"), 0);
	FOR_EACH(name, names) {
		int error = try_get(fmt("/sys/kernel/debug/ring0/%s", *name)) ? 0 : errno;

		context("%s", *name);
		CHECK_EQ(try_get(fmt("m/ring0/%s", *name)) ? 0 : errno, error);
		refused += error == EPERM;
	}
	CHECK_EQ(refused, 2);
	OK(chmod("m/ring0/state", 0600));
	FAILS(open("m/ring0/state", O_RDONLY), EPERM);
	CHECK_EQ(sh("rmmod from_debugfs"), 0);
}
