/* SPDX-License-Identifier: GPL-2.0 */
/* Bind mounts in two steps, so that a mount can be copied before it is covered. */
#ifndef REVFSCTL_MOUNTS_H
#define REVFSCTL_MOUNTS_H

#include <stdbool.h>

/* These return -1 and errno if they fail. */

/* Returns a descriptor for a detached copy of what is at @path, with all the mounts below it. */
int mount_copy(int dir, const char *path, bool read_only);
/* This closes @copy. It takes -1 too, and then keeps errno. */
int mount_attach(int copy, int dir, const char *path);
int mount_make_read_only(const char *path);

/* Make @given if it is missing, as it may be in the new /run or /dev/shm. The mount will tell. */
void mount_point_make(const char *given, bool is_dir);

#endif /* REVFSCTL_MOUNTS_H */
