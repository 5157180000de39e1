// SPDX-License-Identifier: GPL-2.0
/* Running a class's refresh hook, no more often than the class allows. */
#include <linux/ktime.h>

#include "object/class.h"

/* Bring the object that @dir is a directory of up to date. The caller is inside a call. */
int revfs_refresh_object(struct revfs_object *dir)
{
	const struct revfs_class *class = dir->level->layout->class;
	struct revfs_paced_object *pace;
	int err;

	if (!class->refresh_ms)
		return min(class->refresh(dir->dir.priv), 0);
	pace = revfs_as_paced(revfs_top_of(dir));
	if (down_killable(&pace->turn))
		return -EINTR;
	err = pace->err;
	if (!ktime_before(ktime_get_boottime(), pace->due)) {
		err = min(class->refresh(dir->dir.priv), 0);
		pace->due = ktime_add_ms(ktime_get_boottime(), class->refresh_ms);
		/* An interrupted run counts, or signals would lift the limit. Others had none. */
		pace->err = revfs_is_interruption(err) ? -EAGAIN : err;
	}
	up(&pace->turn);
	return err;
}
