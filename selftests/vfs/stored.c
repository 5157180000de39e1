// SPDX-License-Identifier: GPL-2.0
/* Stored values under limits, and with several descriptors on one file. */
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/xattr.h>
#include <time.h>

#include "lib/harness.h"

static char bytes[4 * MIB];

static int make_file(const char *path, size_t size)
{
	int fd = OK(open(path, O_RDWR | O_CREAT, 0644));

	CHECK_EQ(OK(write(fd, bytes, size)), size);
	return fd;
}

static int fds[2];

/* The read keeps a version, so that the write has to make another. */
static void rewrite_own_file(int id)
{
	int reader = OK(open(fmt("%d", id), O_RDONLY));
	char byte;

	OK(read(reader, &byte, 1));
	OK(pwrite(fds[id], "x", 1, 0));
	OK(fsetxattr(fds[id], "user.a", bytes, 60000, 0));
	close(reader);
}

static void ask_for_too_much(__attribute__((unused)) int id)
{
	FAILS(truncate("greedy", MIB), ENOSPC);
}

TEST(rewriting_needs_no_spare_room)
{
	remount("/mnt", "size=1m");
	put("greedy", "");
	fds[0] = make_file("0", 400 << 10);
	fds[1] = make_file("1", 400 << 10);
	crowd_start(2, rewrite_own_file);
	crowd_start(1, ask_for_too_much);
	do
		put("small", random_below(2) ? "1" : "12");
	while (time_left());
	crowd_stop();
}

TEST(rewriting_a_large_file_fits_a_small_cgroup)
{
	int fd;

	enter_cgroup("8M");
	fd = make_file("f", MIB);
	for (int i = 0; i < 300; i++)
		CHECK_EQ(pwrite(fd, bytes, 4096, i % 256 * 4096), 4096);
	for (int i = 0; i < 30; i++)
		CHECK_EQ(pwrite(fd, bytes, MIB, 0), MIB);
}

TEST(what_waits_for_a_grace_period_fits_a_small_cgroup)
{
	enter_cgroup("8M");
	for (int i = 0; i < 400; i++) {
		int fd = make_file("f", 0);

		OK(fsetxattr(fd, "user.a", bytes, 60000, 0));
		OK(unlink("f"));
		close(fd);
	}
}

/* What a write does not copy costs it no time either. */
TEST(versions_share_what_a_write_leaves_alone)
{
	int fd, readers[20];
	long before;
	char byte;

	enter_cgroup("max");
	fd = make_file("f", sizeof(bytes));
	before = cgroup_number("memory.current");
	FOR_EACH(reader, readers) {
		*reader = OK(open("f", O_RDONLY));
		OK(read(*reader, &byte, 1));
		byte = reader - readers + 1;
		OK(pwrite(fd, &byte, 1, MIB));
	}
	CHECK(cgroup_number("memory.current") - before < 2 * MIB);
	FOR_EACH(reader, readers)
		CHECK(read(*reader, bytes, MIB) == MIB && bytes[MIB - 1] == reader - readers);
}

/* A descriptor keeps the buffer of one write for the next, unless the value has taken it. */
TEST(equal_writes_through_one_descriptor_leave_each_other_alone)
{
	static const size_t sizes[] = { 100, 1000, 4090, 4096 };
	char *hole = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	FOR_EACH(size, sizes) {
		int fd = make_file(fmt("%zu", *size), 0);

		context("%zu bytes", *size);
		/* Make four blocks, and then change the first two in place. */
		for (int step = 0; step < 6; step++) {
			memset(bytes, 'a' + step, *size);
			CHECK_EQ(pwrite(fd, bytes, *size, step % 4 * *size), *size);
		}
		FAILS(pwrite(fd, hole, *size, 0), EFAULT);
		CHECK_EQ(pread(fd, bytes, sizeof(bytes), 0), 4 * *size);
		for (size_t i = 0; i < 4 * *size; i++)
			CHECK_EQ(bytes[i], "efcd"[i / *size]);
		close(fd);
	}
}

