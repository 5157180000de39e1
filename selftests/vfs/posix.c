// SPDX-License-Identifier: GPL-2.0
/* The ordinary calls and programs, in a private tree. */
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/xattr.h>

#include "lib/harness.h"

static int rename2(const char *from, const char *to, int flags)
{
	return renameat2(AT_FDCWD, from, AT_FDCWD, to, flags);
}

TEST(link_counts_follow_every_change)
{
	int fd;

	CHECK_EQ(sh("mkdir -p a/1 a/2 b/3 && touch a/f"), 0);
	CHECK_EQ(stat_of("a").st_nlink, 4);
	CHECK_EQ(stat_of("a/f").st_nlink, 1);
	OK(rename("a/1", "b/1"));
	CHECK(stat_of("a").st_nlink == 3 && stat_of("b").st_nlink == 4);
	fd = OK(open("b/3", O_RDONLY));
	OK(rename("a/2", "b/3"));
	CHECK(stat_of("a").st_nlink == 2 && stat_of("b").st_nlink == 4);
	CHECK_EQ(stat_of(fmt("/proc/self/fd/%d/", fd)).st_nlink, 0);
	OK(rename2("a/f", "b/1", RENAME_EXCHANGE));
	CHECK(stat_of("a").st_nlink == 3 && stat_of("b").st_nlink == 3);
	OK(rmdir("a/f"));
	CHECK_EQ(stat_of("a").st_nlink, 2);
}

TEST(errors_are_posixs)
{
	CHECK_EQ(sh("mkdir -p d/sub empty && touch f g"), 0);
	FAILS(mkdir("d", 0755), EEXIST);
	FAILS(rmdir("d"), ENOTEMPTY);
	FAILS(rmdir("f"), ENOTDIR);
	FAILS(unlink("d"), EISDIR);
	FAILS(rename("empty", "d"), ENOTEMPTY);
	FAILS(rename("d", "d/sub/x"), EINVAL);
	FAILS(rename("f", "d"), EISDIR);
	FAILS(rename2("f", "g", RENAME_NOREPLACE), EEXIST);
	FAILS(rename2("f", "h", RENAME_EXCHANGE), ENOENT);
	FAILS(rename2("f", "h", RENAME_WHITEOUT), EINVAL);
	FAILS(mkdir(fmt("%256d", 1), 0755), ENAMETOOLONG);
	CHECK_STR(listing("."), "d empty f g");
}

TEST(what_an_attribute_tree_lacks_gets_the_standard_errno)
{
	static const char acl[] = { 2, 0, 0, 0, 1, 0, 6, 0, -1, -1, -1, -1, 4, 0, 4, 0,
				    -1, -1, -1, -1, 32, 0, 4, 0, -1, -1, -1, -1 };
	int fd = OK(open("f", O_RDWR | O_CREAT, 0755));

	FAILS(link("f", "g"), EPERM);
	FAILS(mknod("null", S_IFCHR | 0666, 0x103), EPERM);
	FAILS(mkfifo("fifo", 0666), EPERM);
	FAILS(mknod("socket", S_IFSOCK | 0666, 0), EPERM);
	FAILS(setxattr("f", "system.posix_acl_access", acl, sizeof(acl), 0), EOPNOTSUPP);
	FAILS(open(".", O_TMPFILE | O_RDWR, 0600), EOPNOTSUPP);
	FAILS(fallocate(fd, 0, 0, 1), EOPNOTSUPP);
	CHECK(mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0) == MAP_FAILED && errno == ENODEV);
	FAILS(execl("./f", "f", NULL), EACCES);
}

TEST(permissions_sticky_and_setgid_hold)
{
	CHECK_EQ(sh("mkdir -m 1777 sticky && mkdir -m 2777 setgid && chown :7 setgid &&"
		    "chmod 2777 setgid && echo 1 >sticky/roots && echo 1 >secret &&"
		    "chmod 600 secret && echo 1 >suid && chmod 4777 suid"), 0);
	become_nobody();
	FAILS(open("secret", O_RDONLY), EACCES);
	FAILS(chmod("secret", 0666), EPERM);
	FAILS(unlink("sticky/roots"), EPERM);
	FAILS(try_put("sticky/roots", "2"), EACCES);
	put("sticky/mine", "1");
	CHECK_EQ(stat_of("sticky/mine").st_gid, NOBODY);
	FAILS(chown("sticky/mine", 0, 0), EPERM);
	OK(unlink("sticky/mine"));
	OK(mkdir("setgid/d", 0777));
	put("setgid/f", "");
	CHECK_EQ(stat_of("setgid/d").st_mode, S_IFDIR | 02755);
	CHECK(stat_of("setgid/f").st_gid == 7 && stat_of("setgid/f").st_uid == NOBODY);
	OK(write(OK(open("suid", O_WRONLY)), "2", 1));
	CHECK_EQ(stat_of("suid").st_mode, S_IFREG | 0777);
}

static void backdate(const char *path)
{
	const struct timespec times[] = { { 1000, 1 }, { -2000, 2 } };

	OK(utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW));
}

