// SPDX-License-Identifier: GPL-2.0
/* Removing a provider's nodes while they are in use. */
#include <poll.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/mman.h>

#include "lib/provider.h"

static void *thread_write(void *path)
{
	return (void *)(long)ERRNO(try_put(path, "1"));
}

/* The puppet's store waits at the gate before it removes itself. */
static void *thread_write_gated(void *path)
{
	return (void *)(long)ERRNO(try_put(path, "g"));
}

TEST(two_removals_of_one_name_both_wait)
{
	pthread_t reader, first, second;

	puppet_start();
	k_create("f", PUPPET_GATED, "1");
	reader = gated(thread_read, "a/f");
	first = spawn(thread_remove, "f");
	EVENTUALLY(!exists("b/f"));
	second = spawn(thread_remove, "f");
	CHECK(is_running(first) && is_running(second));
	k_set(GATE, "", false);
	CHECK_EQ(join(reader), 0);
	CHECK_EQ(join(first), 0);
	CHECK_EQ(join(second), ENOENT);
}

/* There are more readers than a CPU has slots for calls. */
TEST(each_of_many_calls_on_one_cpu_is_waited_for)
{
	pthread_t readers[10], removers[10];
	char paths[10][8];
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(0, &one);
	OK(sched_setaffinity(0, sizeof(one), &one));
	puppet_start();
	k_set(GATE, "", true);
	for (int i = 0; i < 10; i++) {
		sprintf(paths[i], "a/%d", i);
		k_create(paths[i] + 2, PUPPET_GATED, "1");
		readers[i] = spawn(thread_read, paths[i]);
		EVENTUALLY(k_count(WAITING) == i + 1);
	}
	for (int i = 0; i < 10; i++) {
		removers[i] = spawn(thread_remove, paths[i] + 2);
		EVENTUALLY(!exists(paths[i]));
		CHECK(is_running(removers[i]));
	}
	k_set(GATE, "", false);
	for (int i = 0; i < 10; i++)
		CHECK(!join(readers[i]) && !join(removers[i]));
}

TEST(self_removal_and_removal_both_wait)
{
	pthread_t reader, inside, outside;

	puppet_start();
	k_mkdir("d");
	k_create("d/delete", PUPPET_DELETE, "1");
	reader = gated(thread_read, "a/d/delete");
	inside = spawn(thread_write, "b/d/delete");
	EVENTUALLY(!exists("b/d"));
	outside = spawn(thread_remove, "d");
	CHECK(is_running(inside) && is_running(outside));
	k_set(GATE, "", false);
	CHECK_EQ(join(reader), 0);
	CHECK_EQ(join(inside), 0);
	CHECK_EQ(join(outside), ENOENT);
	CHECK_EQ(k_count(RELEASES), 2);
}

TEST(of_several_self_removals_one_wins)
{
	puppet_start();
	for (int outside_first = 0; outside_first < 2; outside_first++) {
		pthread_t writers[3], outside = 0;
		int winners = 0;

		k_mkdir("d");
		k_create("d/delete", PUPPET_DELETE, "1");
		FOR_EACH(writer, writers)
			*writer = gated(thread_write_gated, "a/d/delete");
		if (outside_first) {
			outside = spawn(thread_remove, "d");
			CHECK(is_running(outside));
		}
		k_set(GATE, "", false);
		FOR_EACH(writer, writers)
			winners += !join(*writer);
		CHECK_EQ(winners, !outside_first);
		CHECK(!outside_first || !join(outside));
		CHECK_EQ(k_count(RELEASES), k_count(OPENS));
	}
}

