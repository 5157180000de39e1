/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading with a time limit. An attribute may sleep where only SIGKILL wakes
 * it, or nothing does, so neither an alarm nor a thread would do: a child
 * process reads, and is killed and replaced when it is late.
 */
#ifndef REVFSCTL_READER_H
#define REVFSCTL_READER_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include <linux/revfs.h>

#include "lib/buffer.h"

struct reader {
	int timeout_ms;		/* with 0 there is no limit, and no child */
	bool unprivileged;	/* the child gives up its capabilities */
	pid_t pid;		/* 0 while there is no child */
	int socket;
};

/* One read. It is copied to the child and, if that answers in time, back again. */
struct read_job {
	/* Replaces the contents of @bytes, and returns 0 or an errno. */
	int (*read)(int dir, struct read_job *job, struct buffer *bytes);
	int error;		/* what ->read() returned */
	/* The arguments of ->read(), which may change them. */
	union {
		struct {
			char name[NAME_MAX + 1];
			size_t limit;
			off_t offset;
		} file;
		struct revfs_bulk bulk;
	};
};

enum reader_result {
	READER_DONE,
	READER_LATE,
	READER_FAILED,		/* the child or its socket failed; see errno */
};

enum reader_result reader_read(struct reader *reader, int dir, struct read_job *job,
			       struct buffer *bytes);
void reader_stop(struct reader *reader);

#endif /* REVFSCTL_READER_H */
