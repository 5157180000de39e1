// SPDX-License-Identifier: GPL-2.0
/* Path walks: what is cached, and what is seen. */
#include <limits.h>

#include "lib/provider.h"

/* RESOLVE_CACHED gives EAGAIN for a walk that has to leave RCU mode. */
TEST(warm_hits_and_misses_never_leave_rcu_walk)
{
	static const struct { const char *path; int error; } rows[] = {
		{ "a/d/f", 0 }, { "a/d/missing", ENOENT }, { "a/missing/f", ENOENT },
		{ "a/d/fixed", 0 }, { "a/link", 0 }, { "d/f", 0 }, { "d/missing", ENOENT },
	};

	puppet_start();
	k_mkdir("d");
	k_text("d/f", "");
	k_create("d/fixed", PUPPET_SYMLINK, "f");
	k_create("link", PUPPET_LINK, "d/f");
	OK(mkdir("d", 0755));
	put("d/f", "1");
	FOR_EACH(row, rows)
		CHECK_EQ(ERRNO(access(row->path, F_OK)), row->error);
	k_set(CHMOD, "d/f", 0600);
	put("d/f", "2");
	FOR_EACH(row, rows) {
		context("%s", row->path);
		CHECK(is_cached(row->path, row->error));
	}
	/* The instrument can tell: a new name puts the directory's misses in doubt, once. */
	k_text("d/new", "");
	CHECK(is_cached("a/d/f", 0));
	CHECK(is_cached("a/d/missing", EAGAIN));
	CHECK(!exists("a/d/missing"));
	CHECK(is_cached("a/d/missing", ENOENT));
}

TEST(a_link_to_a_node_has_any_length_that_a_path_can)
{
	char name[NAME_MAX + 1] = "", body[PATH_MAX];

	puppet_start();
	memset(name, 'n', NAME_MAX);
	k_mkdir("d");
	k_create("d/here", PUPPET_LINK, "d");
	CHECK_STR(get_link("a/d/here"), ".");
	k_create("link", PUPPET_LINK, "d");
	k_move("d", name);
	for (int depth = 1; depth <= 16; depth++) {
		CHECK_EQ(OK(readlink("a/link", body, sizeof(body))), depth * (NAME_MAX + 1) - 1);
		k_mkdir("new");
		k_move(name, fmt("new/%s", name));
		k_move("new", name);
	}
	FAILS(readlink("a/link", body, sizeof(body)), ENAMETOOLONG);
}

TEST(a_name_comes_back_after_rmdir)
{
	static const char *const dirs[] = { "x", "a/x" };

	puppet_start();
	FOR_EACH(dir, dirs) {
		for (int round = 0; round < 2; round++) {
			OK(mkdir(*dir, 0755));
			CHECK(exists(*dir));
			CHECK_EQ(exists("b/x"), dir != dirs);
			OK(rmdir(*dir));
			CHECK(!exists(*dir) && !exists("b/x"));
		}
	}
	put("x", "");
	k_mkdir("x");
	CHECK(exists("x") && exists("a/x") && exists("b/x"));
}

TEST(an_unpublished_node_appears_at_once)
{
	puppet_start();
	k_create("f", PUPPET_TEXT | PUPPET_HIDDEN, "1");
	for (int round = 0; round < 2; round++) {
		CHECK(!exists("a/f"));
		CHECK_STR(listing("a"), "");
		FAILS(mkdir("a/f", 0755), EEXIST);
		k_do(PUBLISH, "f");
		CHECK_STR(get("a/f"), "1");
		k_do(HIDE, "f");
	}
}

TEST(names_under_a_cwd_follow_its_ancestors)
{
	int private;

	puppet_start();
	OK(mkdir("p", 0755));
	private = OK(open("p", O_RDONLY));
	k_mkdir("top");
	k_mkdir("top/cwd");
	k_text("top/cwd/f", "1");
	OK(chdir("a/top/cwd"));
	CHECK(exists("f"));
	k_do(HIDE, "top");
	CHECK(!exists("f") && !exists("/mnt/a/top"));
	CHECK_STR(listing("."), "");
	k_do(PUBLISH, "top");
	CHECK_STR(get("f"), "1");
	CHECK(exists("/mnt/a/top/cwd/f"));
	k_do(REMOVE, "top");
	CHECK(!exists("f"));
	FAILS(mkdir("new", 0755), ENOENT);

	OK(rmdir("/mnt/p"));
	FAILS(openat(private, "f", O_CREAT | O_WRONLY, 0644), ENOENT);
}

static void list_if_there(int id)
{
	const char *dir = id ? "a/new" : "b/new";
	struct stat st;

	if (stat(dir, &st))
		return;
	CHECK_EQ(st.st_uid, 7);
	CHECK_STR(listing(dir), "0 1 2 3 4 5 6 7");
	CHECK_EQ(stat_of(fmt("%s/7", dir)).st_mode, S_IFREG | 0600);
}

