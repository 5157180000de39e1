// SPDX-License-Identifier: GPL-2.0
/* Nothing real can be written through the links of run's fixture. */
#include "ctl.h"

/* A real attribute that is harmless to change. */
#define REAL "/sys/module/revfs/parameters/unprivileged"

static void make_directory(const char *links)
{
	CHECK_EQ(sh("rm -rf fixture && mkdir -p fixture/a/b && cd fixture && echo 1 >a/f && %s",
		    links), 0);
}

TEST(a_link_that_leaves_sys_is_refused_by_name)
{
	static const struct { const char *at, *links; } rows[] = {
		{ "/sys", "ln -s /mnt/real bad" },
		{ "/sys", "ln -s /mnt/missing bad" },
		{ "/sys", "ln -s / bad" },
		{ "/sys", "ln -s .. bad" },
		{ "/sys", "ln -s ../mnt/real bad" },
		{ "/sys", "ln -s /sys/../mnt/real bad" },
		{ "/sys", "ln -s /system bad" },
		{ "/sys", "ln -s missing/../../mnt/real bad" },
		{ "/sys", "ln -s /proc/1/root/sys/kernel bad" },
		{ "/sys", "ln -s ../.. a/b/top; ln -s a/b/top/../mnt bad" },
		{ "/sys", "ln -s z bad; ln -s /mnt z" },
		{ "/sys/class/mem", "ln -s ../../../mnt/real bad" },
		{ "/sys/class/mem", "ln -s ../tty/tty/subsystem/../../../mnt bad" },
		{ "/mnt/place", "ln -s ../real bad" },
	};

	put("real", "1");
	OK(mkdir("place", 0755));
	FOR_EACH(row, rows) {
		context("%s: %s", row->at, row->links);
		make_directory(row->links);
		CHECK_EQ(ctl("run", "--at", row->at, "fixture", "--", "touch", "ran"), 1);
		CHECK(strstr(get(CTL_ERR), fmt("fixture: the link \"bad\" leads out of %s, to real",
					       row->at[1] == 's' ? "/sys" : row->at)));
		CHECK(!exists("ran"));
	}
}

TEST(a_recording_of_either_kind_has_its_links_checked)
{
	static const char *const recordings[] = {
		"{\"path\":\"devices/d/bad\",\"target\":\"../../../etc\"}\n",
		"P: /devices/d\nE: SUBSYSTEM=s\nL: bad=/etc\n",
	};

	FOR_EACH(recording, recordings) {
		put("recording", *recording);
		CHECK_EQ(ctl("run", "recording", "--", "true"), 1);
		CHECK(strstr(get(CTL_ERR), "the link \"devices/d/bad\" leads out of /sys"));
	}
}

TEST(links_that_stay_inside_or_lead_nowhere_are_kept)
{
	make_directory("ln -s /sys/a/f absolute; ln -s ../.. a/b/top; ln -s a/b/top/a/f through;"
		       "ln -s /sys/loop .; ln -s missing/f dangling");
	CTL_OK("run", "fixture", "--", "sh", "-c", "echo 2 >/sys/absolute; cat /sys/through");
	CHECK_STR(get(CTL_OUT), "2\n");
}

TEST(the_real_sys_can_be_read_through_a_link_but_not_written)
{
	static const struct { const char *at, *links; } rows[] = {
		{ "/sys/class/mem", "ln -s ../../module/revfs/parameters real" },
		{ "/sys/class/mem", "ln -s /sys/module/revfs/parameters real" },
		{ "/mnt/place", "ln -s /sys/module/revfs a/up; ln -s a/up/parameters real" },
	};
	const char *script = "cd $0; echo 2 >a/f; cat a/f real/unprivileged;"
			     "echo 1 >real/unprivileged; echo 1 >$REVFS_CONTROL/real/unprivileged";

	OK(mkdir("place", 0755));
	FOR_EACH(row, rows) {
		context("%s: %s", row->at, row->links);
		set_unprivileged(false);
		make_directory(row->links);
		ctl("run", "--at", row->at, "fixture", "--", "sh", "-c", script, row->at);
		CHECK_STR(get(REAL), "N\n");
		CHECK_STR(get(CTL_OUT), "2\nN\n");
		CHECK(strstr(get(CTL_ERR), "Read-only file system"));
	}
}

TEST(a_mount_below_sys_is_protected_in_a_user_namespace_too)
{
	int status;

	OK(mount("none", "/sys/fs", "tmpfs", 0, "mode=777"));
	make_directory("ln -s ../../fs real");
	set_unprivileged(true);
	status = ctl_as(become_nobody, "run", "--at=/sys/class/mem", "fixture", "--", "touch",
			"/sys/class/mem/real/made");
	set_unprivileged(false);
	CTL_GIVES(1, "touch: /sys/class/mem/real/made: Read-only file system\n", status);
}

/* In the view these stay within /sys. On the control mount they must not climb out of it. */
TEST(a_link_leads_to_nothing_real_from_the_control_mount)
{
	put("real", "1");
	make_directory("ln -s ../../mnt/real file; ln -s ../made new");
	CHECK_EQ(ctl("run", "--at=/sys/class/mem", "fixture", "--", "sh", "-c",
		     "cd $REVFS_CONTROL; echo 2 >file; echo 2 >new; cat a/f"), 0);
	CHECK_STR(get(CTL_OUT), "1\n");
	CHECK_STR(get("real"), "1");
	CHECK_STR(listing("."), "fixture real");
}
