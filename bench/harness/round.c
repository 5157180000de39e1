// SPDX-License-Identifier: GPL-2.0
/* One round: start the workers, release them together, and add up their times. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "harness.h"

/* Latencies come from a worker's last so many operations. */
#define LATENCIES	65536

/* In memory that worker processes share too. */
static struct round {
	pthread_barrier_t start, end;
	sem_t turn;		/* with --in-turn, held by the one worker that may run */
	atomic_int sleeping;	/* workers that have yet to wake from @start */
	atomic_int running;	/* workers, other than the writer, that have not finished */
	struct worker workers[];
} *current;

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static long act(struct worker *worker)
{
	return worker->writer ? opt.workload->write(worker) : opt.workload->op(worker);
}

static long act_counted(struct worker *worker)
{
	bool batch = opt.workload->flags & BATCH;
	long ops;

	if (batch)
		mark(MARK_BEGIN_BATCH);
	else if (worker->writer)
		mark(MARK_BEGIN_WRITER);
	else
		mark(MARK_BEGIN);
	ops = act(worker);
	mark(MARK_END);
	for (long i = 0; batch && i < ops; i++)
		mark(MARK_CREDIT);
	return ops;
}

static long step(struct worker *worker, bool counted)
{
	if (opt.workload->next)
		opt.workload->next(worker);
	worker->step++;
	return counted ? act_counted(worker) : act(worker);
}

static bool more_to_do(const struct worker *worker, long done)
{
	if (worker->writer)
		return atomic_load_explicit(&current->running, memory_order_relaxed);
	return done < (opt.workload->flags & WHOLE ? 1 : opt.loops);
}

static void loop(struct worker *worker)
{
	worker->start_ns = now_ns();
	for (long done = 0; more_to_do(worker, done); done++)
		worker->ops += step(worker, opt.count);
	worker->end_ns = now_ns();
}

static void loop_in_turn(struct worker *worker)
{
	while (sem_wait(&current->turn))
		if (errno != EINTR)
			err(1, "sem_wait");
	loop(worker);
	sem_post(&current->turn);
}

static int compare_u64(const void *a, const void *b)
{
	const uint64_t *left = a, *right = b;

	return (*left > *right) - (*left < *right);
}

static void loop_with_latencies(struct worker *worker)
{
	uint64_t *latencies = zalloc(LATENCIES, sizeof(*latencies));
	long done;

	worker->start_ns = now_ns();
	worker->end_ns = worker->start_ns;
	for (done = 0; more_to_do(worker, done); done++) {
		uint64_t before = worker->end_ns;

		worker->ops += step(worker, false);
		worker->end_ns = now_ns();
		latencies[done % LATENCIES] = worker->end_ns - before;
	}
	done = done < LATENCIES ? done : LATENCIES;
	qsort(latencies, done, sizeof(*latencies), compare_u64);
	worker->p50_ns = latencies[done / 2];
	worker->p99_ns = latencies[done * 99 / 100];
	free(latencies);
}

/* With more workers than CPUs, a latency would be the scheduler's. */
static bool wants_latencies(const struct worker *worker)
{
	return opt.workload->write && !opt.count && worker->peers < opt.cpus.count;
}

static void settle(struct worker *worker)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	for (int i = 0; i < opt.cpus.count; i++)
		if (opt.unpinned || opt.cpus.item[i] == worker->cpu)
			CPU_SET(opt.cpus.item[i], &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "cannot run on CPU %d", worker->cpu);
	if (opt.mode == PRIVATE_FILES && unshare(CLONE_FILES))
		err(1, "cannot unshare the file table");
	/* A profiler tells the targets apart by this name. */
	prctl(PR_SET_NAME, worker->target->label);
}

/* Waking from the barrier takes long enough to show in a short round. */
static void start_together(const struct worker *worker)
{
	bool spin = !opt.count && worker->peers + !!opt.workload->write <= opt.cpus.count;

	pthread_barrier_wait(&current->start);
	atomic_fetch_sub(&current->sleeping, 1);
	while (spin && atomic_load(&current->sleeping))
		sched_yield();
}

