/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading with a time limit. An attribute may sleep where only SIGKILL wakes
 * it, or nothing does, so neither an alarm nor a thread would do: a child
 * process reads, and is killed and replaced when it is late.
 */
#ifndef REVFSCTL_READER_H
#define REVFSCTL_READER_H

#include <stdbool.h>
#include <sys/types.h>

#include "buffer.h"

struct reader {
	int timeout_ms;		/* with 0 there is no limit, and no child */
	size_t limit;		/* as for read_value() */
	pid_t pid;		/* 0 while there is no child */
	int socket;
};

enum reader_result {
	READER_DONE,		/* @error is 0, or what open() or read() gave */
	READER_LATE,
	READER_FAILED,		/* not the file's doing; see errno */
};

enum reader_result reader_read(struct reader *reader, int dir, const char *name, bool sparse,
			       struct buffer *value, int *error);
void reader_stop(struct reader *reader);

#endif /* REVFSCTL_READER_H */
