/* SPDX-License-Identifier: GPL-2.0 */
/* The two output formats of dump. A failure to write ends the program. */
#ifndef REVFSCTL_PRINT_H
#define REVFSCTL_PRINT_H

#include <stdbool.h>
#include <stddef.h>

#include <linux/revfs.h>

/* @record's offsets and path_len are not used: a walk has no buffer for them to point into. */
void print_entry(const struct revfs_record *record, const char *path, size_t path_len,
		 const char *value, bool json);
void print_flush(void);

#endif /* REVFSCTL_PRINT_H */
