/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping the symlinks of run's fixture from leading a write to anything real. */
#ifndef REVFSCTL_LINKS_H
#define REVFSCTL_LINKS_H

#include <stdbool.h>

#define SYS_DIR "/sys"

/* Both are absolute paths without symlinks. A directory is within itself. */
bool is_within(const char *path, const char *dir);

/*
 * Follow each link of the fixture that is mounted on @control and on @view. Refuse one that
 * leaves both the view and /sys. If one leads from the view into the real /sys, make that
 * read-only in this mount namespace. Gives 0, or -1 after reporting why.
 */
int links_confine(const char *fixture, const char *control, const char *view);

#endif /* REVFSCTL_LINKS_H */
