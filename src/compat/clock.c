// SPDX-License-Identifier: GPL-2.0
#include "compat/compat.h"

/*
 * The time that current_time() would give a file now. Since Linux 6.13 that can
 * be ahead of the coarse clock, so that no file looks older than one that another
 * filesystem has stamped finely. Only current_time() exports that clock, and it
 * wants an inode, which a node may not have. It reads no more than is set here.
 */
s64 revfs_now(void)
{
#ifdef HAVE_MULTIGRAIN_TIME
	static struct super_block sb = { .s_time_gran = 1, .s_time_max = TIME64_MAX };
	static struct inode inode = { .i_sb = &sb };
	struct timespec64 now = current_time(&inode);

	return timespec64_to_ns(&now);
#else
	return ktime_get_coarse_real_ns();
#endif
}
