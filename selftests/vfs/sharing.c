// SPDX-License-Identifier: GPL-2.0
/* Several mounts of one tree: what they share, and what one does to another. */
#include <sys/file.h>

#include "lib/mounts.h"
#include "lib/provider.h"

static bool share(const char *one, const char *other)
{
	return stat_of(one).st_dev == stat_of(other).st_dev;
}

TEST(only_equal_mounts_share_a_superblock)
{
	static const struct { const char *options; int flags; bool shared; } rows[] = {
		{ "tree=puppet,tag=1", 0, true },
		{ "tree=puppet,number=5,tag=1,max_negative=64k", MS_NOSUID, true },
		{ "tree=puppet,tag=3", 0, false },
		{ "tree=puppet,tag=1,number=6", 0, false },
		{ "tree=puppet,tag=1," UNSHARED, 0, false },
		{ "tree=puppet,tag=1", MS_RDONLY, false },
		{ "common", 0, false },
	};

	rich_puppet_start();
	OK(mkdir("m", 0755));
	FOR_EACH(row, rows) {
		context("%s", row->options);
		OK(mount("none", "m", "revfs", row->flags, row->options));
		CHECK_EQ(share("a", "m"), row->shared);
		OK(umount("m"));
		CHECK_EQ(k_count(MOUNTS), 2);
	}
	mount_at("m", "");
	CHECK(!share(".", "m"));

	mount_control();
	mount_at("w", "view=c,emulate=sysfs,others");
	mount_at("x", "view=c");
	CHECK(!share("v", "w") && !share("v", "x"));
}

static void check_locks_cross(const char *one, const char *other)
{
	struct flock whole = { .l_type = F_WRLCK };
	int first = OK(open(one, O_RDWR)), second = OK(open(other, O_RDWR));

	OK(flock(first, LOCK_EX));
	FAILS(flock(second, LOCK_EX | LOCK_NB), EWOULDBLOCK);
	OK(fcntl(first, F_OFD_SETLK, &whole));
	FAILS(fcntl(second, F_OFD_SETLK, &whole), EAGAIN);
}

TEST(a_lock_holds_across_equal_mounts)
{
	puppet_start();
	k_text("f", "1");
	mount_at("m", "tree=puppet");
	check_locks_cross("a/f", "m/f");
	mount_control();
	put("c/f", "1");
	mount_at("w", "view=/mnt/c,emulate=sysfs");
	check_locks_cross("v/f", "w/f");
}

static void cover(const char *path)
{
	put("cover", "cover");
	OK(mount("cover", path, NULL, MS_BIND, NULL));
}

static bool has_cover(void)
{
	return strstr(get("/proc/self/mountinfo"), " /cover ");
}

TEST(a_cover_follows_its_directory_wherever_that_is_moved_from)
{
	puppet_start();
	mount_at("m", "tree=puppet");
	k_mkdir("old");
	k_mkdir("old/d");
	k_mkdir("new");
	k_text("old/d/f", "secret");
	cover("a/old/d/f");
	OK(rename("m/old/d", "m/old/equal"));
	CHECK_STR(get("a/old/equal/f"), "cover");
	OK(rename("b/old/equal", "b/old/other"));
	CHECK(!exists("a/old/equal"));
	CHECK_STR(get("a/old/other/f"), "cover");
	k_move("old/other", "new/provider");
	k_move("new", "newer");
	CHECK(!exists("a/old/other") && !exists("a/new"));
	CHECK_STR(get("a/newer/provider/f"), "cover");
}

TEST(a_cover_in_a_view_follows_a_move_on_the_control_mount)
{
	mount_control();
	OK(mkdir("c/eth0", 0755));
	put("c/eth0/f", "secret");
	cover("v/eth0/f");
	OK(rename("c/eth0", "c/wan"));
	CHECK_STR(get("v/wan/f"), "cover");
}

/* The new name is never looked up, so the directory's dentry stays unhashed. */
TEST(a_moved_directory_that_is_removed_takes_its_mounts_along)
{
	rich_puppet_start();
	k_create("net", PUPPET_TAGGED, "");
	for (int retag = 0; retag < 2; retag++) {
		k_tag = 1;
		k_mkdir("net/d");
		k_text("net/d/f", "secret");
		cover("a/net/d/f");
		mount_at("a/net/d", "size=12345");
		OK(puppet(PUPPET_MOVE, "net/d", 1, "net/e"));
		CHECK(has_cover() && strstr(get("/proc/self/mounts"), "size=12345"));
		if (retag) {
			k_set(RETAG, "net/e", 2);
			CHECK(!exists("a/net/d") && !exists("a/net/e"));
			k_tag = 2;
		}
		k_do(REMOVE, "net/e");
		CHECK(!has_cover() && !strstr(get("/proc/self/mounts"), "size=12345"));
	}
}

TEST(a_file_removed_elsewhere_does_not_keep_a_mount_writable)
{
	puppet_start();
	mount_control();
	k_mkdir("d");
	k_text("d/f", "1");
	put("c/f", "1");
	OK(open("a/d", O_RDONLY));
	OK(open("a/d/f", O_RDONLY));
	OK(open("v/f", O_RDONLY));
	k_do(REMOVE, "d");
	OK(unlink("c/f"));
	OK(mount(NULL, "a", NULL, MS_REMOUNT | MS_RDONLY, ""));
	OK(mount(NULL, "v", NULL, MS_REMOUNT | MS_RDONLY, ""));
}
