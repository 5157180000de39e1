/* SPDX-License-Identifier: GPL-2.0 */
/* The commands that put a fake tree before a program. Each returns 0, or -1 if it failed. */
#ifndef REVFSCTL_FAKE_COMMANDS_H
#define REVFSCTL_FAKE_COMMANDS_H

#include "lib/options.h"

/* The shell's own exit statuses. */
#define EXIT_CANNOT_RUN	126
#define EXIT_NOT_FOUND	127
#define EXIT_SIGNALLED	128	/* plus the signal that ended the shell's command */

/* This one may also return its command's exit status. */
int cmd_run(char **operands, const struct options *options);
int cmd_serve(char **operands, const struct options *options);
/* These are for use inside run. */
int cmd_plug(char **operands, const struct options *options);
int cmd_unplug(char **operands, const struct options *options);
int cmd_event(char **operands, const struct options *options);
int cmd_reset(char **operands, const struct options *options);

#define ACTIONS "add, remove, change, move, online, offline, bind or unbind"
bool is_action(const char *word);

#endif /* REVFSCTL_FAKE_COMMANDS_H */
