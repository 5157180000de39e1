// SPDX-License-Identifier: GPL-2.0
/* What user space sees of the module in ../provider. */
#include <poll.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/xattr.h>

#include "released.h"

static bool links_to(const char *path, const char *expected)
{
	char body[64] = "";

	return readlink(path, body, sizeof(body) - 1) > 0 && !strcmp(body, expected);
}

static short poll_now(int fd)
{
	struct pollfd request = { .fd = fd, .events = POLLPRI | POLLOUT };

	EXPECT(poll(&request, 1, 0) >= 0);
	return request.revents;
}

static void check_nodes(void)
{
	EXPECT(has_attributes("nodes/published", S_IFDIR | 0711, 1, 2));
	EXPECT(has_attributes("nodes/renamed", S_IFDIR | 0750, 0, 0));
	EXPECT(has_attributes("nodes/renamed/moved", S_IFREG | 0440, 3, 4));
	EXPECT_ERRNO(access("nodes/unpublished", F_OK), ENOENT);
	EXPECT_ERRNO(access("nodes/hidden", F_OK), ENOENT);
	EXPECT(links_to("nodes/link", "/b") && links_to("nodes/described", "../a"));
	EXPECT(links_to("nodes/follows", "renamed/moved"));
	EXPECT(reads("nodes/grouped", "7\n"));
	EXPECT_ERRNO(mkdir("nodes/new", 0755), EPERM);
	EXPECT(setxattr("nodes", "user.note", "1", 1, 0) == -1);
}

static void check_values(void)
{
	EXPECT(!chdir("values"));
	EXPECT(reads("u32", "1\n") && !put("u32", " 0x10\n") && reads("read_only", "16\n"));
	EXPECT(!put("u32", "010") && reads("u32", "10\n"));
	EXPECT_ERRNO(put("u32", "ten"), EINVAL);
	EXPECT_ERRNO(put("u32", "4294967296"), ERANGE);
	EXPECT_ERRNO(open("read_only", O_WRONLY), EACCES);
	EXPECT(!put("bounded", "10") && !put("bounded", "20") && reads("bounded", "20\n"));
	EXPECT_ERRNO(put("bounded", "9"), ERANGE);
	EXPECT_ERRNO(put("bounded", "21"), ERANGE);
	EXPECT(reads("u64", "4886718345\n") && reads("hex", "0x123456789\n"));
	EXPECT(!put("hex", "ff") && reads("u64", "255\n"));
	EXPECT(reads("s64", "-5\n") && !put("s64", "-9") && reads("s64", "-9\n"));
	EXPECT_ERRNO(put("s64", "-10"), ERANGE);
	EXPECT(reads("atomic", "-6\n") && !put("atomic", "8") && reads("atomic", "8\n"));
	EXPECT(reads("boolean", "0\n") && !put("boolean", "yes") && reads("boolean", "1\n"));
	EXPECT(!put("boolean", "off") && reads("boolean", "0\n"));
	EXPECT(reads("string", "abc\n") && !put("string", "1234567\n"));
	EXPECT(put("string", "12345678\n") == -1 && reads("string", "1234567\n"));
	EXPECT(reads("percpu", "9\n") && reads("counter", "42\n"));
	EXPECT(!put("even", "4"));
	EXPECT_ERRNO(put("even", "5"), EDOM);
	EXPECT(reads("even", "4\n") && !chdir(".."));
}

static void check_text(void)
{
	int fd = open("text", O_RDONLY);
	char text[2048];
	struct stat st;

	EXPECT(read(fd, text, sizeof(text)) == 6 && !memcmp(text, "first\n", 6));
	EXPECT(!(poll_now(fd) & POLLPRI));
	EXPECT(!put("text", "1234567\n") && (poll_now(fd) & POLLPRI) && !close(fd));
	EXPECT_ERRNO(put("text", "12345678\n"), EFBIG);
	EXPECT_ERRNO(put("text", "!"), EDOM);
	EXPECT(reads("text", "1234567\n"));
	EXPECT(reads("list", "row 0\nrow 1\nrow 2\n"));
	EXPECT(!get("inode", text, sizeof(text)) && !stat("inode", &st));
	EXPECT(strtoull(text, NULL, 10) == st.st_ino && st.st_size == 4096);
}

static void check_no_dump(void)
{
	const struct revfs_record *record;
	struct statx stx;
	char text[2048];

	scan_for("once", REVFS_BULK_VALUES, &record);
	EXPECT((record->flags & REVFS_RECORD_NO_DUMP) && !(record->flags & REVFS_RECORD_VALUE));
	EXPECT(!statx(AT_FDCWD, "once", 0, 0, &stx) && (stx.stx_attributes & STATX_ATTR_NODUMP));
	/* The value is the number of times that it has been printed. */
	EXPECT(!get("once", text, sizeof(text)) && strlen(text) == 1000 && atoi(text) == 1);
}

