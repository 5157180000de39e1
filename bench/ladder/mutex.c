// SPDX-License-Identifier: GPL-2.0
/* One mutex for the tree, as kernfs had until Linux 5.14. */
#include <linux/mutex.h>

static DEFINE_MUTEX(ladder_mutex);

#define ladder_read_lock()	mutex_lock(&ladder_mutex)
#define ladder_read_unlock()	mutex_unlock(&ladder_mutex)
#define ladder_write_lock()	mutex_lock(&ladder_mutex)
#define ladder_write_unlock()	mutex_unlock(&ladder_mutex)
#define LADDER_REVALIDATE_LOCKS	true

#include "ops.h"
