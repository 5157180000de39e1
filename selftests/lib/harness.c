// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the tests and reports in KTAP.
 *
 *   revfs-selftest [SUITE[.TEST]]...
 */
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "harness.h"

#define EXIT_SKIP 4

static struct test *tests, **tests_end = &tests;
static __thread char context_text[256];
static char steps[400][128];
static size_t step_count;
static unsigned int seed;
static double seconds;

void test_register(struct test *test)
{
	*tests_end = test;
	tests_end = &test->next;
}

void context(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(context_text, sizeof(context_text), format, args);
	va_end(args);
}

void step(const char *format, ...)
{
	va_list args;

	if (step_count == ARRAY_SIZE(steps))
		FAIL("too many steps");
	va_start(args, format);
	vsnprintf(steps[step_count++], sizeof(steps[0]), format, args);
	va_end(args);
}

void forget_steps(void)
{
	step_count = 0;
}

void fail_at(const char *file, int line, const char *format, ...)
{
	char message[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	for (char *c = message; (c = strchr(c, '\n'));)
		*c = '$';
	for (size_t i = 0; i < step_count; i++)
		printf("    # step %zu: %s\n", i + 1, steps[i]);
	printf("    # %s:%d: %s [%s] SEED=%u\n", file, line, message, context_text, seed);
	_exit(1);
}

void skip(const char *reason)
{
	printf("    # %s\n", reason);
	_exit(EXIT_SKIP);
}

long scaled(long quick, long full)
{
	return getenv("REVFS_FULL") ? full : quick;
}

bool is_alone(void)
{
	return !getenv("REVFS_KEEP_LOADED");
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

bool time_left(void)
{
	static double end;

	if (!end)
		end = now() + seconds;
	return now() < end;
}

uint32_t random_below(uint32_t limit)
{
	static __thread unsigned short state[3];
	static unsigned short threads;

	if (!state[0] && !state[1] && !state[2]) {
		state[0] = __atomic_add_fetch(&threads, 1, __ATOMIC_RELAXED);
		state[1] = seed;
		state[2] = seed >> 16;
	}
	return nrand48(state) % limit;
}

void count_changes(long changes)
{
	CHECK(changes > 0);
	printf("    # checked changes: %ld\n", changes);
}

static const char *suite_of(const struct test *test)
{
	const char *base = basename(test->file);

	return fmt("%.*s", (int)strcspn(base, "."), base);
}

static bool is_chosen(const struct test *test, char **names)
{
	/* Some suites need a boot of their own, so they run only when named. */
	if (!*names)
		return strcmp(suite_of(test), "lockdown") && strncmp(suite_of(test), "stock", 5);
	for (; *names; names++) {
		if (!strcmp(*names, suite_of(test)) ||
		    !strcmp(*names, fmt("%s.%s", suite_of(test), test->name)))
			return true;
	}
	return false;
}

static int run_alone(const struct test *test)
{
	pid_t pid = OK(fork());
	int status;

	if (!pid) {
		OK(setpgid(0, 0));
		alarm(scaled(600, 6000) + 2 * seconds);
		umask(022);
		OK(unshare(CLONE_NEWNS));
		OK(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
		mount_at("/mnt", "");
		OK(chdir("/mnt"));
		test->run();
		_exit(0);
	}
	/* Adopt what the test leaves running, since it can pin a module until it has ended. */
	OK(prctl(PR_SET_CHILD_SUBREAPER, 1));
	while (OK(wait(&status)) != pid)
		;
	kill(-pid, SIGKILL);
	while (waitpid(-pid, NULL, 0) > 0)
		;
	if (WIFSIGNALED(status))
		printf("    # ended by: %s SEED=%u\n", strsignal(WTERMSIG(status)), seed);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

/* Run the tests from @first that share its file, and return the one after them. */
static struct test *run_suite(struct test *first, int number)
{
	struct test *test, *end;
	double start = now();
	bool passed = true;
	int count = 0;

	for (end = first; end && !strcmp(end->file, first->file); end = end->next)
		count++;
	printf("    KTAP version 1\n    # Subtest: %s\n    1..%d\n", suite_of(first), count);
	for (count = 1, test = first; test != end; test = test->next, count++) {
		int status = run_alone(test);
		bool ok = !status || status == EXIT_SKIP;

		printf("    %s %d %s%s\n", ok ? "ok" : "not ok", count, test->name,
		       status == EXIT_SKIP ? " # SKIP" : "");
		passed &= ok;
	}
	printf("%s %d %s # %.0f s\n", passed ? "ok" : "not ok", number, suite_of(first),
	       now() - start);
	return end;
}

int main(int argc, char **argv)
{
	struct test **link = &tests;
	int suites = 0;

	/* The tests load modules and mount over things. */
	if (!getenv("REVFS_GUEST")) {
		fprintf(stderr, "this runs only in the guest of 'make test'\n");
		return 2;
	}
	setvbuf(stdout, NULL, _IOLBF, 0);
	seed = strtoul(getenv("REVFS_SEED") ?: "1", NULL, 10);
	seconds = atof(getenv("REVFS_SECONDS") ?: "1.5");
	while (*link) {
		if (is_chosen(*link, argv + 1))
			link = &(*link)->next;
		else
			*link = (*link)->next;
	}
	if (!tests && argc > 1) {
		fprintf(stderr, "no test is named %s\n", argv[1]);
		return 2;
	}
	for (struct test *test = tests; test; test = test->next)
		suites += !test->next || strcmp(test->file, test->next->file);
	printf("KTAP version 1\n1..%d\n", suites);
	for (int i = 1; tests; i++)
		tests = run_suite(tests, i);
	return 0;
}
