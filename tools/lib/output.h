/* SPDX-License-Identifier: GPL-2.0 */
/* Writing out a buffer, which is left empty. A failure is reported, and gives -1. */
#ifndef REVFSCTL_OUTPUT_H
#define REVFSCTL_OUTPUT_H

#include <sys/types.h>

#include "buffer.h"

int output_print(struct buffer *text);
/* A reader of @path sees the whole of the old file or the whole of the new one. */
int output_replace(const char *path, mode_t mode, struct buffer *text);

#endif /* REVFSCTL_OUTPUT_H */
