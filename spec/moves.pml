/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Moves across directories, after src/core/move.c. One node goes to and fro
 * between two directories, and has the same name in both. It is moved by a
 * provider, or by a rename through the mount. walk.inc has the walkers and the
 * property.
 */
#define CHANGES		3
#define NODE		1
#define dir_of(name)	(name)

#include "walk.inc"

#define to (1 - from)

/* revfs_move_lock(). The tree's lock is left out: it excludes only other changers. */
inline lock_both() {
#ifndef WITHOUT_SOURCE_LOCK
	down_write(dir_rwsem[from]);
#endif
#ifndef WITHOUT_TARGET_LOCK
	down_write(dir_rwsem[to])
#endif
}

inline unlock_both() {
#ifndef WITHOUT_SOURCE_LOCK
	up_write(dir_rwsem[from]);
#endif
#ifndef WITHOUT_TARGET_LOCK
	up_write(dir_rwsem[to])
#endif
}

/* revfs_take_out() and revfs_put_in() */
inline move_node() {
	node_leaves(NODE);
	set_name(from, 0);
	set_name(to, NODE);
	name_appears(to)
}

proctype changer() {
	byte left = CHANGES, from;

	do
	:: left == 0 -> break
	:: else ->
		if
		:: true ->					/* elsewhere */
			lock_both();
			move_node();
			unlock_both();
			settle(NODE)
		:: vfs_rename_mutex = true;			/* through this mount */
			down_write(i_rwsem[0]);
			down_write(i_rwsem[1]);
			lock_both();
			move_node();
			d_move(NODE, to);
			d_time[NODE] = node_rev[NODE];
			make_exempt(NODE, true);
			unlock_both();
			atomic { up_write(i_rwsem[0]); up_write(i_rwsem[1]) };
			vfs_rename_mutex = false
		fi;
		atomic { change_returns(); from = to; left-- }
	od
}

init {
	atomic {
		tree[0] = NODE;
		change_returns();
		run walker(0, 2);
		run walker(1, 2);
		run changer()
	}
}
