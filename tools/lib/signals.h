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

/* Or block them, and SIGCHLD, to wait for the @set that this fills in. @old_mask may be NULL. */
void signals_block(sigset_t *set, sigset_t *old_mask);
/* End as if that signal had not been caught, but leave no core. */
_Noreturn void signals_die_of(int number);

#endif /* REVFSCTL_SIGNALS_H */
