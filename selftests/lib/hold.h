/* SPDX-License-Identifier: GPL-2.0 */
/* Stopping a thread inside revfs, with the module revfs_preempt. One thread at a time. */
#ifndef SELFTESTS_HOLD_H
#define SELFTESTS_HOLD_H

#include "harness.h"

enum hold { UNDER_RCU, OUTSIDE_RCU };

/* As spawn(), but return once the thread stands at the start of @function. */
pthread_t held_in(const char *function, enum hold where, void *(*fn)(void *), void *arg);
/* As join(), for a thread that must still be where it was. */
long resume(pthread_t thread);

#endif /* SELFTESTS_HOLD_H */