static void check_binary(void)
{
	int fd = open("binary", O_RDWR);
	char bytes[32];
	struct stat st;

	EXPECT(!fstat(fd, &st) && st.st_size == 16);
	EXPECT(pwrite(fd, "ABCDEF", 6, 10) == 4);
	EXPECT(pread(fd, bytes, sizeof(bytes), 8) == 8 && !memcmp(bytes, "89ABCDe", 8));
	EXPECT(!close(fd));
}

static void check_mappings(void)
{
	int fd = open("page", O_RDWR);
	char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0), byte;

	EXPECT(page != MAP_FAILED && !strcmp(page, "cached"));
	*page = 'C';
	EXPECT(read(fd, &byte, 1) == 1 && byte == 'C');
	EXPECT(!munmap(page, 1) && !close(fd));

	fd = open("uncached", O_RDONLY);
	page = mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0);
	EXPECT(page != MAP_FAILED && !strcmp(page, "uncached"));
	EXPECT(!munmap(page, 1) && !close(fd));
}

static void check_opens(void)
{
	char text[16] = "";
	int fd;

	EXPECT_ERRNO(open("opener", O_RDWR), EROFS);
	EXPECT(!seteuid(77));
	fd = open("opener", O_RDONLY);
	EXPECT(!seteuid(0));
	EXPECT(read(fd, text, sizeof(text) - 1) > 0 && !strcmp(text, "uid 77\n"));
	EXPECT(reads("open_files", "1\n") && !close(fd) && reads("open_files", "0\n"));
}

static void check_poll_and_removal(void)
{
	int fd = open("urgent", O_WRONLY);

	EXPECT(poll_now(fd) == POLLOUT);
	EXPECT(write(fd, "1", 1) == 1 && poll_now(fd) == POLLPRI && !close(fd));

	fd = open("delete", O_WRONLY);
	EXPECT(write(fd, "1", 1) == 1);
	EXPECT_ERRNO(write(fd, "1", 1), ENODEV);
	EXPECT_ERRNO(access("delete", F_OK), ENOENT);
	EXPECT(!close(fd));
}

static void check_own_type(void)
{
	char note;

	enter("releasedfs", "");
	EXPECT(magic_of(".") == 0x72656c64);
	EXPECT(!mkdir("a", 0755) && !mkdir("pinned", 0755) && reads("a/weight", "100\n"));
	EXPECT_ERRNO(mkdir("a/below", 0755), EMLINK);
	EXPECT(!setxattr("a", "user.note", "n", 1, 0));
	EXPECT_ERRNO(rename("pinned", "b"), EBUSY);
	EXPECT_ERRNO(rename("a", "refused"), EDOM);
	EXPECT_ERRNO(rename("a", "pinned/a"), EDOM);
	EXPECT(!rename("a", "b") && getxattr("b", "user.note", &note, 1) == 1 && note == 'n');
	EXPECT_ERRNO(rmdir("pinned"), EBUSY);
	EXPECT(!rmdir("b"));
	EXPECT_ERRNO(access("b", F_OK), ENOENT);
	leave();
}

void check_provider(void)
{
	struct revfs_stats stats;

	EXPECT_ERRNO(mount("none", ".", "revfs", 0, "tree=released,size=1m"), EINVAL);
	enter("revfs", "tree=released,max_negative=5");
	stats = stats_of(".");
	EXPECT(!stats.max_nodes && !stats.max_bytes && !stats.max_value);
	EXPECT(stats.max_negatives == 5 && magic_of(".") == REVFS_SUPER_MAGIC);
	check_nodes();
	check_values();
	EXPECT(!chdir("files"));
	check_text();
	check_no_dump();
	check_binary();
	check_mappings();
	check_opens();
	check_poll_and_removal();
	EXPECT(!chdir(".."));
	leave();
	check_own_type();
}

/* REVFS_FILE_LOCKDOWN has an effect only on a kernel that is locked down. */
void check_lockdown(void)
{
	char text[4096];

	EXPECT(!get("/proc/cmdline", text, sizeof(text)));
	enter("revfs", "tree=released");
	if (strstr(text, "lockdown="))
		EXPECT_ERRNO(get("files/lockdown", text, sizeof(text)), EPERM);
	else
		EXPECT(reads("files/lockdown", "secret\n"));
	EXPECT(reads("files/text", "first\n"));
	leave();
}
