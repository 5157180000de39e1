// SPDX-License-Identifier: GPL-2.0
/* One rwsem for the tree, as kernfs got in Linux 5.15. */
#include "rwsem.h"

#define LADDER_REVALIDATE_LOCKS	true

#include "ops.h"