static void *work(void *arg)
{
	struct worker *worker = arg;

	settle(worker);
	if (opt.workload->enter)
		opt.workload->enter(worker);
	for (long i = 0; i < opt.warmup; i++)
		step(worker, false);
	start_together(worker);
	if (opt.in_turn)
		loop_in_turn(worker);
	else if (wants_latencies(worker))
		loop_with_latencies(worker);
	else
		loop(worker);
	if (!worker->writer)
		atomic_fetch_sub(&current->running, 1);
	/* An exit is costly, and must not fall into another worker's time. */
	pthread_barrier_wait(&current->end);
	if (opt.workload->leave)
		opt.workload->leave(worker);
	if (worker->fd >= 0)
		close(worker->fd);
	free(worker->data);
	return NULL;
}

static void run_threads(int count)
{
	pthread_t *threads = zalloc(count, sizeof(*threads));

	for (int i = 0; i < count; i++) {
		errno = pthread_create(&threads[i], NULL, work, &current->workers[i]);
		if (errno)
			err(1, "cannot start thread %d", i);
	}
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

static void run_processes(int count)
{
	pid_t parent = getpid();
	int status;

	fflush(stdout);
	for (int i = 0; i < count; i++) {
		pid_t child = fork();

		if (child < 0)
			err(1, "cannot start process %d", i);
		if (child)
			continue;
		/* If one worker fails, the others would wait at the barrier for ever. */
		if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
			_exit(1);
		work(&current->workers[i]);
		_exit(0);
	}
	while (wait(&status) > 0) {
		if (WIFSIGNALED(status))
			errx(1, "a worker died: %s", strsignal(WTERMSIG(status)));
		if (status)
			exit(1);
	}
}

static struct sample add_up(const struct worker *workers, int count)
{
	uint64_t start = UINT64_MAX, end = 0;
	struct sample sum = {};

	for (const struct worker *worker = workers; worker < workers + count; worker++) {
		start = worker->start_ns < start ? worker->start_ns : start;
		end = worker->end_ns > end ? worker->end_ns : end;
		sum.ops += worker->ops;
		sum.ns += (double)(worker->end_ns - worker->start_ns) / (worker->ops ?: 1) / count;
		sum.p50_ns += worker->p50_ns / count;
		sum.p99_ns += worker->p99_ns / count;
		if (opt.per_thread)
			print_worker(worker);
	}
	sum.per_second = sum.ops * 1e9 / (end - start ?: 1);
	return sum;
}

static void init_round(const struct target *target, int workers, int count)
{
	pthread_barrierattr_t shared;

	pthread_barrierattr_init(&shared);
	pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(&current->start, &shared, count);
	pthread_barrier_init(&current->end, &shared, count);
	sem_init(&current->turn, 1, 1);
	current->sleeping = count;
	current->running = workers;
	for (int i = 0; i < count; i++)
		current->workers[i] = (struct worker){
			.target = target,
			.index = i,
			.peers = workers,
			.writer = i == workers,
			.cpu = opt.cpus.item[i % opt.cpus.count],
			.fd = -1,
			.seed = i + 1,
		};
}

void run_round(const struct target *target, int workers, struct sample samples[ROLES])
{
	int count = workers + !!opt.workload->write;
	size_t size = sizeof(*current) + count * sizeof(struct worker);

	current = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (current == MAP_FAILED)
		err(1, "mmap");
	init_round(target, workers, count);
	if (opt.mode == PROCESSES)
		run_processes(count);
	else
		run_threads(count);
	samples[0] = add_up(current->workers, workers);
	if (count > workers)
		samples[1] = add_up(current->workers + workers, 1);
	if (opt.per_thread)
		print_round_end(workers);
	munmap(current, size);
}
