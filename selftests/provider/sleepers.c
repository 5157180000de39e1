// SPDX-License-Identifier: GPL-2.0
/* Asynchronous removals of files in which readers sleep, by the thousand in "make torture". */
#include <sys/resource.h>

#include "lib/provider.h"

#define MOST_SLEEPERS 3000

static struct sleeper {
	char name[8], path[16];
	bool gated;	/* it sleeps until the gate opens; the others, until their removal */
	pthread_t thread;
} sleepers[MOST_SLEEPERS];

static void scrape(int id)
{
	CHECK_EQ(sh("revfsctl metrics --count=3 --interval=0.1 %c >/dev/null", "ab"[id]), 0);
}

/* Returns how many are at the gate. */
static int fall_asleep(int count)
{
	int at_gate = 0;

	k_set(GATE, "", true);
	for (int i = 0; i < count; i++) {
		struct sleeper *sleeper = &sleepers[i];

		sprintf(sleeper->name, "%d", i);
		sprintf(sleeper->path, "%c/%d", "abm"[i % 3], i);
		sleeper->gated = i % 4;
		k_create(sleeper->name, sleeper->gated ? PUPPET_TRACKED : PUPPET_BLOCKING, "1");
		sleeper->thread = spawn(thread_read, sleeper->path);
		at_gate += sleeper->gated;
	}
	EVENTUALLY(k_count(WAITING) == at_gate);
	return at_gate;
}

TEST(a_removal_completes_when_its_own_sleeper_wakes_and_waits_for_no_other)
{
	int count = scaled(100, MOST_SLEEPERS), at_gate;

	OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 2 * MOST_SLEEPERS, 2 * MOST_SLEEPERS }));
	puppet_start();
	mount_at("m", "tree=puppet");
	crowd_start(2, scrape);
	at_gate = fall_asleep(count);
	for (int i = 0; i < count; i++) {
		k_do(REMOVE_ASYNC, sleepers[i].name);
		CHECK(!exists(sleepers[i].path));
	}
	EVENTUALLY(k_count(COMPLETIONS) >= count - at_gate);
	CHECK(is_running(sleepers[1].thread));
	CHECK_EQ(k_count(COMPLETIONS), count - at_gate);
	CHECK_EQ(k_count(RELEASES), 0);

	k_set(GATE, "", false);
	for (int i = 0; i < count; i++) {
		int error = join(sleepers[i].thread);

		CHECK(sleepers[i].gated ? !error : error == ENODEV || error == ENOENT);
	}
	EVENTUALLY(k_count(COMPLETIONS) == count);
	CHECK_EQ(k_count(RELEASES), at_gate);
	crowd_stop();
	count_changes(count);
}
