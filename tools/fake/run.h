/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of run: checking the fixture's links, and supervising the command. */
#ifndef REVFSCTL_RUN_H
#define REVFSCTL_RUN_H

#include <stdbool.h>

#define SYS_DIR "/sys"

/* Whether @path is @dir or below it. Both must be absolute, and without symlinks. */
bool is_within(const char *path, const char *dir);

/*
 * Follow each link of the fixture that is mounted on @control and on @view. Refuse one that
 * leaves both the view and /sys. If one leads from the view into the real /sys, make that
 * read-only in this mount namespace. Returns 0, or -1 after reporting why.
 */
int links_confine(const char *fixture, const char *control, const char *view);

/*
 * Call @job in a new process, and pass signals on to it. When it ends, end every process that
 * it has left, and call @clean_up, perhaps twice. Then end as the job did.
 * If this process is killed, the job is killed, and the rest still happens.
 */
int supervise(int (*job)(void *argument), void (*clean_up)(void *argument), void *argument);

#endif /* REVFSCTL_RUN_H */
