// SPDX-License-Identifier: GPL-2.0
/* Fake device nodes, and the option "others": a control tree on c, and its view on v. */
#include <dirent.h>
#include <sys/sysmacros.h>

#include "lib/mounts.h"

static int listed_type(const char *dir, const char *name)
{
	DIR *stream = opendir(dir);
	struct dirent *entry;
	int type = -1;

	CHECK(stream);
	while ((entry = readdir(stream)))
		type = strcmp(entry->d_name, name) ? type : entry->d_type;
	closedir(stream);
	return type;
}

static void make_node(const char *path, const char *device, const char *value)
{
	put(path, value);
	mark(path, "device", device);
}

TEST(a_view_shows_the_type_and_the_numbers_until_the_mark_goes)
{
	static const struct { const char *mark; mode_t type; int major, minor; } rows[] = {
		{ "b 259:7", S_IFBLK, 259, 7 }, { "c 4095:1048575\n", S_IFCHR, 4095, 1048575 },
	};

	mount_control();
	OK(mkdir("c/before", 0755));
	FOR_EACH(row, rows) {
		make_node("c/node", row->mark, "1");
		CHECK_EQ(stat_of("v/node").st_mode, row->type | 0644);
		CHECK_EQ(stat_of("v/node").st_rdev, makedev(row->major, row->minor));
		CHECK_EQ(stat_of("v/node").st_size, 0);
		CHECK_EQ(listed_type("v", "node"), IFTODT(row->type));
		CHECK_EQ(listed_type("c", "node"), DT_REG);
		CHECK_EQ(stat_of("c/node").st_mode, S_IFREG | 0644);
	}
	CHECK_EQ(listed_type("v", "before"), DT_DIR);
	OK(removexattr("c/node", REVFS_MARK_DEVICE));
	CHECK_EQ(stat_of("v/node").st_mode, S_IFREG | 0644);
	CHECK_EQ(listed_type("v", "node"), DT_REG);
}

TEST(a_bad_mark_is_refused)
{
	static const char *const bad[] = {
		"", "b", "b 8", "b 8:", "x 8:0", "bc 8:0", "c 0:0", "c 4096:0", "c 1:1048576",
		"8:0", "b 8:0:1", "b -1:0",
	};

	mount_control();
	put("c/f", "");
	FOR_EACH(value, bad) {
		context("%s", *value);
		FAILS(try_mark("c/f", "device", *value), EINVAL);
	}
	CHECK(S_ISREG(stat_of("v/f").st_mode));
}

/* 1:3 is /dev/null, and 1:5 /dev/zero. */
TEST(a_node_never_opens_the_driver_with_its_numbers)
{
	int fd;

	mount_control();
	make_node("c/null", "c 1:3", "value");
	CHECK_STR(get("v/null"), "value");
	fd = OK(open("v/null", O_RDWR));
	CHECK_EQ(write(fd, "a\0b", 3), 3);
	CHECK_EQ(read(fd, sink, 9), 3);
	CHECK(!memcmp(sink, "a\0b", 3));
	CHECK_EQ(stat_of("c/null").st_size, 3);
}

TEST(overlayfs_copies_a_node_up_as_a_regular_file)
{
	skip_without_overlayfs();
	mount_control();
	make_node("c/zero", "c 1:5", "value");
	mark("c/zero", "binary", "1");
	CHECK_EQ(sh("mkdir o t && mount -t tmpfs none t && mkdir t/upper t/work"), 0);
	OK(mount("none", "o", "overlay", 0, "lowerdir=/mnt/v,upperdir=/mnt/t/upper,"
		 "workdir=/mnt/t/work"));
	OK(chmod("o/zero", 0600));
	CHECK_EQ(stat_of("t/upper/zero").st_mode, S_IFREG | 0600);
	CHECK_STR(get("o/zero"), "value");
}

TEST(a_disk_moves_all_that_is_asked_and_ends_with_enospc)
{
	const off_t size = 1LL << 43;
	static char data[MIB], back[MIB];
	int fd;

	mount_control();
	make_node("c/disk", "b 8:0", "");
	mark("c/disk", "binary", "1");
	fd = OK(open("v/disk", O_RDWR | O_DIRECT));
	FAILS(write(fd, "1", 1), ENOSPC);
	OK(truncate("c/disk", size));
	memset(data, 'x', sizeof(data));
	CHECK_EQ(lseek(fd, 0, SEEK_END), size);
	CHECK_EQ(pwrite(fd, data, MIB, size - MIB / 2), MIB / 2);
	FAILS(pwrite(fd, data, 1, size), ENOSPC);
	CHECK_EQ(pread(fd, back, MIB, size - MIB), MIB);
	CHECK(!back[MIB / 2 - 1] && !memcmp(back + MIB / 2, data, MIB / 2));
	OK(truncate("c/disk", 0));
	CHECK_EQ(stat_of("c/disk").st_blocks, 0);
}

static void have_only_what_others_may_do(void)
{
	become_nobody();
	put("v/own", "2");
	FAILS(open("o/own", O_WRONLY), EACCES);
	FAILS(access("o/own", W_OK), EACCES);
	FAILS(open("o/secret", O_RDONLY), EACCES);
	FAILS(open("o/dir/f", O_RDONLY), EACCES);
	CHECK_STR(get("o/own"), "2\n");
	put("o/open", "3");
}

TEST(with_others_even_the_owner_has_their_permissions)
{
	mount_control();
	mount_at("o", "view=c,others");
	CHECK_EQ(sh("cd c && mkdir -m700 dir && touch own secret open && chmod 400 secret &&"
		    "chmod 666 open && chown -R 65534:65534 ."), 0);
	IN_CHILD(have_only_what_others_may_do);
	CHECK_EQ(stat_of("o/secret").st_mode, S_IFREG | 0400);
	put("o/own", "root may");
	CHECK(strstr(shown_options("/mnt/o"), ",others"));
	FAILS(mount(NULL, "v", NULL, MS_REMOUNT, "others"), EINVAL);
	FAILS(mount("none", "o", "revfs", 0, "control,others"), EINVAL);
}
