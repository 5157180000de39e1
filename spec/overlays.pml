/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Overlays that are mounted on a superblock in use, after src/vfs/exempt.c. One task
 * looks a name up and reclaims its dentry, any number of times. Two others each mount an
 * overlay and look the name up through it.
 *
 * The property: an overlay never finds the dentry exempt, since it would copy that and never
 * revalidate the name. walk.inc shows that a dentry which is not exempt is right.
 */
#include "locks.inc"

bool exempts = true;	/* the superblock's */
short exempts_lock;
bool cached, exempt;	/* the dentry's. Atomic steps on @exempt are d_lock. */

/* revfs_cache_name() and revfs_exempt() */
inline lookup() {
	if
	:: atomic { !cached -> cached = true };
#ifdef WITHOUT_STACKING_CHECK
		exempt = true
#else
		atomic { exempt = exempts }
#endif
	:: cached
	fi
}

/* revfs_end_all_exemptions() */
inline end_all_exemptions() {
#ifdef WITHOUT_CLEARING_FIRST
	exempt = false;
	exempts = false
#else
	exempts = false;
#ifndef WITHOUT_SWEEP
	exempt = false
#endif
#endif
}

/* revfs_notice_stacking(), and then overlayfs's lookup. */
proctype overlay() {
#ifndef WITHOUT_SWEEP_LOCK
	down_write(exempts_lock);
#endif
	if
	:: exempts -> end_all_exemptions()
	:: else
	fi;
	up_write(exempts_lock);
	lookup();
	assert(!exempt)
}

proctype walker() {
	do
	:: lookup()
	:: atomic { cached = false; exempt = false }	/* reclaim */
	:: break
	od
}

init {
	atomic { run walker(); run overlay(); run overlay() }
}
