/* SPDX-License-Identifier: GPL-2.0 */
/* The two output formats of watch. */
#ifndef REVFSCTL_CHANGE_H
#define REVFSCTL_CHANGE_H

#include "set.h"

struct change_printer {
	struct buffer out;
	bool json;
	long long time_ns;	/* of the sample that is being printed */
	char time[64];		/* the same as text, to begin each line with */
	struct buffer path;	/* of the value that is being printed */
};

/* Read the clock. The lines that follow all show this time. */
void change_set_time(struct change_printer *printer);
/* Add a line. @was is NULL for a value that has been added, and @is for one that was removed. */
void change_print(struct change_printer *printer, const struct reading *was,
		  const struct reading *is);

#endif /* REVFSCTL_CHANGE_H */
