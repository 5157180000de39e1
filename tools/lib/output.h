/* SPDX-License-Identifier: GPL-2.0 */
/* What revfsctl prints: messages and progress on standard error, and its results. */
#ifndef REVFSCTL_OUTPUT_H
#define REVFSCTL_OUTPUT_H

#include <sys/types.h>

#include "buffer.h"

/* Print "revfsctl: TOP/PATH: cause", where either part may be NULL. %m works. Returns -1. */
__printf(3, 4)
int report(const char *top, const char *path, const char *pattern, ...);

/* The line of progress is shown only on a terminal. */
void progress_show(unsigned long long entries, unsigned long long bytes);
void progress_clear(void);

/* These write out @text and empty it. They return 0, or -1 after reporting why. */
int output_print(struct buffer *text);
/* A reader of @path sees the whole of the old file or the whole of the new one. */
int output_replace(const char *path, mode_t mode, struct buffer *text);

#endif /* REVFSCTL_OUTPUT_H */