TEST(a_sleeping_show_delays_nothing_else)
{
	pthread_t reader;

	puppet_start();
	k_mkdir("d");
	k_create("d/slow", PUPPET_GATED, "1");
	reader = gated(thread_read, "a/d/slow");
	k_text("d/sibling", "2");
	k_mkdir("other");
	CHECK_STR(get("a/d/sibling"), "2");
	k_do(REMOVE, "d/sibling");
	k_do(REMOVE, "other");
	FAILS(puppet(PUPPET_REMOVE, "d/missing", 0, ""), ENOENT);
	k_move("d", "moved");
	CHECK_EQ(k_count(WAITING), 1);
	k_set(GATE, "", false);
	CHECK_EQ(join(reader), 0);
}

static void *thread_rmdir(void *path)
{
	return (void *)(long)ERRNO(rmdir(path));
}

TEST(removal_waits_for_hooks)
{
	pthread_t maker, remover, unmaker;

	puppet_start();
	k_mkdir("d");
	k_mkdir("d/old");
	maker = gated(thread_mkdir, "a/d/new");
	unmaker = gated(thread_rmdir, "b/d/old");
	remover = spawn(thread_remove, "d");
	CHECK(is_running(remover));
	k_set(GATE, "", false);
	CHECK_EQ(join(maker), ENOENT);
	CHECK_EQ(join(unmaker), 0);
	CHECK_EQ(join(remover), 0);
	CHECK_EQ(stats_of("a").nodes, 1);
}

static void *thread_rename(void *path)
{
	return (void *)(long)ERRNO(rename(path, "a/to/d"));
}

TEST(a_rename_rechecks_what_the_vfs_saw)
{
	static const struct { const char *from, *to; int error; } rows[] = {
		{ "d", "elsewhere", ENOENT }, { "to", "d/to", EINVAL }, { "other", "to/d", EEXIST },
	};

	puppet_start();
	FOR_EACH(row, rows) {
		pthread_t renamer;

		k_mkdir("d");
		k_mkdir("to");
		k_mkdir("other");
		renamer = gated(thread_rename, "a/d");
		k_move(row->from, row->to);
		k_set(GATE, "", false);
		CHECK_EQ(join(renamer), row->error);
		CHECK_EQ(sh("rmdir b/*"), 0);
	}
}

TEST(the_rename_hook_is_not_asked_about_a_name_that_is_taken)
{
	puppet_start();
	k_mkdir("d");
	k_create("hidden", PUPPET_DIR | PUPPET_HIDDEN, "");
	k_set(FAIL, "", EDOM);
	FAILS(rename("a/d", "a/hidden"), EEXIST);
}

TEST(the_rename_hook_can_make_the_move_itself)
{
	int inotify = OK(inotify_init1(0));

	puppet_start();
	CHECK_EQ(sh("mkdir a/d a/d/m a/other"), 0);
	mount_at("a/d/m", "");
	put("a/d/m/f", "mounted");
	OK(inotify_add_watch(inotify, "a", IN_MOVE));
	OK(rename("a/d", "a/self"));
	OK(rename("a/self", "a/other/self"));
	CHECK_STR(watched(inotify), "from:d to:self from:self");
	CHECK_STR(listing("b/other"), "self");
	CHECK_STR(get("a/other/self/m/f"), "mounted");
}

TEST(hooks_can_refuse_and_files_are_the_providers)
{
	puppet_start();
	OK(mkdir("a/full", 0700));
	CHECK_STR(get("b/full/seven"), "7\n");
	FAILS(unlink("a/full/seven"), EPERM);
	FAILS(rename("a/full/seven", "a/eight"), EPERM);
	FAILS(creat("a/f", 0644), EACCES);
	FAILS(symlink("x", "a/l"), EPERM);
	OK(mkdir("a/empty", 0700));
	FAILS(rename("a/full", "a/empty"), EEXIST);
	FAILS(renameat2(AT_FDCWD, "a/full", AT_FDCWD, "a/empty", RENAME_EXCHANGE), EPERM);
	k_set(FAIL, "", EDOM);
	FAILS(mkdir("a/fuller", 0755), EDOM);
	FAILS(rename("a/full", "a/other"), EDOM);
	FAILS(rmdir("a/full"), EDOM);
	CHECK_STR(listing("b"), "empty full");
}

