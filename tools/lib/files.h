/* SPDX-License-Identifier: GPL-2.0 */
/* Small jobs on files and directories. Each returns 0, or -1 and errno. */
#ifndef REVFSCTL_FILES_H
#define REVFSCTL_FILES_H

#include <limits.h>

#include "buffer.h"

/* Replace @bytes with the rest of the file. It stops once there are more than @limit. */
int read_all(int fd, struct buffer *bytes, size_t limit);
/* Add each name in @dir to @names, with its NUL. */
int list_names(int dir, struct buffer *names);
/* Rename, but replace nothing. */
int move_entry(int from, const char *old_name, int to, const char *name);
/* These follow no symlink, and stop at a mount. */
int remove_contents(int dir);
int remove_entry(int dir, const char *name);

/* Close @fd, and return @result with its errno unchanged. A failed close() returns -1. */
int close_and_return(int fd, int result);

#endif /* REVFSCTL_FILES_H */
