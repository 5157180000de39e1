// SPDX-License-Identifier: GPL-2.0
/* Large binary files, on Debian's own kernel, which switches tasks only where code offers to. */
#include <sched.h>
#include <sys/statfs.h>

#include "lib/mounts.h"

#define FILE_SIZE (128 * MIB)

static bool finished;

/* Whether this thread, which outranks all others on its CPU, ever finds the file partly freed. */
static void *see_it_shrink(void *unused)
{
	bool seen = false;
	struct statfs fs;

	CHECK_EQ(pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 1 }), 0);
	while (!__atomic_load_n(&finished, __ATOMIC_SEQ_CST)) {
		long used;

		usleep(500);
		OK(statfs("c", &fs));
		used = (fs.f_blocks - fs.f_bfree) * fs.f_bsize;
		seen |= used > FILE_SIZE / 8 && used < FILE_SIZE - FILE_SIZE / 8;
	}
	return unused + seen;
}

static int cut(const char *path)
{
	return truncate(path, 0);
}

TEST(freeing_a_large_binary_file_lets_other_tasks_run)
{
	static const struct { const char *name; int (*free)(const char *path); } rows[] = {
		{ "truncate", cut }, { "unlink", unlink },
	};
	cpu_set_t one_cpu = { };

	CPU_SET(0, &one_cpu);
	OK(sched_setaffinity(0, sizeof(one_cpu), &one_cpu));
	mount_at("c", "control,size=256m");
	put("c/f", "");
	/* IMA appraises root's files, and would hash this one at each close. */
	OK(chown("c/f", NOBODY, NOBODY));
	mark("c/f", "binary", "1");
	FOR_EACH(row, rows) {
		int fd = OK(open("c/f", O_WRONLY));
		pthread_t watcher;

		context("%s", row->name);
		for (off_t pos = 0; pos < FILE_SIZE; pos += 4096)
			OK(pwrite(fd, "x", 1, pos));
		close(fd);
		finished = false;
		watcher = spawn(see_it_shrink, NULL);
		CHECK(is_running(watcher));
		OK(row->free("c/f"));
		__atomic_store_n(&finished, true, __ATOMIC_SEQ_CST);
		CHECK(join(watcher));
	}
}
