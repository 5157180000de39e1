// SPDX-License-Identifier: GPL-2.0
/* Runs the frozen programs in released/. Each says on the console which check failed. */
#include "harness.h"

/* "released" is built with the release's uapi header, and "released-rebuilt" with today's. */
static void run_both_builds(const char *part)
{
	CHECK_EQ(sh("released %s", part), 0);
	CHECK_EQ(sh("released-rebuilt %s", part), 0);
}

static void run_with_provider(const char *command)
{
	int status;

	context("%s", command);
	CHECK_EQ(sh("insmod /modules/revfs_released.ko"), 0);
	status = sh("%s", command);
	CHECK_EQ(sh("rmmod revfs_released"), 0);
	CHECK_EQ(status, 0);
}

TEST(mount_options_keep_their_meaning)
{
	run_both_builds("options");
}

TEST(the_ioctls_keep_their_layout_and_meaning)
{
	run_both_builds("ioctls");
}

TEST(a_provider_still_builds_and_works)
{
	run_with_provider("released provider");
	run_with_provider("released-rebuilt provider");
}

/* The boot under lockdown runs this case too. */
TEST(a_flagged_file_follows_lockdown)
{
	run_with_provider("released lockdown");
}

TEST(revfsctl_keeps_its_commands_and_output)
{
	if (!has_sockets())
		skip("revfsctl import needs a kernel with sockets");
	run_with_provider("unshare -m /released/check.sh");
}
