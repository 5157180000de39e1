/* SPDX-License-Identifier: GPL-2.0 */
/* What is known of one file, symlink or directory, whether from a walk or from a recording. */
#ifndef REVFSCTL_ENTRY_H
#define REVFSCTL_ENTRY_H

#include <sys/stat.h>

#include "marks.h"
#include "sparse.h"

#define NO_OWNER ((uid_t)-1)

struct tree_entry {
	mode_t mode;
	uid_t uid;			/* either may be NO_OWNER */
	gid_t gid;
	struct timespec times[2];	/* as for utimensat() */
	const char *value;		/* or a symlink's body, which a NUL follows */
	size_t len;
	struct buffer extents;		/* see sparse.h; the memory is not the entry's own */
	int error;			/* what reading the original gave */
	struct marks marks;
};

/* An entry whose owner and times will be those of any new file. */
static inline struct tree_entry entry_with_mode(mode_t mode)
{
	return (struct tree_entry){
		.mode = mode, .uid = NO_OWNER, .gid = NO_OWNER, .value = "",
		.times = { { .tv_nsec = UTIME_OMIT }, { .tv_nsec = UTIME_OMIT } },
	};
}

static inline struct tree_entry entry_from_stat(const struct statx *stat)
{
	return (struct tree_entry){
		.mode = stat->stx_mode, .uid = stat->stx_uid, .gid = stat->stx_gid, .value = "",
		.times = {
			{ stat->stx_atime.tv_sec, stat->stx_atime.tv_nsec },
			{ stat->stx_mtime.tv_sec, stat->stx_mtime.tv_nsec },
		},
	};
}

#endif /* REVFSCTL_ENTRY_H */
