// SPDX-License-Identifier: GPL-2.0
/*
 * A provider's hook may hang where no signal reaches it. A thread that is caught so keeps its
 * process from ending, and its pipes and sockets open. So a worker is a process of its own. It
 * shares our memory, as the child of a vfork() does, and borrows the identity of a thread that
 * does nothing but wait for it. That wait is one that a signal can end.
 */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/clock.h"
#include "jobs.h"

#define WORKER_STACK	(64 << 10)
/* This often before the deadline, jobs that still wait for a worker may get more workers. */
#define TICKS		50
#define MAX_WORKERS	1024
/* Beyond this number, more workers help only if those that there are hardly move. */
#define BUSY_WORKERS	32

static struct {
	pthread_mutex_t lock;
	pthread_cond_t all_ended;
	uintptr_t round;		/* rises at the end of each jobs_do() */
	struct job **jobs;
	size_t count, started, ended;
	struct buffer fds;		/* the jobs' descriptors, in rising order */
} queue = { .lock = PTHREAD_MUTEX_INITIALIZER, .all_ended = PTHREAD_COND_INITIALIZER };

struct worker {
	uintptr_t round;		/* it takes jobs only from this one */
	pid_t parent;
	struct job *job;		/* the one that it is doing, or NULL */
	atomic_bool is_sampling;	/* if so, it does not hold the queue's lock */
};

static enum job_state sample_runs(struct job *job)
{
	for_each_run(run, job) {
		if (set_read_items(job->fd, run->first, run->count, &run->sample))
			return JOB_FAILED;
	}
	return JOB_DONE;
}

void job_do(struct job *job)
{
	job->state = sample_runs(job);
}

void job_free(struct job *job)
{
	for_each_run(run, job)
		free(run->sample.bytes.data);
	free(job->runs.data);
	free(job);
}

/* The next three are called under the queue's lock. */

static bool take_job(struct worker *worker)
{
	if (worker->round != queue.round || queue.started == queue.count)
		return false;
	worker->job = queue.jobs[queue.started++];
	worker->job->state = JOB_RUNNING;
	return true;
}

static void end_job(struct worker *worker, enum job_state state)
{
	worker->job->state = state;
	worker->job = NULL;
	if (worker->round == queue.round && ++queue.ended == queue.count)
		pthread_cond_signal(&queue.all_ended);
}

/* Close all descriptors but the sets'. */
static void close_others(void)
{
	int next = 0;

	buffer_for_each(int, fd, &queue.fds) {
		while (next < *fd)
			close(next++);
		next++;
	}
	closefrom(next);
}

static int work(void *arg)
{
	struct worker *worker = arg;
	enum job_state state;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* A worker that hangs must keep no mount busy. */
	if (getppid() != worker->parent || chdir("/"))
		return 0;
	pthread_mutex_lock(&queue.lock);
	close_others();
	while (take_job(worker)) {
		pthread_mutex_unlock(&queue.lock);
		worker->is_sampling = true;
		state = sample_runs(worker->job);
		worker->is_sampling = false;
		pthread_mutex_lock(&queue.lock);
		end_job(worker, state);
	}
	pthread_mutex_unlock(&queue.lock);
	return 0;
}

static void *lend_thread(void *round)
{
	struct worker worker = { .round = (uintptr_t)round, .parent = getpid() };
	char stack[WORKER_STACK] __attribute__((aligned));
	pid_t child = clone(work, stack + sizeof(stack), CLONE_VM | CLONE_VFORK, &worker);
	int status = 0;

	if (child < 0 || waitpid(child, &status, __WALL) < 0 || !WIFSIGNALED(status))
		return NULL;
	/* Somebody has killed the worker. If it may have held the lock, we cannot go on. */
	if (!worker.is_sampling)
		kill(worker.parent, SIGKILL);
	pthread_mutex_lock(&queue.lock);
	end_job(&worker, JOB_FAILED);
	pthread_mutex_unlock(&queue.lock);
	return NULL;
}

/* Returns how many were started. If the system has no room for more, some jobs are late. */
static size_t start_workers(size_t wanted, uintptr_t round)
{
	pthread_attr_t attr;
	size_t started = 0;
	pthread_t thread;
	sigset_t all;

	sigfillset(&all);
	pthread_attr_init(&attr);
	pthread_attr_setsigmask_np(&attr, &all);
	pthread_attr_setdetachstate(&attr, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attr, 4 * WORKER_STACK);
	while (started < wanted && !pthread_create(&thread, &attr, lend_thread, (void *)round))
		started++;
	pthread_attr_destroy(&attr);
	return started;
}

static void await_jobs(long long until_ns)
{
	struct timespec until = { until_ns / NS_PER_SECOND, until_ns % NS_PER_SECOND };

	while (queue.ended < queue.count &&
	       !pthread_cond_clockwait(&queue.all_ended, &queue.lock, CLOCK_MONOTONIC, &until))
		;
}

/* How many to add to so many @workers, which have @taken jobs during the last tick. */
static size_t more_workers(size_t workers, size_t taken)
{
	if (workers >= BUSY_WORKERS && taken > workers)
		return 0;
	return MIN(MIN(workers ?: 1, MAX_WORKERS - workers), queue.count - queue.started);
}

static int compare_descriptors(const void *left, const void *right)
{
	return (*(struct job *const *)left)->fd - (*(struct job *const *)right)->fd;
}

void jobs_do(struct job **jobs, size_t count, int timeout_ms)
{
	long long start_ns = clock_ns(CLOCK_MONOTONIC);
	size_t workers = 0, started = 0;

	if (!count)
		return;
	qsort(jobs, count, sizeof(*jobs), compare_descriptors);
	pthread_mutex_lock(&queue.lock);
	queue.jobs = jobs;
	queue.count = count;
	for (size_t i = 0; i < count; i++) {
		if (!i || jobs[i]->fd != jobs[i - 1]->fd)
			buffer_add(&queue.fds, &jobs[i]->fd, sizeof(jobs[i]->fd));
	}
	for (int tick = 1; tick <= TICKS && queue.ended < count; tick++) {
		size_t wanted = more_workers(workers, queue.started - started);

		started = queue.started;
		pthread_mutex_unlock(&queue.lock);
		workers += start_workers(wanted, queue.round);
		pthread_mutex_lock(&queue.lock);
		await_jobs(start_ns + timeout_ms * NS_PER_MS * tick / TICKS);
	}
	queue.fds.len = 0;
	queue.round++;
	queue.count = 0;
	queue.started = 0;
	queue.ended = 0;
	pthread_mutex_unlock(&queue.lock);
}