TEST(a_published_directory_is_whole_when_it_appears)
{
	puppet_start();
	do {
		crowd_start(2, list_if_there);
		k_create("new", PUPPET_DIR | PUPPET_HIDDEN, "");
		for (int i = 0; i < 8; i++)
			k_text(fmt("new/%d", i), "");
		k_set(CHMOD, "new/7", 0600);
		k_set(CHOWN, "new", 7);
		k_do(PUBLISH, "new");
		crowd_stop();
		k_do(REMOVE, "new");
	} while (time_left());
}

static void list_if_renamed(int id)
{
	const char *dir = id ? "new" : "/mnt/new";

	if (exists(dir))
		CHECK_STR(listing(dir), "0 1 2");
}

TEST(a_renamed_directory_is_whole_when_it_appears)
{
	OK(mkdir("old", 0755));
	for (int i = 0; i < 3; i++)
		put(fmt("old/%d", i), "");
	do {
		crowd_start(2, list_if_renamed);
		OK(rename("old", "new"));
		crowd_stop();
		OK(rename("new", "old"));
	} while (time_left());
}

static void walk_both_names(int id)
{
	struct stat st;

	stat(id ? "x/d/m/f" : "y/d/m/f", &st);
}

TEST(a_mount_stays_under_a_directory_that_is_moved)
{
	CHECK_EQ(sh("mkdir -p x/d/m y/other"), 0);
	mount_at("x/d/m", "");
	put("x/d/m/f", "mounted");
	crowd_start(2, walk_both_names);
	do {
		OK(rename("x/d", "y/d"));
		OK(renameat2(AT_FDCWD, "x", AT_FDCWD, "y", RENAME_EXCHANGE));
		CHECK_STR(get("x/d/m/f"), "mounted");
	} while (time_left());
	crowd_stop();
}

TEST(a_busy_directory_that_was_moved_needs_a_stat_before_a_rename)
{
	puppet_start();
	CHECK_EQ(sh("mkdir a/one a/one/d a/two a/three"), 0);
	OK(open("a/one/d", O_RDONLY));
	k_move("one/d", "two/d");
	/* The dcache cannot move the old dentry while a rename holds its mutex. */
	FAILS(rename("a/two/d", "a/three/d"), ESTALE);
	stat_of("a/two/d");
	OK(rename("a/two/d", "a/three/d"));
	CHECK_STR(listing("b/three"), "d");
}

TEST(names_cached_under_a_moved_directory_do_not_stop_its_rename)
{
	int fd;

	puppet_start();
	CHECK_EQ(sh("mkdir a/one a/one/d a/two a/three"), 0);
	fd = OK(open("a/one/d", O_RDONLY));
	k_move("one/d", "two/d");
	FAILS(faccessat(fd, "missing", F_OK, 0), ENOENT);
	close(fd);
	OK(rename("a/two/d", "a/three/d"));
}

static void miss_in_the_cwd(int id)
{
	CHECK(ERRNO(access(fmt("%0*u", id & 1 ? 256 : 1, random_below(1 << 30)), F_OK)));
}

/* The dcache frees what is below a stale directory, and goes on for as long as it finds any. */
TEST(walkers_inside_cannot_hold_up_a_move_or_a_hide)
{
	puppet_start();
	k_mkdir("d");
	OK(chdir("a/d"));
	crowd_start(8, miss_in_the_cwd);
	do {
		EVENTUALLY(stats_of(".").negatives > 200);
		k_move("d", "e");
		k_move("e", "d");
		CHECK(exists("/mnt/a/d"));
		k_do(HIDE, "d");
		CHECK(!exists("/mnt/a/d"));
		k_do(PUBLISH, "d");
	} while (time_left());
	crowd_stop();
}

TEST(a_mount_under_a_removed_directory_is_detached)
{
	puppet_start();
	k_mkdir("d");
	mount_at("a/d", "");
	k_do(REMOVE, "d");
	CHECK(!exists("a/d"));
	CHECK(!strstr(get("/proc/self/mounts"), "/mnt/a/d"));
	k_mkdir("d");
	k_mkdir("d/sub");
	mount_at("a/d/sub", "");
	OK(rmdir("a/d"));
	OK(umount("a"));
}

TEST(a_mount_on_an_old_name_of_a_removed_file_is_detached)
{
	static const char *const removed[] = { "d/new", "d" };

	puppet_start();
	put("source", "");
	k_mkdir("d");
	FOR_EACH(path, removed) {
		k_text("old", "");
		OK(mount("source", "a/old", NULL, MS_BIND, NULL));
		k_move("old", "d/new");
		stat_of("a/d/new");
		k_do(REMOVE, *path);
		CHECK(!strstr(get("/proc/self/mounts"), "/mnt/a/old"));
	}
	OK(umount("a"));
}

