// SPDX-License-Identifier: GPL-2.0
/* This suite has a guest of its own, booted with lockdown=integrity. */
#include <sys/ioctl.h>

#include "provider.h"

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
