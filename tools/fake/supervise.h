/* SPDX-License-Identifier: GPL-2.0 */
/* Running a job in a child process, so that nothing of it outlives revfsctl. */
#ifndef REVFSCTL_SUPERVISE_H
#define REVFSCTL_SUPERVISE_H

/*
 * Call @job in a new process, and pass signals on to it. When it ends, end every process that
 * it has left, and call @clean_up, perhaps twice. Then end as the job did.
 * If this process is killed, the job is killed, and the rest still happens.
 */
int supervise(int (*job)(void *argument), void (*clean_up)(void *argument), void *argument);

#endif /* REVFSCTL_SUPERVISE_H */
