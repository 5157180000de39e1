// SPDX-License-Identifier: GPL-2.0
/* Tagged directories. The mount a has tag 1 and b has tag 2; both have the tagged "net". */
#include <poll.h>

#include "lib/bulk.h"
#include "lib/hold.h"
#include "lib/mounts.h"
#include "lib/provider.h"
#include "lib/set.h"

#define k_retag(path, from, to, name) WITH_TAG(from, puppet(PUPPET_RETAG, path, to, name))

/* Tag 1 has net/eth0, with a file, an object and a subdirectory. */
static void set_up(void)
{
	rich_puppet_start();
	k_create("net", PUPPET_DIR | PUPPET_TAGGED, "");
	k_tag = 1;
	k_mkdir("net/eth0");
	k_create("net/eth0/mtu", PUPPET_U32, "");
	k_object("net/eth0/queue", "x");
	k_mkdir("net/eth0/power");
	k_tag = 0;
}

TEST(one_name_exists_once_for_each_tag)
{
	set_up();
	WITH_TAG(1, k_text("net/lo", "first"));
	CHECK(!exists("b/net/lo"));
	WITH_TAG(2, k_text("net/lo", "second"));
	FAILS(WITH_TAG(2, puppet(PUPPET_CREATE, "net/lo", PUPPET_DIR, "")), EEXIST);
	CHECK_STR(get("a/net/lo"), "first");
	CHECK_STR(get("b/net/lo"), "second");
	CHECK_STR(listing("a/net"), "eth0 lo");
	CHECK_STR(listing("b/net"), "lo");
	CHECK_EQ(stat_of("b/net").st_nlink, 1);
	WITH_TAG(1, k_do(REMOVE, "net/lo"));
	CHECK(!exists("a/net/lo") && exists("b/net/lo"));
	mount_at("untagged", "tree=puppet");
	CHECK_STR(listing("untagged/net"), "");
	FAILS(mkdir("untagged/net/new", 0755), EPERM);
}

/* More than one bucket of the index could hold. */
TEST(a_thousand_tags_share_one_name)
{
	set_up();
	for (int tag = 2; tag < 1000; tag++)
		WITH_TAG(tag, k_create("net/eth0", PUPPET_SYMLINK, fmt("%d", tag)));
	mount_at("m", "tree=puppet,tag=777");
	CHECK_STR(listing("m/net"), "eth0");
	CHECK_STR(get_link("m/net/eth0"), "777");
}

TEST(a_warm_walk_through_a_tagged_directory_stays_in_rcu)
{
	set_up();
	CHECK(exists("a/net/eth0/mtu") && !exists("b/net/eth0"));
	EVENTUALLY(exists("a/net/eth0/mtu") && is_cached("a/net/eth0/mtu", 0));
	EVENTUALLY(!exists("b/net/eth0") && is_cached("b/net/eth0", ENOENT));
}

TEST(a_misplaced_tag_is_refused)
{
	set_up();
	FAILS(puppet(PUPPET_CREATE, "net/none", PUPPET_DIR, ""), EINVAL);
	FAILS(WITH_TAG(1, puppet(PUPPET_CREATE, "plain", PUPPET_DIR, "")), EINVAL);
	FAILS(WITH_TAG(1, puppet(PUPPET_CREATE, "net/eth0/d", PUPPET_TAGGED, "")), EINVAL);
	FAILS(puppet(PUPPET_CREATE, "f", PUPPET_U32 | PUPPET_TAGGED, ""), EINVAL);
	FAILS(k_retag("net/eth0/mtu", 1, 2, ""), EINVAL);
	FAILS(k_retag("net/eth0", 1, 0, ""), EINVAL);
	FAILS(k_retag("net/eth0", 1, 2, "a/b"), EINVAL);
	FAILS(WITH_TAG(1, puppet(PUPPET_MOVE, "net/eth0", 0, "eth0")), EXDEV);
	OK(mkdir("a/plain", 0755));
	FAILS(rename("a/plain", "a/net/plain"), EXDEV);
	FAILS(rename("a/plain", "a/net/eth0/plain"), EXDEV);
}

TEST(a_tree_whose_mounts_have_no_tags_has_no_tagged_directory)
{
	puppet_start();
	FAILS(puppet(PUPPET_CREATE, "net", PUPPET_TAGGED, ""), EINVAL);
}

