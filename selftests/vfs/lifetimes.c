// SPDX-License-Identifier: GPL-2.0
/*
 * An RCU walk holds no reference. Each test preempts one inside revfs, and frees all that
 * it can meanwhile. KASAN reports whatever the walk then reads too late.
 */
#include <linux/openat2.h>
#include <semaphore.h>
#include <sys/syscall.h>

#include "lib/provider.h"

#define CAUGHT "/sys/module/revfs_preempt/parameters/caught"

static struct walker {
	int dir;
	const char *path;
	pid_t tid;
	sem_t go;
} walker;

static void *walk(void *unused)
{
	struct open_how how = { .flags = O_PATH, .resolve = RESOLVE_CACHED };
	long fd;

	(void)unused;
	__atomic_store_n(&walker.tid, gettid(), __ATOMIC_RELEASE);
	OK(sem_wait(&walker.go));
	fd = syscall(SYS_openat2, walker.dir, walker.path, &how, sizeof(how));
	return (void *)(long)(fd < 0 ? errno : close(fd));
}

/* Start a walk of @path, which is cached, and return once it stands in @function. */
static pthread_t preempted_in(const char *function, int dir, const char *path)
{
	pthread_t thread;

	walker = (struct walker){ .dir = dir, .path = path };
	OK(sem_init(&walker.go, 0, 0));
	thread = spawn(walk, NULL);
	EVENTUALLY(__atomic_load_n(&walker.tid, __ATOMIC_ACQUIRE));
	CHECK_EQ(sh("insmod /modules/revfs_preempt.ko function=revfs:%s pid=%d", function,
		    walker.tid), 0);
	if (!exists(CAUGHT)) {
		CHECK_EQ(sh("rmmod revfs_preempt"), 0);
		skip("this kernel has no kprobes");
	}
	OK(sem_post(&walker.go));
	EVENTUALLY(*get(CAUGHT) == 'Y');
	return thread;
}

/* The walk must still be where it was, and must find out that it is out of date. */
static void resume(pthread_t thread)
{
	CHECK_STR(get(CAUGHT), "Y\n");
	put(CAUGHT, "N");
	CHECK(join(thread) != 0);
	CHECK_EQ(sh("rmmod revfs_preempt"), 0);
	CHECK(!strstr(kernel_log(), "KASAN"));
}

static void make_tagged_link(void)
{
	kernel_log();
	rich_puppet_start();
	k_create("net", PUPPET_TAGGED, "");
	WITH_TAG(1, k_mkdir("net/eth0"));
	k_mkdir("a-directory-with-a-long-name");
	WITH_TAG(1, k_create("net/eth0/link", PUPPET_LINK, "a-directory-with-a-long-name"));
	OK(access("a/net/eth0/link", F_OK));
}

TEST(a_preempted_walk_outlives_the_nodes_that_it_reads)
{
	static const struct { const char *function, *path; } rows[] = {
		{ "revfs_iop_get_link", "a/net/eth0/link" },
		{ "revfs_relative_path", "a/net/eth0/link" },
		{ "revfs_d_revalidate_op", "a/net/eth0/missing" },
	};

	make_tagged_link();
	FOR_EACH(row, rows) {
		pthread_t thread;

		context("%s", row->function);
		CHECK(!exists("a/net/eth0/missing"));
		thread = preempted_in(row->function, AT_FDCWD, row->path);
		WITH_TAG(1, k_do(REMOVE, "net/eth0"));
		k_do(REMOVE, "a-directory-with-a-long-name");
		resume(thread);
		WITH_TAG(1, k_mkdir("net/eth0"));
		k_mkdir("a-directory-with-a-long-name");
		WITH_TAG(1, k_create("net/eth0/link", PUPPET_LINK, "a-directory-with-a-long-name"));
		OK(access("a/net/eth0/link", F_OK));
	}
}

TEST(a_preempted_walk_outlives_its_superblock_and_its_tree)
{
	pthread_t thread;
	int dir;

	make_tagged_link();
	dir = OK(open("a", O_RDONLY));
	/* An unmount waits for RCU walks, but the last close of a detached mount does not. */
	OK(umount2("a", MNT_DETACH));
	OK(umount("b"));
	thread = preempted_in("revfs_iop_get_link", dir, "net/eth0/link");
	puppet_stop();
	OK(close(dir));
	resume(thread);
}
