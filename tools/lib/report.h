/* SPDX-License-Identifier: GPL-2.0 */
/* What goes to standard error: messages, and a line of progress on a terminal. */
#ifndef REVFSCTL_REPORT_H
#define REVFSCTL_REPORT_H

#define __printf(string, first) __attribute__((format(printf, string, first)))

/* "revfsctl: TOP/PATH: cause", where either part may be NULL. %m works. Returns -1. */
__printf(3, 4)
int report(const char *top, const char *path, const char *format, ...);

void progress_show(unsigned long long entries, unsigned long long bytes);
void progress_clear(void);

#endif /* REVFSCTL_REPORT_H */