TEST(times_are_kept_and_move_with_changes)
{
	time_t now = time(NULL) - 1;

	CHECK_EQ(sh("mkdir d && echo 1 >d/f && ln -s f d/l"), 0);
	backdate("d");
	backdate("d/f");
	backdate("d/l");
	OK(chmod("d/f", 0600));
	get("d/f");
	drop_caches();
	CHECK(stat_of("d/f").st_atim.tv_nsec == 1 && stat_of("d/f").st_atime == 1000);
	CHECK(stat_of("d/l").st_mtim.tv_nsec == 2 && stat_of("d/l").st_mtime == -2000);
	CHECK(stat_of("d/f").st_mtime == -2000 && stat_of("d/f").st_ctime >= now);
	put("d/f", "2");
	CHECK(stat_of("d/f").st_mtime >= now && stat_of("d").st_mtime == -2000);
	backdate("d/f");
	OK(truncate("d/f", 0));
	CHECK(stat_of("d/f").st_mtime >= now);
	OK(unlink("d/l"));
	CHECK(stat_of("d").st_mtime >= now);
}

TEST(xattrs_are_kept_and_limited)
{
	static char big[65536];
	char buf[64];
	int count = 2;

	put("f", "");
	FAILS(setxattr("f", "user.a", "1", 1, XATTR_REPLACE), ENODATA);
	OK(setxattr("f", "user.a", "123", 3, XATTR_CREATE));
	FAILS(setxattr("f", "user.a", "1", 1, XATTR_CREATE), EEXIST);
	OK(setxattr("f", "trusted.b", "", 0, 0));
	drop_caches();
	FAILS(getxattr("f", "user.a", buf, 2), ERANGE);
	CHECK_EQ(getxattr("f", "user.a", NULL, 0), 3);
	CHECK(getxattr("f", "user.a", buf, sizeof(buf)) == 3 && !memcmp(buf, "123", 3));
	CHECK_EQ(listxattr("f", buf, sizeof(buf)), sizeof("user.a") + sizeof("trusted.b"));
	FAILS(listxattr("f", buf, 8), ERANGE);
	FAILS(removexattr("f", "user.c"), ENODATA);

	OK(setxattr("f", "security.big", big, sizeof(big), 0));
	FAILS(setxattr("f", "user.big", big, sizeof(big), 0), ENOSPC);
	OK(removexattr("f", "security.big"));
	while (!setxattr("f", fmt("trusted.%d", count), "", 0, 0))
		count++;
	CHECK(errno == ENOSPC && count == 128);
	OK(setxattr("f", "user.a", "4", 1, 0));
	become_nobody();
	CHECK_EQ(listxattr("f", NULL, 0), sizeof("user.a"));
}

TEST(locks_exclude_and_fsync_succeeds)
{
	struct flock range = { .l_type = F_WRLCK, .l_len = 1 };
	int one = OK(open("f", O_RDWR | O_CREAT, 0644)), two = OK(open("f", O_RDWR));

	OK(flock(one, LOCK_EX));
	FAILS(flock(two, LOCK_EX | LOCK_NB), EWOULDBLOCK);
	OK(fcntl(one, F_OFD_SETLK, &range));
	FAILS(fcntl(two, F_OFD_SETLK, &range), EAGAIN);
	OK(fsync(one));
	OK(fsync(OK(open(".", O_RDONLY))));
}

TEST(cp_tar_rsync_and_rm_work)
{
	static const char *const copies[] = {
		"/usr/bin/cp -a src dst",
		"mkdir dst && /usr/bin/tar -C src -cf - . | /usr/bin/tar -C dst -xf -",
		"rsync -aX src/ dst",
	};

	CHECK_EQ(sh("mkdir -p src/d && seq 3000 >src/d/big && : >src/empty && ln -s d src/l &&"
		    "chown 7:8 src/d/big && chmod 640 src/d/big && touch -d @1000 src/d/big"), 0);
	FOR_EACH(copy, copies) {
		struct stat st;

		if (strstr(*copy, "rsync") && !has_sockets())
			skip("cp and tar work, but rsync needs a kernel with sockets");
		context("%s", *copy);
		CHECK_EQ(sh("%s && cmp src/d/big dst/d/big", *copy), 0);
		st = stat_of("dst/d/big");
		CHECK(st.st_uid == 7 && st.st_mode == (S_IFREG | 0640) && st.st_mtime == 1000);
		CHECK_STR(listing("dst"), "d empty l");
		CHECK_STR(get_link("dst/l"), "d");
		CHECK_EQ(sh("rm -r dst"), 0);
	}
	CHECK_EQ(stats_of(".").nodes, 6);
}

TEST(tail_follows_appends)
{
	put("log", "one\n");
	put("/mnt/out", "");
	CHECK_EQ(sh("/usr/bin/tail -f log >>out &"), 0);
	EVENTUALLY(!strcmp(get("out"), "one\n"));
	CHECK_EQ(sh("echo two >>log"), 0);
	EVENTUALLY(!strcmp(get("out"), "one\ntwo\n"));
}

static void create_inside(int id)
{
	int error = ERRNO(id ? mkdir("victim/x", 0755) : rmdir("victim/x"));

	CHECK(!error || error == ENOENT || error == EEXIST);
}

TEST(rmdir_against_a_create_inside_has_one_winner)
{
	OK(mkdir("victim", 0755));
	crowd_start(2, create_inside);
	do {
		if (rmdir("victim"))
			CHECK_EQ(errno, ENOTEMPTY);
		else
			OK(mkdir("victim", 0755));
	} while (time_left());
	crowd_stop();
	CHECK_EQ(stats_of(".").nodes, 2 + exists("victim/x"));
}
