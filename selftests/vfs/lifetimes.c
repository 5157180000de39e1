// SPDX-License-Identifier: GPL-2.0
/*
 * An RCU walk holds no reference. Each test preempts one inside revfs, and frees all that
 * it can meanwhile. KASAN reports whatever the walk then reads too late.
 */
#include <linux/openat2.h>
#include <sys/syscall.h>

#include "lib/hold.h"
#include "lib/provider.h"

static int start_dir = AT_FDCWD;

/* Walk a path that is cached. */
static void *walk(void *path)
{
	struct open_how how = { .flags = O_PATH, .resolve = RESOLVE_CACHED };
	long fd = syscall(SYS_openat2, start_dir, path, &how, sizeof(how));

	return (void *)(long)(fd < 0 ? errno : close(fd));
}

/* The walk must find out that it is out of date. */
static void finish_walk(pthread_t thread)
{
	CHECK(resume(thread) != 0);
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
		thread = held_in(row->function, UNDER_RCU, walk, (void *)row->path);
		WITH_TAG(1, k_do(REMOVE, "net/eth0"));
		k_do(REMOVE, "a-directory-with-a-long-name");
		finish_walk(thread);
		WITH_TAG(1, k_mkdir("net/eth0"));
		k_mkdir("a-directory-with-a-long-name");
		WITH_TAG(1, k_create("net/eth0/link", PUPPET_LINK, "a-directory-with-a-long-name"));
		OK(access("a/net/eth0/link", F_OK));
	}
}

TEST(a_preempted_walk_outlives_its_superblock_and_its_tree)
{
	pthread_t thread;

	make_tagged_link();
	start_dir = OK(open("a", O_RDONLY));
	/* An unmount waits for RCU walks, but the last close of a detached mount does not. */
	OK(umount2("a", MNT_DETACH));
	OK(umount("b"));
	thread = held_in("revfs_iop_get_link", UNDER_RCU, walk, "net/eth0/link");
	puppet_stop();
	OK(close(start_dir));
	finish_walk(thread);
}
