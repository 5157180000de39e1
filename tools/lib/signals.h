/* SPDX-License-Identifier: GPL-2.0 */
/* Putting off the signals that would end the program, until it has cleaned up. */
#ifndef REVFSCTL_SIGNALS_H
#define REVFSCTL_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

void signals_defer(void);
bool signals_pending(void);
/* Stop deferring. Die of the signal that came, if one did, so that a shell's loop stops too. */
void signals_deliver(void);

/* Block those signals and SIGCHLD, and list them in @set to wait for. @old_mask may be NULL. */
void signals_block(sigset_t *set, sigset_t *old_mask);
/* End the program by signal @number, without a core dump. */
_Noreturn void signals_die_of(int number);

#endif /* REVFSCTL_SIGNALS_H */
