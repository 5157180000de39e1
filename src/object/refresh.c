// SPDX-License-Identifier: GPL-2.0
/* Running a class's refresh hook, no more often than the class allows. */
#include <linux/ktime.h>
#include <linux/semaphore.h>

#include "object/class.h"

/* The last refresh of an object whose class has a ->refresh_ms. */
struct revfs_pace {
	/*
	 * Held across the hook. To lockdep, mutexes here would all be one, and would link the
	 * locks of unrelated providers. The call that the hook runs in has a class already.
	 */
	struct semaphore turn;
	ktime_t due;		/* the hook may not run before this */
	int err;		/* what readers get until then */
};

/* Prepare a new directory that @level describes. Only an object's top one has a pace. */
int revfs_pace_init(struct revfs_object *object, const struct revfs_level *level)
{
	if (level->parent || !level->layout->class->refresh_ms)
		return 0;
	object->pace = kzalloc(sizeof(*object->pace), GFP_KERNEL_ACCOUNT);
	if (!object->pace)
		return -ENOMEM;
	sema_init(&object->pace->turn, 1);
	return 0;
}

static bool revfs_is_interruption(int err)
{
	return err == -EINTR || (-err >= ERESTARTSYS && -err <= ERESTART_RESTARTBLOCK);
}

/* Bring the object that @dir is a directory of up to date. The caller is inside a call. */
int revfs_refresh_object(struct revfs_object *dir)
{
	struct revfs_pace *pace = revfs_as_object(revfs_top_of(dir))->pace;
	const struct revfs_class *class = dir->level->layout->class;
	int err;

	if (!pace)
		return min(class->refresh(dir->dir.priv), 0);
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