TEST(an_open_file_never_sees_its_successor)
{
	puppet_start();
	k_create("f", PUPPET_TRACKED, "old");
	for (int hide = 0; hide < 2; hide++) {
		long fd = OK(open("a/f", O_RDWR));
		int path_fd = OK(open("a/f", O_PATH));
		pthread_t poller = spawn(await_change, (void *)fd);
		char byte;

		OK(read(fd, &byte, 1));
		CHECK(is_running(poller));
		OK(puppet(hide ? PUPPET_HIDE : PUPPET_REMOVE, "f", 0, ""));
		CHECK_EQ(join(poller), POLLPRI | POLLERR);
		FAILS(open(fmt("/proc/self/fd/%d", path_fd), O_RDONLY), ENODEV);
		OK(puppet(hide ? PUPPET_PUBLISH : PUPPET_CREATE, "f", PUPPET_TRACKED, "new"));
		FAILS(read(fd, &byte, 1), ENODEV);
		FAILS(pread(fd, &byte, 1, 0), ENODEV);
		FAILS(write(fd, "x", 1), ENODEV);
		CHECK_EQ(k_count(RELEASES), k_count(OPENS));
		close(fd);
		CHECK_STR(get("a/f"), "new");
		CHECK_EQ(k_count(RELEASES), k_count(OPENS));
	}
}

TEST(a_rename_does_not_end_an_open_file)
{
	int fd;

	puppet_start();
	k_text("f", "1");
	fd = OK(open("a/f", O_RDONLY));
	k_move("f", "g");
	CHECK_STR(get_fd(fd), "1");
}

static void open_and_close(int id)
{
	CHECK(try_get(id & 1 ? "a/f" : "b/f") || errno == ENOENT || errno == ENODEV);
}

TEST(every_open_is_released_once_under_churn)
{
	long changes = 0;

	puppet_start();
	crowd_start(3, open_and_close);
	do {
		k_create("f", PUPPET_TRACKED, "1");
		usleep(random_below(2000));
		k_do(HIDE, "f");
		CHECK_EQ(k_count(RELEASES), k_count(OPENS));
		k_do(PUBLISH, "f");
		usleep(random_below(2000));
		k_do(REMOVE, "f");
		CHECK_EQ(k_count(RELEASES), k_count(OPENS));
		changes += 2;
	} while (time_left());
	crowd_stop();
	CHECK(k_count(OPENS) > 0);
	count_changes(changes);
}

static __thread sigjmp_buf recover;

static void on_sigbus(int signal)
{
	siglongjmp(recover, signal);
}

static void *touch(void *address)
{
	signal(SIGBUS, on_sigbus);
	if (sigsetjmp(recover, 1))
		return (void *)-1L;
	return (void *)(long)__atomic_load_n((char *)address, __ATOMIC_RELAXED);
}

static char *map(int fd, int pages, int prot, int flags, int first_page)
{
	char *address = mmap(NULL, pages * 4096, prot, flags, fd, first_page * 4096);

	return address == MAP_FAILED ? NULL : address;
}

TEST(a_mapping_shares_the_providers_memory_within_its_size)
{
	char *shared, *private, byte;
	int fd;

	puppet_start();
	k_create("f", PUPPET_BINARY, "");
	k_text("text", "");
	fd = OK(open("a/f", O_RDWR));
	CHECK(shared = map(fd, 2, PROT_READ | PROT_WRITE, MAP_SHARED, 0));
	CHECK(private = map(fd, 1, PROT_READ, MAP_PRIVATE, 1));
	shared[4096] = 'x';
	CHECK(pread(fd, &byte, 1, 4096) == 1 && byte == 'x' && *private == 'x');
	/* The fault that this read takes is on the file that it reads. */
	CHECK(pread(fd, shared, 1, 4096) == 1 && *shared == 'x');
	FAILS(mprotect(private, 4096, PROT_WRITE), EACCES);
	CHECK(!map(fd, 1, PROT_WRITE, MAP_PRIVATE, 0) && errno == EINVAL);
	CHECK(!map(fd, 2, PROT_READ, MAP_SHARED, 1) && errno == ENXIO);
	CHECK(!map(fd, 1, PROT_READ, MAP_SHARED, 100) && errno == ENXIO);
	CHECK(!map(OK(open("a/text", O_RDONLY)), 1, PROT_READ, MAP_SHARED, 0) && errno == ENODEV);
	k_set(FAIL, "", EIO);
	CHECK_EQ((long)touch(map(fd, 1, PROT_READ, MAP_SHARED, 0)), -1);
}

