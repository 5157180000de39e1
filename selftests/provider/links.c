// SPDX-License-Identifier: GPL-2.0
/* Links that users make in a provider's tree, and delegation. */
#include "lib/mounts.h"
#include "lib/provider.h"

static void set_up(void)
{
	rich_puppet_start();
	k_mkdir("port");
	k_mkdir("group");
	k_mkdir("group/disk");
	k_text("group/disk/size", "7");
}

static void *thread_link(void *path)
{
	return (void *)(long)ERRNO(symlink("/mnt/a/group/disk", path));
}

static void *thread_unlink(void *path)
{
	return (void *)(long)ERRNO(unlink(path));
}

static void *thread_rmdir(void *path)
{
	return (void *)(long)ERRNO(rmdir(path));
}

TEST(a_link_leads_to_its_target_wherever_that_moves)
{
	int here, there;

	set_up();
	here = watch(-1, "a/port");
	there = watch(-1, "b/port");
	CHECK(!exists("a/port/l") && !exists("b/port/l"));
	OK(symlink("a/group/disk", "a/port/l"));
	CHECK_STR(get_link("b/port/l"), "../group/disk");
	OK(rename("b/group", "b/pool"));
	CHECK_STR(get("a/port/l/size"), "7");
	CHECK_EQ(k_count(LINKS), 1);
	OK(unlink("a/port/l"));
	CHECK_EQ(k_count(LINKS), 0);
	CHECK(!exists("a/port/l") && !exists("b/port/l"));
	CHECK_STR(watched(here), "create:l delete:l");
	CHECK_STR(watched(there), "create:l delete:l");
}

TEST(a_link_that_is_refused_leaves_nothing)
{
	set_up();
	k_create("port/own", PUPPET_LINK, "group");
	FAILS(symlink("missing", "a/port/l"), ENOENT);
	FAILS(symlink("a/port/l", "a/port/l"), ENOENT);
	FAILS(symlink("/mnt", "a/port/l"), EXDEV);
	FAILS(symlink("b/group", "a/port/l"), EXDEV);
	FAILS(symlink("a/group/disk/size", "a/port/l"), ENOTDIR);
	FAILS(symlink(fmt("/proc/self/fd/%ld", OK(open("a/port/own", O_PATH | O_NOFOLLOW))),
		      "a/port/l"), EINVAL);
	FAILS(unlink("a/port/own"), EPERM);
	FAILS(unlink("a/group/disk/size"), EPERM);
	OK(symlink("a/group/disk", "a/port/kept"));
	k_set(FAIL, "", EDOM);
	FAILS(symlink("a/group/disk", "a/port/l"), EDOM);
	FAILS(unlink("a/port/kept"), EDOM);
	k_set(FAIL, "", 0);
	OK(unlink("a/port/kept"));
	CHECK_STR(listing("b/port"), "own");
	OK(rmdir("a/group"));
}

static void link_as_nobody(void)
{
	become_nobody();
	FAILS(symlink("a/group/disk", "a/port/l"), EACCES);
	FAILS(symlink("a/port", "a/group/l"), EACCES);
	OK(symlink("a/port", "a/port/self"));
}

TEST(a_link_needs_the_right_to_reach_its_target)
{
	set_up();
	k_set(CHMOD, "port", 0777);
	k_set(CHMOD, "group", 0700);
	IN_CHILD(link_as_nobody);
	CHECK_EQ(stat_of("b/port/self").st_uid, NOBODY);
}

static void link_after_losing_the_right(void)
{
	become_nobody();
	FAILS(symlink("a/group/disk", "a/port/l"), EACCES);
}

/* The mkdir holds the lock of "group", so the walk to the target waits there. */
TEST(a_link_needs_the_right_to_write_after_its_walk_too)
{
	pthread_t maker;
	__u64 lookups;
	pid_t linker;

	set_up();
	OK(chmod("a/port", 0777));
	maker = gated(thread_mkdir, "a/group/new");
	lookups = stats_of("a").lookups;
	linker = fork_to(link_after_losing_the_right);
	EVENTUALLY(stats_of("a").lookups > lookups &&
		   strstr(get(fmt("/proc/%d/status", linker)), "State:\tD"));
	OK(chmod("a/port", 0755));
	k_set(GATE, "", false);
	CHECK_EQ(join(maker), 0);
	CHECK_EQ(wait_for(linker), 0);
}