TEST(users_make_and_rename_under_their_mounts_tag)
{
	set_up();
	OK(mkdir("b/net/eth0", 0755));
	OK(rename("b/net/eth0", "b/net/wan"));
	OK(rename("a/net/eth0", "a/net/wan"));
	OK(rmdir("b/net/wan"));
	CHECK_STR(listing("a/net/wan"), "mtu power queue");
	CHECK_STR(listing("b/net"), "");
}

TEST(a_change_of_tag_is_a_removal_and_a_creation)
{
	int here, there;

	set_up();
	here = watch(-1, "a/net");
	there = watch(-1, "b/net");
	put("a/net/eth0/mtu", "9000");
	CHECK(!exists("b/net/eth1"));
	WITH_TAG(2, k_mkdir("net/eth0"));
	FAILS(k_retag("net/eth0", 1, 2, ""), EEXIST);
	OK(k_retag("net/eth0", 1, 1, ""));
	CHECK_STR(watched(here), "");
	OK(k_retag("net/eth0", 1, 2, "eth1"));
	CHECK_STR(watched(here), "delete:eth0");
	CHECK_STR(watched(there), "create:eth0 create:eth1");
	CHECK_STR(listing("a/net"), "");
	CHECK_STR(get("b/net/eth1/mtu"), "9000\n");
	CHECK_STR(get("b/net/eth1/queue/x"), "0\n");
}

TEST(the_old_tag_keeps_nothing_through_its_descriptors)
{
	int dir, queue, file, field, events;

	set_up();
	dir = OK(open("a/net/eth0", O_RDONLY));
	queue = OK(open("a/net/eth0/queue", O_RDONLY));
	file = OK(open("a/net/eth0/mtu", O_RDWR));
	field = OK(open("a/net/eth0/queue/x", O_PATH));
	events = watch(watch(-1, "a/net/eth0"), "a/net/eth0/mtu");
	OK(k_retag("net/eth0", 1, 2, ""));
	FAILS(write(file, "1", 1), ENODEV);
	FAILS(open(fmt("/proc/self/fd/%d", file), O_RDONLY), ENODEV);
	FAILS(open(fmt("/proc/self/fd/%d", field), O_RDONLY), ENODEV);
	FAILS(fchmod(file, 0666), ENOENT);
	FAILS(fsetxattr(file, "user.a", "1", 1, 0), ENOENT);
	FAILS(fgetxattr(file, "trusted.a", NULL, 0), ENOENT);
	FAILS(flistxattr(file, NULL, 0), ENOENT);
	FAILS(openat(dir, "mtu", O_RDONLY), ENOENT);
	FAILS(openat(dir, "power", O_RDONLY), ENOENT);
	FAILS(openat(queue, "x", O_RDONLY), ENOENT);
	FAILS(mkdirat(dir, "new", 0755), ENOENT);
	CHECK_STR(listing(fmt("/proc/self/fd/%d/", dir)), "");
	CHECK_EQ(bulk_scan(fmt("/proc/self/fd/%d/", queue), 0, 4096).count, 0);
	OK(mkdir("b/net/eth0/new", 0755));
	OK(chmod("b/net/eth0/mtu", 0600));
	CHECK_STR(watched(events), "");

	/* The names that were missing meanwhile come back with it. */
	OK(k_retag("net/eth0", 2, 1, ""));
	OK(openat(dir, "power", O_RDONLY));
	OK(openat(queue, "x", O_RDONLY));
}

static void *open_up(void *path)
{
	return (void *)(long)ERRNO(chmod(path, 0666));
}

TEST(a_chmod_that_a_change_of_tag_overtakes_changes_nothing)
{
	pthread_t thread;

	set_up();
	thread = held_in("revfs_setattr", OUTSIDE_RCU, open_up, "a/net/eth0/mtu");
	OK(k_retag("net/eth0", 1, 2, ""));
	WITH_TAG(2, k_set(CHMOD, "net/eth0/mtu", 0600));
	CHECK_EQ(resume(thread), ENOENT);
	CHECK_EQ(stat_of("b/net/eth0/mtu").st_mode, S_IFREG | 0600);
}

/* The new directory has been given the old tag by then, and is not yet in the tree. */
TEST(a_mkdir_that_a_change_of_tag_overtakes_makes_nothing)
{
	pthread_t thread;

	set_up();
	thread = held_in("revfs_init_security", OUTSIDE_RCU, thread_mkdir, "a/net/eth0/new");
	OK(k_retag("net/eth0", 1, 2, ""));
	CHECK_EQ(resume(thread), ENOENT);
	CHECK_STR(listing("b/net/eth0"), "mtu power queue");
	OK(k_retag("net/eth0", 2, 1, ""));
	CHECK_STR(listing("a/net/eth0"), "mtu power queue");
}

