/* SPDX-License-Identifier: GPL-2.0 */
/* The commands that report on a live tree. Each returns 0, or -1 if it failed. */
#ifndef REVFSCTL_MONITOR_COMMANDS_H
#define REVFSCTL_MONITOR_COMMANDS_H

#include "lib/options.h"

int cmd_metrics(char **operands, const struct options *options);
int cmd_stats(char **operands, const struct options *options);
int cmd_trees(char **operands, const struct options *options);
int cmd_watch(char **operands, const struct options *options);

#endif /* REVFSCTL_MONITOR_COMMANDS_H */