TEST(copying_an_empty_file_over_another_keeps_its_date)
{
	const struct timespec times[2] = { { 1000000000, 0 }, { 1000000000, 0 } };

	put("empty", "");
	put("f", "old");
	OK(utimensat(AT_FDCWD, "empty", times, 0));
	CHECK_EQ(sh("/usr/bin/cp -p empty f"), 0);
	CHECK_EQ(stat_of("f").st_mtime, 1000000000);
	CHECK_STR(get("f"), "");
}

TEST(truncated_bytes_come_back_through_no_descriptor)
{
	static const struct { const char *command, *result; } rows[] = {
		{ "printf x >>f", "x" },
		{ "printf x 1<>f", "x" },
		{ "truncate -s 2 f; tr '\\0' 0 <f >g; cat g >f", "00" },
	};

	FOR_EACH(row, rows) {
		context("%s", row->command);
		put("f", "old");
		CHECK_EQ(sh("exec 3>f; %s", row->command), 0);
		CHECK_STR(get("f"), row->result);
	}
}

TEST(appends_arrive_after_an_overwrite)
{
	int writer = make_file("f", 3), reader = OK(open("f", O_RDONLY));
	char text[9];

	CHECK_EQ(read(reader, text, sizeof(text)), 3);
	OK(pwrite(writer, "x", 1, 0));
	OK(write(writer, "y", 1));
	CHECK(read(reader, text, sizeof(text)) == 1 && *text == 'y');
	OK(write(writer, "z", 1));
	CHECK(pread(reader, text, sizeof(text), 3) == 2 && text[1] == 'z');
}

TEST(no_read_past_the_end_gets_the_tail_of_another_value)
{
	int reader = make_file("f", 2);
	char text[9];

	CHECK_EQ(pread(reader, text, sizeof(text), 0), 2);
	CHECK_EQ(pread(reader, text, sizeof(text), 2), 0);
	put("f", "1000000");
	CHECK_EQ(pread(reader, text, sizeof(text), 2), 0);
}

TEST(a_writer_finds_the_end_of_a_truncated_file_at_0)
{
	int writer = make_file("f", 3);

	OK(open("f", O_WRONLY | O_TRUNC));
	CHECK_EQ(lseek(writer, 0, SEEK_END), 0);
}

TEST(a_shells_write_is_whole_whether_or_not_the_file_existed)
{
	for (int round = 0; round < 2; round++) {
		CHECK_EQ(sh("exec 3>f; echo 1000000 >f; echo 5 >&3"), 0);
		CHECK_STR(get("f"), "5\n");
	}
}

TEST(the_file_size_limit_holds_inside_a_larger_file)
{
	struct rlimit limit = { 512, 512 };
	int fd = make_file("f", MIB), truncating;

	signal(SIGXFSZ, SIG_IGN);
	OK(setrlimit(RLIMIT_FSIZE, &limit));
	OK(pwrite(fd, "x", 1, 511));
	FAILS(pwrite(fd, "x", 1, 512), EFBIG);
	truncating = OK(open("f", O_WRONLY | O_TRUNC));
	FAILS(write(truncating, bytes, 513), EFBIG);
	FAILS(ftruncate(truncating, 513), EFBIG);
	close(truncating);
	CHECK_EQ(stat_of("f").st_size, MIB);
}

static long long mtime_of(const char *path)
{
	struct timespec time = stat_of(path).st_mtim;

	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* Since Linux 6.13, tmpfs stamps a file finely if its time has just been looked at. */
TEST(a_later_write_is_never_older_than_one_on_tmpfs)
{
	int other = make_file("/tmp/earlier", 1), fd = make_file("f", 1);

	for (int i = 0; i < 200; i++) {
		OK(pwrite(other, "x", 1, 0));
		OK(pwrite(fd, "x", 1, 0));
		CHECK(mtime_of("f") >= mtime_of("/tmp/earlier"));
	}
}
