// SPDX-License-Identifier: GPL-2.0
/* What needs Debian's own kernel. It is booted with ima_policy=tcb|appraise_tcb. */
#include <sys/vfs.h>

#include "lib/mounts.h"
#include "lib/provider.h"
#include "lib/set.h"

static long measurements(void)
{
	return atol(get("/sys/kernel/security/ima/runtime_measurements_count"));
}

TEST(ima_leaves_a_providers_files_alone_and_measures_a_private_trees)
{
	struct statfs fs;
	long before;

	OK(mount("none", "/sys/kernel/security", "securityfs", 0, ""));
	puppet_start();
	k_text("f", "once");
	before = measurements();
	CHECK_STR(get("a/f"), "once");
	CHECK_EQ(k_count(SHOWS), 1);
	CHECK_EQ(measurements(), before);
	OK(statfs("a", &fs));
	CHECK_EQ(fs.f_type, REVFS_SUPER_MAGIC);

	put("f", "a user's");
	CHECK_STR(get("f"), "a user's");
	CHECK(measurements() > before);

	/* A view that passes for sysfs is still measured, whatever appraisal then decides. */
	mount_control();
	put("c/f", "a fake");
	before = measurements();
	try_get("v/f");
	CHECK(measurements() > before);
}

TEST(ima_leaves_fields_and_sets_alone)
{
	struct set set;
	long before;

	OK(mount("none", "/sys/kernel/security", "securityfs", 0, ""));
	puppet_start();
	k_object("object", "x");
	before = measurements();
	put("a/object/x", "5");
	CHECK_STR(get("b/object/x"), "5\n");
	set = set_open("a");
	set_read(&set);
	CHECK_STR(set_show(&set, "object/x"), "5\n");
	CHECK_EQ(measurements(), before);
}

TEST(ima_measures_a_stored_value_again_only_when_it_has_changed)
{
	long before;

	OK(mount("none", "/sys/kernel/security", "securityfs", 0, ""));
	put("f", fmt("first of %d", getpid()));
	get("f");
	before = measurements();
	get("f");
	CHECK_EQ(measurements(), before);
	put("f", fmt("other of %d", getpid()));
	CHECK_STR(get("f"), fmt("other of %d", getpid()));
	CHECK_EQ(measurements(), before + 1);
}

TEST(an_inode_is_known_to_have_no_acl)
{
	puppet_start();
	k_mkdir("d");
	CHECK_EQ(k_do(ACL_UNKNOWN, "/mnt/a/d"), 0);
}
