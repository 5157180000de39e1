/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tests that run as root in the guest. Each source file is a suite. Each test
 * has a process and a mount namespace of its own, and starts in /mnt, where a
 * new private tree is mounted. The first check that fails ends it.
 */
#ifndef SELFTESTS_HARNESS_H
#define SELFTESTS_HARNESS_H

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <linux/revfs.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define FOR_EACH(row, table) for (typeof(&(table)[0]) row = table; \
				  row < (table) + ARRAY_SIZE(table); row++)
#define NOBODY 65534
#define MIB (1 << 20)
/* An option that keeps a mount from sharing the superblock of one without it. */
#define UNSHARED "max_negative=65535"

struct test {
	const char *file, *name;
	void (*run)(void);
	struct test *next;
};

void test_register(struct test *test);

#define TEST(fn)							\
	static void fn(void);						\
	static __attribute__((constructor)) void fn##_register(void)	\
	{								\
		static struct test test = { __FILE__, #fn, fn, NULL };	\
									\
		test_register(&test);					\
	}								\
	static void fn(void)

__attribute__((noreturn, format(printf, 3, 4)))
void fail_at(const char *file, int line, const char *format, ...);
/* Name the row of a table, or the step, for the message if a check fails. */
__attribute__((format(printf, 1, 2))) void context(const char *format, ...);
/* Log a step of a random sequence. If a check fails, all are printed. */
__attribute__((format(printf, 1, 2))) void step(const char *format, ...);
void forget_steps(void);
__attribute__((noreturn)) void skip(const char *reason);

#define FAIL(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(cond) ((cond) ? (void)0 : FAIL("%s", #cond))
#define CHECK_EQ(got, want) ({							\
	long long _got = (got), _want = (want);					\
	_got == _want ? (void)0 : FAIL("%s is %lld, not %lld", #got, _got, _want); })
#define CHECK_STR(got, want) ({							\
	const char *_got = (got), *_want = (want);				\
	!strcmp(_got, _want) ? (void)0 : FAIL("%s is '%s', not '%s'", #got, _got, _want); })
/* A system call that must succeed; gives its result. */
#define OK(call) ({								\
	long _ret = (call);							\
	_ret < 0 ? FAIL("%s: %m", #call) : (void)0; _ret; })
/* 0, or the errno of a system call. */
#define ERRNO(call) ((long)(call) < 0 ? errno : 0)
#define FAILS(call, error) CHECK_EQ(ERRNO(call), error)
/* For what a worker or another thread will bring about. */
#define EVENTUALLY(cond) ({							\
	for (int _tries = 0; !(cond); usleep(2000))				\
		++_tries < 60000 ? (void)0 : FAIL("never: %s", #cond); })

/* How hard to try: harness.c. "make torture" sets REVFS_SECONDS and REVFS_FULL. */
long scaled(long quick, long full);
bool is_alone(void);		/* nothing else in the guest is using revfs */
bool time_left(void);		/* true for the first second or so of asking */
uint32_t random_below(uint32_t limit);	/* from REVFS_SEED, for each thread by itself */
void count_changes(long changes);	/* tree changes that the test has checked */

/* util.c. Strings that these return last for a few more calls in that thread. */
__attribute__((format(printf, 1, 2))) char *fmt(const char *format, ...);
int try_put(const char *path, const char *text);	/* as "printf text >path" */
void put(const char *path, const char *text);
char *try_get(const char *path);
char *get(const char *path);
char *get_fd(int fd);		/* from offset 0 */
char *get_link(const char *path);
char *listing(const char *dir);	/* the names, sorted, with spaces between */
struct stat stat_of(const char *path);
bool exists(const char *path);
bool is_cached(const char *path, int error);	/* a walk gives this without leaving RCU */
void check_zeros(const char *from, const char *to);
void mount_at(const char *dir, const char *options);
void remount(const char *dir, const char *options);
struct revfs_stats stats_of(const char *dir);
bool has_sockets(void);		/* the kernel of SUITE=short has none */
void skip_without_overlayfs(void);
void drop_caches(void);
long slab_objects(const char *cache);
/* Move this process into a memory cgroup of its own. */
void enter_cgroup(const char *memory_max);
const char *cgroup_text(const char *file);
long cgroup_number(const char *file);
void become_nobody(void);
__attribute__((format(printf, 1, 2))) int sh(const char *format, ...);	/* the exit status */
char *kernel_log(void);		/* what has been logged since the last call */
void trace_begin(void);
void trace_end(void);		/* leaves this task's events since then in the file "log" */
short poll_now(int fd);
void *await_change(void *fd);	/* for spawn(): sleeps in poll(), and returns the events */
int watch(int fd, const char *path);	/* for changes; with -1, in a new inotify descriptor */
char *watched(int inotify_fd);	/* the events so far, as "create:name delete_self: ..." */

pthread_t spawn(void *(*fn)(void *), void *arg);
long join(pthread_t thread);
bool is_running(pthread_t thread);	/* still, a little later */

/* Threads that each call a function in a loop, until crowd_stop(). */
void crowd_start(int count, void (*step)(int id));
void crowd_stop(void);

/* A page whose first touch blocks until stall_end(). */
struct stall {
	int fd;
	char *page;
};

struct stall stall_begin(void);
void stall_await_fault(const struct stall *stall);
void stall_end(const struct stall *stall);

#endif /* SELFTESTS_HARNESS_H */
