// SPDX-License-Identifier: GPL-2.0
/*
 * Changes as fast as a provider can make them. It checks each in the tree
 * itself, at a fraction of a system call's cost; the mounts check between bursts.
 */
#include "provider.h"

#define WRITERS	2
#define BURST	50

static long changes;

static void burst(int id)
{
	OK(puppet(PUPPET_CHURN, "d", BURST, fmt("x%d", id)));
	CHECK(!exists(fmt("a/d/x%d", id)) && !exists(fmt("b/d/%d", id)));
	__atomic_add_fetch(&changes, 3 * BURST, __ATOMIC_RELAXED);
}

/* This leaves dentries of the names behind, for the writers' changes to outdate. */
static void walk(int id)
{
	id = random_below(WRITERS);
	exists(fmt("a/d/x%d", id));
	exists(fmt("b/d/%d", id));
	CHECK(exists("a/d/constant"));
	usleep(5000);
}

TEST(writers_share_a_directory_with_a_walker)
{
	puppet_start();
	k_mkdir("d");
	k_mkdir("d/constant");
	crowd_start(1, walk);
	crowd_start(WRITERS, burst);
	while (time_left() || !__atomic_load_n(&changes, __ATOMIC_RELAXED))
		usleep(100000);
	crowd_stop();
	CHECK_STR(listing("b/d"), "constant");
	count_changes(changes);
}
