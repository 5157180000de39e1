// SPDX-License-Identifier: GPL-2.0
/* A provider's own mount options. */
#include "lib/mounts.h"
#include "lib/provider.h"
#include "lib/set.h"

#define try_mount(options) mount("none", "/mnt/m", "revfs", 0, options)

TEST(each_mount_keeps_and_shows_its_own)
{
	rich_puppet_start();
	k_create("number", PUPPET_NUMBER, "");
	mount_at("m", "tree=puppet,number=7,max_negative=10");
	CHECK_STR(shown_options("/mnt/m"), "max_negative=10,tag=0,number=7");
	CHECK_STR(get("m/number"), "7\n");
	CHECK_STR(get("a/number"), "5\n");
	remount("a", "number=8");
	remount("a", "max_negative=20");
	CHECK_STR(shown_options("/mnt/a"), "max_negative=20,tag=1,number=8");
	CHECK_STR(get("a/number"), "8\n");
	CHECK_STR(get("b/number"), "5\n");
}

TEST(hooks_and_scans_know_their_mount)
{
	struct set set;

	rich_puppet_start();
	remount("b", "number=6");
	k_create("file", PUPPET_NUMBER, "");
	k_object("o", "mount");
	OK(mkdir("b/d", 0755));
	CHECK_EQ(k_count(HOOK_NUMBER), 6);
	CHECK_STR(get("a/o/number"), "5\n");
	get("b/o/label");
	CHECK_EQ(k_count(HOOK_NUMBER), 6);
	put("b/o/number", "6");
	FAILS(try_put("a/o/number", "6"), EXDEV);
	set = set_open("b");
	OK(umount("b"));
	set_read(&set);
	CHECK_STR(set_show(&set, "file"), "6\n");
	CHECK_STR(set_show(&set, "o/number"), "6\n");
	CHECK_EQ(k_count(MOUNTS), 2);
	set_close(&set);
	CHECK_EQ(k_count(MOUNTS), 1);
}

TEST(hooks_know_their_mount_under_a_lock_that_interrupts_take)
{
	struct set set;

	rich_puppet_start();
	remount("b", "number=6");
	k_object("o", "irq");
	k_object("new", "mount");
	/* A rename shows lockdep the writer that revfs_path() waits for. */
	k_move("new", "unlocked");
	CHECK_STR(get("a/o/number"), "5\n");
	CHECK_STR(get("b/o/number"), "6\n");
	CHECK_STR(get("a/unlocked/number"), "5\n");
	put("b/o/number", "6");
	FAILS(try_put("a/o/number", "6"), EXDEV);
	set = set_open("b");
	set_read(&set);
	CHECK_STR(set_show(&set, "o/number"), "6\n");
	set_close(&set);
}

TEST(what_is_refused_changes_nothing)
{
	int context;

	rich_puppet_start();
	OK(mkdir("m", 0755));
	FAILS(try_mount("tree=puppet,number=x"), EINVAL);
	FAILS(try_mount("tree=puppet,unknown"), EINVAL);
	FAILS(try_mount("number=1,tree=puppet"), EINVAL);
	FAILS(try_mount("tree=puppet,number=1,size=1m"), EINVAL);
	FAILS(try_mount("tree=puppet,number=1,common"), EINVAL);
	k_set(FAIL, "", ENOTBLK);
	FAILS(try_mount("tree=puppet"), ENOTBLK);
	CHECK_EQ(k_count(MOUNTS), 2);
	FAILS(mount(NULL, "a", NULL, MS_REMOUNT, "max_negative=1,tag=3"), EDOM);
	FAILS(mount(NULL, "a", NULL, MS_REMOUNT, "number=1,size=1m"), EINVAL);
	context = OK(fspick(AT_FDCWD, "a", 0));
	FAILS(fsconfig(context, FSCONFIG_SET_STRING, "number", "2000000", 0), EINVAL);
	OK(fsconfig(context, FSCONFIG_CMD_RECONFIGURE, NULL, NULL, 0));
	CHECK_STR(shown_options("/mnt/a"), "max_negative=65536,tag=1,number=5");
}

TEST(a_remount_does_not_undo_one_that_overtook_it)
{
	int slow;

	rich_puppet_start();
	slow = OK(fspick(AT_FDCWD, "a", 0));
	OK(fsconfig(slow, FSCONFIG_SET_STRING, "tag", "1", 0));
	remount("a", "number=8");
	FAILS(fsconfig(slow, FSCONFIG_CMD_RECONFIGURE, NULL, NULL, 0), EBUSY);
	CHECK_STR(shown_options("/mnt/a"), "max_negative=65536,tag=1,number=8");
}

/* The puppet warns if its tree ends with a mount that was not released. */
TEST(mounts_and_contexts_outlive_their_provider)
{
	int context = OK(fsopen("revfs", 0));

	rich_puppet_start();
	OK(fsconfig(context, FSCONFIG_SET_STRING, "tree", "puppet", 0));
	OK(fsconfig(context, FSCONFIG_SET_STRING, "number", "1", 0));
	puppet_stop();
	CHECK_STR(shown_options("/mnt/a"), "max_negative=65536");
	remount("a", "max_negative=1");
	FAILS(mount(NULL, "a", NULL, MS_REMOUNT, "number=1"), EINVAL);
	FAILS(fsconfig(context, FSCONFIG_SET_STRING, "number", "2", 0), EINVAL);
	FAILS(fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0), ENODEV);
	OK(umount("a"));
}
