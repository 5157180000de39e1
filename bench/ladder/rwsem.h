/* SPDX-License-Identifier: GPL-2.0 */
/* The lock of the rungs that have one rwsem for the tree. */
#include <linux/rwsem.h>

static DECLARE_RWSEM(ladder_rwsem);

#define ladder_read_lock()	down_read(&ladder_rwsem)
#define ladder_read_unlock()	up_read(&ladder_rwsem)
#define ladder_write_lock()	down_write(&ladder_rwsem)
#define ladder_write_unlock()	up_write(&ladder_rwsem)
