// SPDX-License-Identifier: GPL-2.0
/* Rewrite the file DIR/rewrite in place, a block at a time. It has --loops blocks. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "harness.h"

#define BLOCK_WORDS	512

/* A block says where it belongs and which pass wrote it, so a lost write shows. */
static void stamp(uint64_t *block, long number, uint64_t pass)
{
	block[0] = number;
	block[BLOCK_WORDS - 1] = pass;
}

static void write_blocks(const char *path, int flags, uint64_t pass)
{
	uint64_t block[BLOCK_WORDS] = {};
	int fd = open(path, O_WRONLY | flags, 0644);

	if (fd < 0)
		err(1, "open %s", path);
	for (long i = 0; i < opt.loops; i++) {
		stamp(block, i, pass);
		if (write(fd, block, sizeof(block)) != sizeof(block))
			err(1, "write %s", path);
	}
	if (close(fd))
		err(1, "close %s", path);
}

static void fill_file(struct worker *worker)
{
	format_path(worker->path, "%s/rewrite", worker->target->path);
	write_blocks(worker->path, O_CREAT | O_EXCL, 1);
}

static long rewrite_file(struct worker *worker)
{
	write_blocks(worker->path, 0, 2);
	return opt.loops;
}

static void check_and_remove(struct worker *worker)
{
	uint64_t block[BLOCK_WORDS], wanted[BLOCK_WORDS] = {};

	worker->fd = open(worker->path, O_RDONLY);
	if (worker->fd < 0)
		err(1, "open %s", worker->path);
	for (long i = 0; i < opt.loops; i++) {
		stamp(wanted, i, 2);
		if (read(worker->fd, block, sizeof(block)) != sizeof(block) ||
		    memcmp(block, wanted, sizeof(block)))
			errx(1, "block %ld of %s is not what was written", i, worker->path);
	}
	if (unlink(worker->path))
		err(1, "unlink %s", worker->path);
}

const struct workload rewrite_workloads[] = {
	{
		.name = "rewrite",
		.help = "DIR: make a file of --loops blocks of 4 KiB, and rewrite each in place",
		.flags = COLD | BATCH | WHOLE | SOLO,
		.loops = 4096,
		.enter = fill_file,
		.op = rewrite_file,
		.leave = check_and_remove,
	},
	{}
};
