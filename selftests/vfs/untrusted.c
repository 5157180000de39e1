// SPDX-License-Identifier: GPL-2.0
/* What one user's readers, sets and mounts can cost everyone else, or learn of them. */
#include <signal.h>
#include <sys/fanotify.h>

#include "lib/mounts.h"
#include "lib/provider.h"
#include "lib/set.h"

#define VERSIONS	24
#define VERSION_SIZE	(8 * MIB)

static int to_writer[2], from_writer[2];

/* For each byte that it is sent, fill the file with that byte. */
static void write_versions(void)
{
	static char block[MIB];
	char letter;

	close(to_writer[1]);
	enter_cgroup("48M");
	while (read(to_writer[0], &letter, 1) == 1) {
		int fd = OK(open("f", O_WRONLY | O_CREAT | O_TRUNC, 0644));

		memset(block, letter, sizeof(block));
		for (int i = 0; i < VERSION_SIZE / MIB; i++)
			CHECK_EQ(write(fd, block, sizeof(block)), sizeof(block));
		OK(close(fd));
		OK(write(from_writer[1], &letter, 1));
	}
}

static pid_t start_writer(void)
{
	pid_t writer;

	OK(pipe(to_writer));
	OK(pipe(from_writer));
	writer = fork_to(write_versions);
	close(from_writer[1]);
	return writer;
}

static void write_version(char letter)
{
	OK(write(to_writer[1], &letter, 1));
	CHECK_EQ(read(from_writer[0], &letter, 1), 1);
}

/* Read on to the end. False if the version has gone; no byte may be another version's. */
static bool read_rest(int fd, char letter)
{
	static char got[MIB], wanted[MIB];
	ssize_t len;

	memset(wanted, letter, sizeof(wanted));
	while ((len = read(fd, got, sizeof(got))) > 0)
		CHECK(!memcmp(got, wanted, len));
	CHECK(len ? errno == ESTALE : lseek(fd, 0, SEEK_CUR) == VERSION_SIZE);
	return !len;
}

TEST(readers_that_keep_old_versions_cannot_kill_the_writer)
{
	pid_t writer = start_writer();
	int fds[VERSIONS], whole = 0;
	char byte;

	for (int i = 0; i < VERSIONS; i++) {
		write_version('a' + i);
		fds[i] = OK(open("f", O_RDONLY));
		OK(read(fds[i], &byte, 1));
	}
	close(to_writer[1]);
	CHECK_EQ(wait_for(writer), 0);
	for (int i = 0; i < VERSIONS; i++)
		whole += read_rest(fds[i], 'a' + i);
	CHECK(whole >= 1 && whole <= 48 * MIB / VERSION_SIZE);
	CHECK(pread(fds[0], &byte, 1, 0) == 1 && byte == 'a' + VERSIONS - 1);
}

static void *read_into(void *page)
{
	return (void *)read(OK(open("f", O_RDONLY)), page, 4096);
}

TEST(readers_that_stall_in_a_copy_cannot_kill_the_writer)
{
	pid_t writer = start_writer();
	struct stall stalls[VERSIONS / 2];
	pthread_t readers[VERSIONS / 2];

	for (int i = 0; i < VERSIONS / 2; i++) {
		write_version('a' + i);
		stalls[i] = stall_begin();
		readers[i] = spawn(read_into, stalls[i].page);
		stall_await_fault(&stalls[i]);
	}
	close(to_writer[1]);
	CHECK_EQ(wait_for(writer), 0);
	for (int i = 0; i < VERSIONS / 2; i++) {
		stall_end(&stalls[i]);
		CHECK_EQ(join(readers[i]), 4096);
		CHECK(stalls[i].page[0] == 'a' + i && stalls[i].page[4095] == 'a' + i);
	}
}

TEST(an_old_version_stays_while_memory_lasts)
{
	pid_t writer = start_writer();
	char byte;
	int fd;

	write_version('a');
	fd = OK(open("f", O_RDONLY));
	OK(read(fd, &byte, 1));
	write_version('b');
	drop_caches();
	CHECK(read_rest(fd, 'a'));
	close(to_writer[1]);
	CHECK_EQ(wait_for(writer), 0);
}

