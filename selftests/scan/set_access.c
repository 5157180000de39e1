// SPDX-License-Identifier: GPL-2.0
/* Sets: who gets what, and what becomes of bad arguments. */
#include <linux/landlock.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "lib/hold.h"
#include "lib/provider.h"
#include "lib/set.h"

static char buf[4096] __attribute__((aligned(8)));

static char *paths_for_me(const char *dir)
{
	struct set set = set_open(dir);
	char *paths = set_paths(&set);

	set_close(&set);
	return paths;
}

TEST(modes_keep_values_out_of_an_ordinary_users_set)
{
	struct set roots;

	puppet_start();
	k_object("o", "");
	k_object("p", "");
	OK(chmod("a/p/x", 0600) ?: chmod("a/p/stats", 0744) ?: chown("a/p/secret", NOBODY, 0));
	CHECK_EQ(sh("mkdir no-search no-list open && "
		    "echo 1 | tee no-search/f no-list/f open/f open/mine >open/roots && "
		    "chmod 744 no-search && chmod 711 no-list && "
		    "chmod 600 open/mine open/roots && chown %d open/mine", NOBODY), 0);
	roots = set_open("a");
	become_nobody();
	CHECK_STR(paths_for_me("a"), "o/gated o/label o/name o/stats/count o/stats/inner o/x "
		  "p/gated p/label p/name p/secret");
	CHECK_STR(paths_for_me("."), "open/f open/mine");
	CHECK_STR(paths_for_me("no-search"), "");
	/* Access is decided when a set is opened, as for any descriptor. */
	set_read(&roots);
	CHECK_STR(set_show(&roots, "o/secret"), "0\n");
	/* Root of a user namespace is nobody special here. */
	OK(unshare(CLONE_NEWUSER));
	CHECK_STR(paths_for_me("."), "open/f open/mine");
}

TEST(landlock_keeps_values_out_of_an_ordinary_users_set)
{
	struct landlock_ruleset_attr handled = {
		.handled_access_fs = LANDLOCK_ACCESS_FS_READ_FILE,
	};
	struct landlock_path_beneath_attr rule = { .allowed_access = LANDLOCK_ACCESS_FS_READ_FILE };
	int ruleset = OK(syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0));

	puppet_start();
	k_object("allowed", "x");
	k_object("denied", "x");
	k_text("text", "");
	rule.parent_fd = OK(open("a/allowed", O_PATH));
	OK(syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0));
	become_nobody();
	CHECK_STR(paths_for_me("a"), "allowed/x denied/x text");
	OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	OK(syscall(SYS_landlock_restrict_self, ruleset, 0));
	CHECK_STR(paths_for_me("a"), "allowed/x");
}

TEST(a_mount_keeps_what_it_covers_out_of_an_ordinary_users_set)
{
	puppet_start();
	k_object("covered", "x");
	k_object("field", "x");
	k_text("file", "");
	k_text("open", "");
	OK(mount("none", "a/covered", "tmpfs", 0, ""));
	put("a/covered/x", "another filesystem's");
	OK(mount("/dev/null", "a/field/x", NULL, MS_BIND, NULL));
	OK(mount("a/open", "a/file", NULL, MS_BIND, NULL));
	CHECK_STR(paths_for_me("a"), "covered/x field/x file open");
	become_nobody();
	CHECK_STR(paths_for_me("a"), "open");
	CHECK_STR(paths_for_me("b"), "covered/x field/x file open");
}

TEST(a_set_says_when_a_lease_kept_a_file_out)
{
	struct set set;
	int leased;

	put("f", "1");
	leased = OK(open("f", O_RDWR));
	signal(SIGIO, SIG_IGN);
	if (fcntl(leased, F_SETLEASE, F_WRLCK))
		skip("this kernel has no leases here");
	become_nobody();
	set = set_open(".");
	CHECK_STR(set_paths(&set), "");
	CHECK_EQ(set_read(&set), REVFS_SAMPLE_GAINED);
	OK(close(leased));
	CHECK_STR(paths_for_me("."), "f");
}

TEST(opening_a_set_leaves_no_file_open_behind)
{
	long before = atol(get("/proc/sys/fs/file-nr"));
	struct set set;

	for (int i = 0; i < 1000; i++)
		OK(mknod(fmt("%d", i), S_IFREG | 0644, 0));
	become_nobody();
	OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 16, 16 }));
	set = set_open(".");
	CHECK_EQ(set.schema->nr_values, 1000);
	CHECK(!is_alone() || atol(get("/proc/sys/fs/file-nr")) < before + 200);
}

TEST(a_set_is_charged_to_its_opener)
{
	int dir = OK(open(".", O_RDONLY));
	long before;

	put(fmt("%0255d", 0), "");
	enter_cgroup("max");
	before = cgroup_number("memory.current");
	for (int i = 0; i < 800; i++)
		OK(try_open_set(dir));
	CHECK(cgroup_number("memory.current") - before > 800 * 1500);
}

TEST(a_set_says_when_its_subtree_is_too_deep)
{
	struct set set;

	puppet_start();
	k_set(CHAIN, "", REVFS_BULK_DEPTH);
	set = set_open("a/d");
	CHECK_EQ(set.schema->flags, 0);
	become_nobody();
	set = set_open("a");
	CHECK_EQ(set.schema->flags, REVFS_SCHEMA_DEEP);
}