/* A pass for each open would be quadratic, and a reader can make 60,000 of them. */
TEST(one_pass_revokes_the_mappings_of_all_opens)
{
	char *addresses[20];

	puppet_start();
	k_create("f", PUPPET_BINARY, "");
	FOR_EACH(address, addresses) {
		int fd = OK(open((address - addresses) & 1 ? "a/f" : "b/f", O_RDONLY));

		CHECK(*address = map(fd, 1, PROT_READ, MAP_SHARED, 0));
		CHECK_EQ((long)touch(*address), 0);
		close(fd);
	}
	trace_begin();
	k_do(REMOVE, "f");
	trace_end();
	CHECK_EQ(sh("test $(grep -c ' revoke ' log) = 1"), 0);
	FOR_EACH(address, addresses)
		CHECK_EQ((long)touch(*address), -1);
}

static void *remove_when_waiting(void *path)
{
	EVENTUALLY(k_count(WAITING));
	return thread_remove(path);
}

TEST(a_fault_in_progress_does_not_escape_removal)
{
	pthread_t toucher, remover;
	char *address;
	int fd;

	puppet_start();
	k_create("f", PUPPET_BINARY, "");
	fd = OK(open("a/f", O_RDONLY));
	address = map(fd, 1, PROT_READ, MAP_SHARED, 0);
	/* Started first: a new thread's stack needs the mmap_lock that the fault will hold. */
	remover = spawn(remove_when_waiting, "f");
	toucher = gated(touch, address);
	EVENTUALLY(!exists("b/f"));
	k_set(GATE, "", false);
	CHECK_EQ(join(remover), 0);
	join(toucher);
	CHECK_EQ((long)touch(address), -1);
	CHECK(!map(fd, 1, PROT_READ, MAP_SHARED, 0) && errno == ENODEV);
}

TEST(a_provider_unloads_and_reloads_under_its_users)
{
	for (int round = 0; round < scaled(2, 20); round++) {
		struct epoll_event event = { .events = EPOLLPRI };
		int epoll = OK(epoll_create1(0)), speed, eeprom;
		char *address, byte;

		CHECK_EQ(sh("insmod /modules/device.ko"), 0);
		CHECK(!round || !*listing("fans"));
		mount_at("fans", "tree=fans");
		speed = OK(open("fans/fan0/speed", O_RDONLY));
		eeprom = OK(open("fans/fan0/eeprom", O_RDWR));
		OK(pwrite(eeprom, "x", 1, 0));
		address = map(eeprom, 1, PROT_READ, MAP_SHARED, 0);
		CHECK_EQ((long)touch(address), 'x');
		OK(epoll_ctl(epoll, EPOLL_CTL_ADD, speed, &event));
		CHECK_EQ(epoll_wait(epoll, &event, 1, 0), 0);

		CHECK_EQ(sh("rmmod device"), 0);
		CHECK_EQ(epoll_wait(epoll, &event, 1, 0), 1);
		CHECK_EQ((long)touch(address), -1);
		FAILS(read(speed, &byte, 1), ENODEV);
		FAILS(read(eeprom, &byte, 1), ENODEV);
		FAILS(write(eeprom, "x", 1), ENODEV);
		CHECK_STR(listing("fans"), "");
		CHECK_EQ(stat_of("fans").st_nlink, 2);
	}
}
