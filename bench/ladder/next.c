// SPDX-License-Identifier: GPL-2.0
/*
 * An imitation of kernfs in Linux 7.4, from a description and not from its
 * source. Revalidation takes no lock, but still ends RCU-walk. Permission
 * checks, lookups and changes keep their rwsem.
 */
#include "rwsem.h"

#define LADDER_REVALIDATE_LOCKS	false

#include "ops.h"
