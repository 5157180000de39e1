/* SPDX-License-Identifier: GPL-2.0 */
/* Putting off the signals that would end the program, until it has cleaned up. */
#ifndef REVFSCTL_SIGNALS_H
#define REVFSCTL_SIGNALS_H

#include <stdbool.h>

void signals_defer(void);
bool signals_pending(void);
/* Stop deferring. Die of the signal that came, if one did, so that a shell's loop stops too. */
void signals_deliver(void);

#endif /* REVFSCTL_SIGNALS_H */
