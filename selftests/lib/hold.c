// SPDX-License-Identifier: GPL-2.0
#include <semaphore.h>

#include "hold.h"

#define CAUGHT "/sys/module/revfs_preempt/parameters/caught"

static struct held {
	void *(*fn)(void *arg);
	pid_t tid;
	sem_t go;
} held;

static void *await_probe(void *arg)
{
	__atomic_store_n(&held.tid, gettid(), __ATOMIC_RELEASE);
	OK(sem_wait(&held.go));
	return held.fn(arg);
}

pthread_t held_in(const char *function, enum hold where, void *(*fn)(void *), void *arg)
{
	pthread_t thread;

	/* A test that failed has left it loaded. */
	if (exists(CAUGHT))
		CHECK_EQ(sh("rmmod revfs_preempt"), 0);
	held = (struct held){ .fn = fn };
	OK(sem_init(&held.go, 0, 0));
	thread = spawn(await_probe, arg);
	EVENTUALLY(__atomic_load_n(&held.tid, __ATOMIC_ACQUIRE));
	CHECK_EQ(sh("insmod /modules/revfs_preempt.ko function=revfs:%s pid=%d rcu=%d", function,
		    held.tid, where == UNDER_RCU), 0);
	if (!exists(CAUGHT)) {
		CHECK_EQ(sh("rmmod revfs_preempt"), 0);
		skip("this kernel has no kprobes");
	}
	OK(sem_post(&held.go));
	EVENTUALLY(*get(CAUGHT) == 'Y');
	return thread;
}

long resume(pthread_t thread)
{
	long result;

	CHECK_STR(get(CAUGHT), "Y\n");
	put(CAUGHT, "N");
	result = join(thread);
	CHECK_EQ(sh("rmmod revfs_preempt"), 0);
	return result;
}
