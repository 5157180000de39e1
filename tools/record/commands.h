/* SPDX-License-Identifier: GPL-2.0 */
/* The commands that copy, print and make trees. Each returns 0, or -1 if it failed. */
#ifndef REVFSCTL_RECORD_COMMANDS_H
#define REVFSCTL_RECORD_COMMANDS_H

#include "lib/options.h"

int cmd_dump(char **operands, const struct options *options);
int cmd_import(char **operands, const struct options *options);
int cmd_load(char **operands, const struct options *options);

#endif /* REVFSCTL_RECORD_COMMANDS_H */
