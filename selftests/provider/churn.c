// SPDX-License-Identifier: GPL-2.0
/*
 * Changes as fast as a provider can make them. The provider checks each one before it
 * makes the next: the churner by a path walk through a mount, and the puppet in the tree.
 */
#include <sys/ioctl.h>

#include "lib/provider.h"
#include "modules/churner.h"

#define TREE_WRITERS	2
#define TREE_LAPS	50
#define MOUNT_LAPS	8

static long changes;
static int churner;
static const char *const mounts[] = { "a", "b", "c" };

static long changes_so_far(void)
{
	return __atomic_load_n(&changes, __ATOMIC_RELAXED);
}

static void mount_burst(int id)
{
	struct churner_burst burst = {
		.writer = id, .shape = random_below(CHURNER_SHAPES), .laps = MOUNT_LAPS,
	};
	int checked;

	strcpy(burst.mount, mounts[random_below(ARRAY_SIZE(mounts))]);
	checked = ioctl(churner, CHURNER_IOCTL, &burst);
	if (checked < 0)
		FAIL("shape %u: %s: %m", burst.shape, burst.failure);
	__atomic_add_fetch(&changes, checked, __ATOMIC_RELAXED);
}

/* Race with the writers, and leave dentries in the mounts for their changes to outdate. */
static void mount_walk(int id)
{
	static const char *const names[] = {
		"%s/" CHURNER_X, "%s/" CHURNER_Y, "%s/" CHURNER_Z, "%s/" CHURNER_X "/f",
		"%s/" CHURNER_Z "/f",
	};

	FOR_EACH(name, names) {
		const char *path = fmt(*name, mounts[id], random_below(CHURNER_WRITERS));
		int error = ERRNO(access(path, F_OK));

		CHECK(!error || error == ENOENT || error == ENOTDIR || error == ESTALE);
	}
	usleep(5000);
}

/* "make torture" sets REVFS_CHANGES to go on until that many have been checked. */
TEST(each_change_is_checked_through_a_mount)
{
	long wanted = atol(getenv("REVFS_CHANGES") ?: "1000");

	CHECK_EQ(sh("insmod /modules/revfs_churner.ko"), 0);
	churner = OK(open("/dev/churner", O_RDWR | O_CLOEXEC));
	mount_at("a", "tree=churner");
	mount_at("b", "tree=churner," UNSHARED);
	mount_at("c", "tree=churner");
	crowd_start(ARRAY_SIZE(mounts), mount_walk);
	crowd_start(CHURNER_WRITERS, mount_burst);
	while (time_left() || changes_so_far() < wanted) {
		usleep(300000);
		drop_caches();
	}
	crowd_stop();
	CHECK_STR(listing("a/s"), "");
	OK(close(churner));
	CHECK_EQ(sh("rmmod revfs_churner"), 0);
	count_changes(changes);
}

static void tree_burst(int id)
{
	OK(puppet(PUPPET_CHURN, "d", TREE_LAPS, fmt("x%d", id)));
	CHECK(!exists(fmt("a/d/x%d", id)) && !exists(fmt("b/d/%d", id)));
	__atomic_add_fetch(&changes, 3 * TREE_LAPS, __ATOMIC_RELAXED);
}

/* This leaves dentries of the names behind, for the writers' changes to outdate. */
static void tree_walk(int id)
{
	id = random_below(TREE_WRITERS);
	exists(fmt("a/d/x%d", id));
	exists(fmt("b/d/%d", id));
	CHECK(exists("a/d/constant"));
	usleep(5000);
}

TEST(each_change_is_checked_in_the_tree)
{
	puppet_start();
	k_mkdir("d");
	k_mkdir("d/constant");
	crowd_start(1, tree_walk);
	crowd_start(TREE_WRITERS, tree_burst);
	while (time_left() || !changes_so_far())
		usleep(100000);
	crowd_stop();
	CHECK_STR(listing("b/d"), "constant");
	/* Not count_changes(), which is for those that went through a mount. */
	printf("    # checked in the tree: %ld\n", changes);
}
