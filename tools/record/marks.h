/* SPDX-License-Identifier: GPL-2.0 */
/* Marks: how a file is to behave in a view. On a file they are extended attributes. */
#ifndef REVFSCTL_MARKS_H
#define REVFSCTL_MARKS_H

#include <stdbool.h>
#include <stddef.h>

enum answer { ANSWER_UNKNOWN, ANSWER_NO, ANSWER_YES };

struct marks {
	int read_errno, write_errno;	/* 0 for none */
	enum answer binary, keep;
	/* A binary file's size, if it is longer than the value that comes with it; or 0. */
	unsigned long long size;
};

/*
 * Older dumps, umockdev's recordings and plain directories do not say which files are
 * binary or keep their value. marks_guess() settles what is ANSWER_UNKNOWN from a file's
 * name and value. marks_forget_obvious() makes unknown each "no" that it would guess.
 */
void marks_guess(struct marks *marks, const char *name, const char *value, size_t len);
void marks_forget_obvious(struct marks *marks, const char *name, const char *value, size_t len);
/* Whether there is a "no" where marks_guess() would say "yes". */
bool marks_defy_guess(struct marks marks, const char *name, const char *value, size_t len);
bool marks_any(const struct marks *marks);

/* These give 0, or -1 and errno. Reading gives EINVAL for a mark that revfs would refuse. */
int marks_read(int fd, struct marks *marks);
int marks_write(int fd, const struct marks *marks);
/* Make marks_read() take the flags that the file lacks as ANSWER_NO. */
int marks_forbid_guess(int fd);

#endif /* REVFSCTL_MARKS_H */