static long unreclaimable_bytes(void)
{
	const char *text = cgroup_text("memory.stat");

	return atol(strchr(strstr(text, "slab_unreclaimable"), ' '));
}

/* Each removed directory is the parent of the one before, and the set holds the first. */
TEST(a_set_keeps_no_chain_of_removed_directories)
{
	char *inner = strdup(fmt("q/%0255d", 0));

	enter_cgroup("max");
	for (int by_rename = 0; by_rename < 2; by_rename++) {
		long before = unreclaimable_bytes();
		struct set set;

		context("%s", by_rename ? "rename" : "rmdir");
		OK(mkdir("p", 0755));
		set = set_open(".");
		for (int i = 0; i < 1000; i++) {
			OK(mkdir("q", 0755));
			OK(rename("p", inner));
			if (by_rename)
				OK(mkdir("p", 0755) ?: rename("p", inner));
			OK(rmdir(inner));
			OK(rename("q", "p"));
		}
		EVENTUALLY(unreclaimable_bytes() < before + 300000);
		set_close(&set);
		OK(rmdir("p"));
	}
}

TEST(a_set_keeps_no_directory_that_its_files_were_moved_to)
{
	char *dirs[10];
	struct set set;
	long before;

	enter_cgroup("max");
	for (int i = 0; i < 100; i++)
		put(fmt("f%d", i), "1");
	set = set_open(".");
	for (int depth = 0; depth < 10; depth++)
		dirs[depth] = strdup(fmt("%s/%0255d", depth ? dirs[depth - 1] : ".", 0));
	before = unreclaimable_bytes();
	for (int i = 0; i < 100; i++) {
		for (int depth = 0; depth < 10; depth++)
			OK(mkdir(dirs[depth], 0755));
		OK(rename(fmt("f%d", i), fmt("%s/f", dirs[9])));
		OK(unlink(fmt("%s/f", dirs[9])));
		for (int depth = 9; depth >= 0; depth--)
			OK(rmdir(dirs[depth]));
	}
	EVENTUALLY(unreclaimable_bytes() < before + 300000);
	set_close(&set);
}

TEST(a_set_keeps_no_room_of_removed_files)
{
	static const char *const types[] = { "", "control," };

	FOR_EACH(type, types) {
		struct set set;
		int fd;

		context("%s", *type);
		mount_at("m", fmt("%ssize=100k,nr_inodes=5", *type));
		OK(mkdir("m/d", 0755));
		CHECK_EQ(sh("head -c 30000 /dev/urandom | tee m/d/f >m/open"), 0);
		put("m/d/small", "small");
		OK(setxattr("m/d/small", "user.note", "x", 1, 0));
		if (**type)
			mark("m/d/f", "binary", "1");
		set = set_open("m");
		fd = OK(open("m/open", O_RDONLY));
		CHECK_EQ(sh("rm -r m/*"), 0);
		CHECK(stats_of("m").nodes == 2 && stats_of("m").bytes == 30000);
		CHECK_EQ(read(fd, sink, 100), 100);
		OK(close(fd));
		CHECK(stats_of("m").nodes == 1 && stats_of("m").bytes == 0);
		CHECK_EQ(sh("mkdir m/a m/b m/c && head -c 90000 /dev/zero >m/f"), 0);
		set_read(&set);
		CHECK_STR(set_show(&set, "d/f"), "gone");
		CHECK_STR(set_show(&set, "d/small"), "gone");
		set_close(&set);
		CHECK(stats_of("m").nodes == 5 && stats_of("m").bytes == 90000);
		OK(umount("m"));
	}
}

static int try_mount(int number, const char *options)
{
	mkdir(fmt("m/%d", number), 0755);
	return mount("none", fmt("m/%d", number), "revfs", 0, options);
}

static void enter_container(void)
{
	enter_user_ns(0);
	OK(mount("none", "m", "tmpfs", 0, ""));
}

static void become_user(void)
{
	become_nobody();
	enter_container();
}