TEST(a_pin_keeps_rmdir_off_the_target_and_its_ancestors)
{
	set_up();
	mount_at("loose", fmt("tree=puppet,number=%d", PUPPET_LOOSE));
	OK(symlink("loose/group/disk", "loose/port/loose"));
	OK(symlink("a/group/disk", "a/port/one"));
	OK(symlink("b/group/disk", "b/port/two"));
	OK(unlink("a/port/one"));
	FAILS(rmdir("b/group/disk"), EBUSY);
	FAILS(rmdir("b/group"), EBUSY);
	k_do(REMOVE, "port/two");
	OK(rmdir("b/group"));
	OK(unlink("a/port/loose"));
}

TEST(of_a_link_and_an_rmdir_the_later_one_fails)
{
	pthread_t first;

	set_up();
	first = gated(thread_rmdir, "b/group");
	FAILS(symlink("a/group/disk", "a/port/l"), EBUSY);
	k_set(FAIL, "", EDOM);
	k_set(GATE, "", false);
	CHECK_EQ(join(first), EDOM);
	k_set(FAIL, "", 0);

	first = gated(thread_link, "a/port/l");
	FAILS(rmdir("b/group"), EBUSY);
	k_set(GATE, "", false);
	CHECK_EQ(join(first), 0);
}

TEST(removing_a_target_waits_for_the_link_hook)
{
	pthread_t linker, remover;

	set_up();
	linker = gated(thread_link, "a/port/l");
	remover = spawn(thread_remove, "group/disk");
	CHECK(is_running(remover));
	k_set(GATE, "", false);
	CHECK_EQ(join(linker) + join(remover), 0);
}

TEST(the_unlink_hook_hears_of_a_link_once)
{
	pthread_t first;

	set_up();
	OK(symlink("a/group", "a/port/l"));
	first = gated(thread_unlink, "a/port/l");
	FAILS(unlink("b/port/l"), EBUSY);
	k_set(GATE, "", false);
	CHECK_EQ(join(first), 0);
	CHECK_EQ(k_count(LINKS), 0);
}

static void mkdir_as_nobody(void)
{
	become_nobody();
	OK(mkdir("a/full", 0755));
	OK(mkdir("a/full-given", 0755));
}

TEST(what_is_created_in_a_delegated_directory_takes_its_owner)
{
	static const char *const given[] = { "seven", "d", "d/text", "o", "o/x", "o/stats/count" };

	rich_puppet_start();
	k_set(CHMOD, "", 0777);
	IN_CHILD(mkdir_as_nobody);
	k_mkdir("full-given/d");
	k_text("full-given/d/text", "");
	k_object("full-given/o", "");
	FOR_EACH(path, given) {
		struct stat st = stat_of(fmt("b/full-given/%s", *path));

		context("%s", *path);
		CHECK(st.st_uid == NOBODY && st.st_gid == NOBODY);
	}
	CHECK_EQ(stat_of("b/full/seven").st_uid, 0);
	OK(mkdir("b/full-given/roots", 0755));
	CHECK_EQ(stat_of("b/full-given/roots").st_uid, 0);
}

TEST(nothing_is_linked_or_moved_into_a_directory_that_is_being_removed)
{
	pthread_t first;

	set_up();
	k_mkdir("port/inner");
	first = gated(thread_rmdir, "b/port");
	FAILS(symlink("a/group/disk", "a/port/inner/l"), EBUSY);
	FAILS(rename("a/group/disk", "a/port/inner/disk"), EBUSY);
	k_set(GATE, "", false);
	CHECK_EQ(join(first), 0);

	k_mkdir("port");
	first = gated(thread_link, "a/port/l");
	FAILS(rmdir("b/port"), EBUSY);
	k_set(GATE, "", false);
	CHECK_EQ(join(first), 0);
}

TEST(a_rename_that_the_hook_has_made_is_not_refused)
{
	int events;

	set_up();
	events = watch(-1, "a");
	OK(rename("a/port", "a/self-then-fail"));
	CHECK_STR(watched(events), "from:port to:self-then-fail");
}