TEST(a_change_of_tag_waits_for_no_callback_and_releases_open_files)
{
	pthread_t reader;

	set_up();
	WITH_TAG(1, k_create("net/eth0/slow", PUPPET_TRACKED, "text"));
	OK(open("a/net/eth0/slow", O_RDONLY));
	reader = gated(thread_read, "a/net/eth0/slow");
	OK(k_retag("net/eth0", 1, 2, ""));
	CHECK_EQ(k_count(RELEASES), 0);
	k_set(GATE, "", false);
	CHECK_EQ(join(reader), 0);
	EVENTUALLY(k_count(RELEASES) == 2);
}

TEST(a_link_tells_no_other_tag_of_its_target)
{
	set_up();
	OK(symlink("a/net/eth0", "a/link"));
	CHECK_STR(get_link("a/link"), "net/eth0");
	FAILS(readlink("b/link", sink, 32), ENOENT);
	OK(k_retag("net/eth0", 1, 2, "secret"));
	FAILS(readlink("a/link", sink, 32), ENOENT);
	CHECK_STR(get_link("b/link"), "net/secret");
	CHECK_EQ(bulk_find(bulk_scan("a", REVFS_BULK_VALUES, 4096), "link")->error, ENOENT);
	CHECK_STR(record_value(bulk_find(bulk_scan("b", REVFS_BULK_VALUES, 4096), "link")),
		  "net/secret");
}

/* A removed node keeps the tag that it had, while its ancestors go on without it. */
TEST(a_link_to_a_removed_node_tells_no_other_tags_names)
{
	set_up();
	OK(symlink("a/net/eth0/power", "a/link"));
	WITH_TAG(1, k_do(REMOVE, "net/eth0/power"));
	CHECK_STR(get_link("a/link"), "net/eth0/power");
	OK(k_retag("net/eth0", 1, 2, "secret"));
	FAILS(readlink("a/link", sink, 32), ENOENT);
}

TEST(scans_keep_tags_apart)
{
	struct set here, there;

	set_up();
	WITH_TAG(2, k_text("net/lo", "text"));
	CHECK_EQ(bulk_scan("a/net", 0, 128).count, 5);
	CHECK_EQ(bulk_scan("b/net", 0, 128).count, 1);
	here = set_open("a");
	there = set_open("b");
	CHECK_STR(set_paths(&here), "net/eth0/mtu net/eth0/queue/x");
	CHECK_STR(set_paths(&there), "net/lo");
	WITH_TAG(3, k_text("net/other", "text"));
	CHECK_EQ(set_read(&here), 0);
	CHECK_EQ(set_read(&there), 0);
	OK(k_retag("net/eth0", 1, 2, ""));
	CHECK_EQ(set_read(&here), REVFS_SAMPLE_LOST);
	CHECK_STR(set_show(&here, "net/eth0/mtu"), "gone");
	CHECK_STR(set_show(&here, "net/eth0/queue/x"), "gone");
	CHECK_EQ(set_read(&there), REVFS_SAMPLE_GAINED);
}

static int cwd_fd;

static void keep_warm(int id)
{
	struct stat st;

	stat(id & 1 ? "/mnt/a/net/eth0/queue/x" : "/mnt/b/net/eth0/queue/x", &st);
	fstatat(cwd_fd, "queue/x", &st, 0);
}

TEST(no_walk_after_a_change_of_tag_finds_the_old_answer)
{
	struct handle handle;
	long changes = 0;

	set_up();
	cwd_fd = OK(open("a/net/eth0", O_RDONLY));
	handle = handle_of("a/net/eth0/queue/x");
	crowd_start(2, keep_warm);
	for (int tag = 1; time_left() || changes < 100; changes++) {
		int fd;

		OK(k_retag("net/eth0", tag, 3 - tag, ""));
		tag = 3 - tag;
		CHECK_EQ(exists("a/net/eth0/queue/x"), tag == 1);
		CHECK_EQ(exists("b/net/eth0/queue/x"), tag == 2);
		FAILS(faccessat(cwd_fd, "queue/x", F_OK, 0), tag == 1 ? 0 : ENOENT);
		FAILS(fd = open_handle("b", &handle, O_RDONLY), tag == 2 ? 0 : ESTALE);
		close(fd);
	}
	crowd_stop();
	count_changes(changes);
}