TEST(the_arguments_are_extensible_and_unknown_flags_are_refused)
{
	struct { struct revfs_open_set known; __u64 later; } larger = { };
	const unsigned int open_larger = _IOW(REVFS_IOC_TYPE, _IOC_NR(REVFS_IOC_OPEN_SET), larger);
	struct revfs_get_schema get = { (uintptr_t)buf, sizeof(buf), .flags = 1 };
	int dir = OK(open(".", O_RDONLY)), set;

	FAILS(ioctl(dir, REVFS_IOC_OPEN_SET, &(struct revfs_open_set){ .flags = 2 }), EINVAL);
	FAILS(ioctl(dir, REVFS_IOC_OPEN_SET, &(struct revfs_open_set){ .reserved = 1 }), EINVAL);
	FAILS(ioctl(dir, _IOW(REVFS_IOC_TYPE, _IOC_NR(REVFS_IOC_OPEN_SET), int), &larger), EINVAL);
	FAILS(ioctl(dir, REVFS_IOC_OPEN_SET, NULL), EFAULT);
	set = OK(ioctl(dir, open_larger, &larger));
	CHECK_EQ(fcntl(set, F_GETFD), FD_CLOEXEC);
	larger.later = 1;
	FAILS(ioctl(dir, open_larger, &larger), E2BIG);

	FAILS(ioctl(set, REVFS_IOC_SET_SCHEMA, &get), EINVAL);
	FAILS(ioctl(set, _IOWR(REVFS_IOC_TYPE, _IOC_NR(REVFS_IOC_SET_SCHEMA), int), &get), EINVAL);
	FAILS(ioctl(set, REVFS_IOC_SET_SCHEMA, &(struct revfs_get_schema){ .size = 99 }), EFAULT);
	FAILS(try_open_set(set), ENOTTY);
	FAILS(write(set, "1", 1), EBADF);
}

TEST(a_read_is_whole_or_says_what_it_needs)
{
	const struct revfs_sample *sample = (void *)buf;
	struct set set;
	size_t size;

	put("f", "12345");
	set = set_open(".");
	size = set.schema->sample_size + 5;
	FAILS(pread(set.fd, buf, 1, 0), ENOBUFS);
	FAILS(pread(set.fd, buf, sizeof(*sample), 0), ENOBUFS);
	CHECK_EQ(sample->size, set.schema->sample_size);
	FAILS(pread(set.fd, buf, size - 1, 0), ENOBUFS);
	CHECK_EQ(sample->size, size);
	FAILS(pread(set.fd, mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), size, 0),
	      EFAULT);
	CHECK_EQ(read(set.fd, buf, size), size);
	CHECK_EQ(read(set.fd, buf, size), 0);
	CHECK_EQ(pread(set.fd, buf, size, 0), size);
}

#ifdef __x86_64__
static int call_32(int number, int fd, unsigned int second, unsigned int third)
{
	asm volatile("int $0x80" : "+a"(number) : "b"(fd), "c"(second), "d"(third)
		     : "r8", "r9", "r10", "r11", "memory");
	return number;
}

TEST(a_32_bit_caller_gets_the_same_schema_and_sample)
{
	enum { READ = 3, IOCTL = 54 };	/* the numbers on i386 */
	char *low = mmap(NULL, 8192, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
	struct revfs_get_schema *get = (void *)low;
	struct set set;
	int fd;

	puppet_start();
	k_object("o", "");
	set = set_open("a");
	set_read(&set);
	fd = OK(call_32(IOCTL, OK(open("a", O_RDONLY)), REVFS_IOC_OPEN_SET, (uintptr_t)low));
	*get = (struct revfs_get_schema){ .buf = (uintptr_t)low + 4096, .size = 4096 };
	CHECK_EQ(call_32(IOCTL, fd, REVFS_IOC_SET_SCHEMA, (uintptr_t)get), 0);
	CHECK(!memcmp(low + 4096, set.schema, get->size));
	CHECK_EQ(call_32(READ, fd, (uintptr_t)low, 4096), set.sample->size);
	CHECK(!memcmp(low, set.sample, set.sample->size));
}
#endif

TEST(a_public_set_withholds_a_value_from_the_moment_that_it_is_closed)
{
	struct set set;

	puppet_start();
	k_object("o", "");
	k_text("text", "text");
	k_create("number", PUPPET_U32, "");
	set = set_open_with("a", REVFS_SET_PUBLIC);
	CHECK_EQ(set.schema->flags, REVFS_SCHEMA_PRIVATE);
	CHECK(!strstr(set_paths(&set), "secret"));
	CHECK_EQ(set_read(&set), 0);
	CHECK_EQ(sh("chmod 600 a/text a/number && chmod 640 a/o/name && chmod 711 a/o/stats"), 0);
	CHECK_EQ(set_read(&set), REVFS_SAMPLE_GAINED);
	CHECK_EQ(set.sample->nr_failed, 5);
	CHECK_STR(set_show(&set, "o/stats/count"), fmt("errno %d", EACCES));
	CHECK_STR(set_show(&set, "o/gated"), "-5\n");
}

/* In one call, which set_read() does not promise. */
static void *read_again(void *arg)
{
	struct set *set = arg;

	OK(pread(set->fd, set->sample, set->sample->size, 0));
	return NULL;
}

/* The sample has the value by then, and has yet to look at the modes. */
TEST(a_public_set_withholds_a_value_that_is_removed_from_a_closed_directory)
{
	pthread_t thread;
	struct set set;

	OK(mkdir("d", 0755));
	OK(mkdir("closed", 0700));
	put("d/f", "public");
	set = set_open_with(".", REVFS_SET_PUBLIC);
	CHECK_EQ(set_read(&set), 0);
	OK(rename("d", "closed/d"));
	put("closed/d/f", "secret");
	thread = held_in("revfs_value_is_public", OUTSIDE_RCU, read_again, &set);
	OK(unlink("closed/d/f"));
	OK(rmdir("closed/d"));
	resume(thread);
	CHECK_STR(set_show(&set, "d/f"), fmt("errno %d", EACCES));
}