static void check_owner_cold(int id)
{
	struct stat st = stat_of(id ? "a/f" : "f");

	CHECK(st.st_uid < 2 && st.st_gid < 2);
	drop_caches();
}

TEST(no_owner_is_lost_to_a_cold_lookup)
{
	int owner = 0;

	puppet_start();
	k_text("f", "");
	put("f", "");
	crowd_start(2, check_owner_cold);
	do {
		owner ^= 1;
		OK(chown("f", owner, owner));
		OK(chmod("b/f", 0600 + owner));
		k_set(CHOWN, "f", owner);
		for (int i = 0; i < 2; i++) {
			struct stat st = stat_of(i ? "a/f" : "f");

			CHECK(st.st_uid == (uid_t)owner && st.st_gid == (gid_t)owner);
		}
		CHECK_EQ(stat_of("a/f").st_mode, S_IFREG | (0600 + owner));
	} while (time_left());
	crowd_stop();
}

TEST(distinct_misses_are_bounded_and_a_hot_one_stays_cached)
{
	const char *const dirs[] = { "private", "a" };
	long count = scaled(3000, 500000), limit = scaled(200, 65536);

	puppet_start();
	mount_at("private", "");
	FOR_EACH(dir, dirs) {
		long hot = 0;

		remount(*dir, fmt("max_negative=%ld", limit));
		for (long i = 0; i < count; i++) {
			CHECK(!exists(fmt("%s/%ld", *dir, i)));
			if (i % 10)
				continue;
			hot += is_cached(fmt("%s/hot", *dir), ENOENT);
			CHECK(!exists(fmt("%s/hot", *dir)));
			CHECK(stats_of(*dir).negatives <= (__u64)limit);
		}
		CHECK(hot > count / 10 / 2);
		remount(*dir, "max_negative=0");
		EVENTUALLY(!stats_of(*dir).negatives);
		CHECK(!exists(fmt("%s/hot", *dir)) && !stats_of(*dir).negatives);
	}
}

TEST(churn_leaves_the_other_names_cached)
{
	__u64 lookups;

	remount("/mnt", "max_negative=20");
	put("stays", "");
	for (int i = 0; i < 200; i++) {
		CHECK(!exists(fmt("%d", i)));
		put(fmt("%d", i), "");
		OK(unlink(fmt("%d", i)));
		CHECK(!exists(fmt("missing%d", i)));
	}
	lookups = stats_of(".").lookups;
	CHECK(is_cached("stays", 0));
	CHECK_EQ(stats_of(".").lookups, lookups);
}

TEST(memory_returns_after_many_nodes)
{
	long count = scaled(1000, 1000000), inodes = slab_objects("revfs_inode");

	puppet_start();
	for (long i = 0; i < count; i++) {
		/* Both kinds of tree, at one half each. */
		if (i & 1) {
			k_create(fmt("%ld", i), PUPPET_SYMLINK, "x");
			CHECK(exists(fmt("a/%ld", i)));
		} else {
			OK(mknod(fmt("%ld", i), S_IFREG | 0644, 0));
		}
		if (i % 20000 == 19999)
			drop_caches();
	}
	for (long i = 0; i < count; i++)
		OK(i & 1 ? puppet(PUPPET_REMOVE, fmt("%ld", i), 0, "") : unlink(fmt("%ld", i)));
	CHECK_EQ(stats_of("a").nodes, 1);
	CHECK_EQ(stats_of(".").nodes, 3);
	if (is_alone())
		EVENTUALLY(slab_objects("revfs_inode") < inodes + count / 4);
}

TEST(a_chain_ten_thousand_deep_is_removed)
{
	puppet_start();
	k_set(CHAIN, "", 10000);
	mount_at("p", "");
	OK(chdir("p"));
	for (int i = 0; i < scaled(1000, 10000); i++)
		OK(mkdir("d", 0755) ?: chdir("d"));
	OK(chdir("/mnt/a"));
	OK(umount("/mnt/p"));
	for (int i = 0; i < scaled(1000, 10000); i++)
		OK(chdir("d"));
	k_do(REMOVE, "d");
	OK(chdir("/mnt"));
	CHECK_EQ(stats_of("a").nodes, 1);
}

TEST(tracepoints_show_lookups_misses_and_changes)
{
	const char *trace;

	puppet_start();
	trace_begin();
	CHECK(!exists("a/x\ny"));
	k_mkdir("new");
	CHECK(!exists("a/x\ny"));
	trace_end();
	trace = get("log");
	CHECK(strstr(trace, "revfs_lookup:") && strstr(trace, "revfs_revalidate_miss:"));
	CHECK(strstr(trace, "ino=0 kept=1 name=x\\x0ay\n"));
	CHECK(strstr(trace, fmt("create dir=%ju ino=%ju name=new\n", (uintmax_t)stat_of("a").st_ino,
				(uintmax_t)stat_of("a/new").st_ino)));
	CHECK_EQ(stats_of("a").restamps, 1);
}