static void mount_many(void)
{
	int limit = atoi(get("/sys/module/revfs/parameters/max_user_mounts")), number = 0;

	enter_container();
	while (number < 200)
		OK(try_mount(number++, "tree=puppet,number=1"));
	CHECK_EQ(stat_of("m/0").st_dev, stat_of("m/199").st_dev);
	for (int different = 2; different <= limit; different++)
		OK(try_mount(number++, fmt("tree=puppet,number=%d", different)));
	FAILS(try_mount(number, "tree=puppet,max_negative=1"), ENOSPC);
	OK(try_mount(number++, "tree=puppet,number=1"));
	enter_user_ns(0);
	FAILS(try_mount(number, "tree=puppet,number=1"), ENOSPC);
}

static void mount_many_as_nobody(void)
{
	become_nobody();
	mount_many();
}

TEST(a_user_has_any_number_of_equal_mounts_but_few_different_ones)
{
	rich_puppet_start();
	OK(mkdir("m", 0755));
	IN_CHILD(mount_many_as_nobody);
	/* Each container that root makes is a user, with all the namespaces inside it. */
	IN_CHILD(mount_many);
	for (int number = 0; number < 40; number++)
		OK(try_mount(number, fmt("tree=puppet,number=%d", number)));
}

static void be_refused(void)
{
	static const char *const refused[] = {
		"", "common", "tree=none", "misspelt", "uid=x", "tree=puppet,number=2000000",
	};

	become_user();
	for (int round = 0; round < 20; round++) {
		FOR_EACH(options, refused)
			CHECK(try_mount(0, *options));
	}
}

TEST(a_users_refused_mounts_do_not_flood_the_log)
{
	int lines = 0;

	rich_puppet_start();
	OK(mkdir("m", 0755));
	kernel_log();
	/* Earlier tests may have used up the lines that five seconds allow. */
	for (int tries = 0; !lines && tries < 2; tries++) {
		sleep(6 * tries);
		IN_CHILD(be_refused);
		for (char *log = kernel_log(); (log = strchr(log, '\n')); log++)
			lines++;
	}
	CHECK(lines > 0 && lines <= 35);
}

#define ALL_CHANGES (FAN_CREATE | FAN_DELETE | FAN_MOVE | FAN_MOVE_SELF | FAN_ATTRIB | FAN_ONDIR | \
		     FAN_DELETE_SELF)

static int fanotify;

static void mark_own_mount(void)
{
	become_user();
	OK(try_mount(0, "tree=puppet"));
	/* Linux allows this since 6.16. */
	if (fanotify_mark(fanotify, FAN_MARK_ADD | FAN_MARK_FILESYSTEM, ALL_CHANGES, AT_FDCWD,
			  "m/0"))
		CHECK_EQ(errno, EPERM);
	OK(open("m/0/closing/f", O_PATH));
	raise(SIGSTOP);
}

TEST(a_filesystem_mark_in_a_user_namespace_hears_nothing_from_roots_directories)
{
	pid_t user;

	fanotify = OK(fanotify_init(FAN_REPORT_DFID_NAME | FAN_REPORT_FID | FAN_NONBLOCK,
				    O_RDONLY));
	rich_puppet_start();
	OK(mkdir("m", 0755));
	k_mkdir("closing");
	k_mkdir("closing/open");
	k_text("closing/f", "");
	user = fork_to(mark_own_mount);
	OK(waitpid(user, NULL, WUNTRACED));
	/* So that older kernels test the same code. */
	OK(fanotify_mark(fanotify, FAN_MARK_ADD | FAN_MARK_FILESYSTEM, ALL_CHANGES, AT_FDCWD,
			 fmt("/proc/%d/cwd/m/0", user)));
	k_set(CHMOD, "closing", 0700);
	OK(read(fanotify, sink, sizeof(sink)));

	k_text("closing/secret", "");
	k_text("closing/open/secret", "");
	k_set(CHMOD, "closing/f", 0600);
	k_move("closing/secret", "closing/renamed");
	k_do(REMOVE, "closing/renamed");
	k_do(REMOVE, "closing/open");
	FAILS(read(fanotify, sink, sizeof(sink)), EAGAIN);
	k_text("public", "");
	CHECK(memmem(sink, OK(read(fanotify, sink, sizeof(sink))), "public", 7));
}
