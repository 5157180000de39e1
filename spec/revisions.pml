/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Two names in one directory, and three changes by a provider or by a rename
 * through the mount. walk.inc has the walkers and the property.
 */
#define CHANGES		3
#define dir_of(name)	0

#include "walk.inc"

byte last_node = 1;

inline move_node() {
	node_leaves(node);
	set_name(from, 0);
	set_name(1 - from, node);
	name_appears(0)
}

proctype changer() {
	byte left = CHANGES, from, node;

	do
	:: left == 0 -> break
	:: else ->
		atomic { select(from : 0 .. 1); node = tree[from] };
		if
		:: !node && last_node < NEGATIVE - 1 ->		/* create */
			down_write(dir_rwsem[0]);
			last_node++;
			set_name(from, last_node);
			name_appears(0);
			up_write(dir_rwsem[0])
		:: node ->					/* remove */
			down_write(dir_rwsem[0]);
			node_leaves(node);
			set_name(from, 0);
			up_write(dir_rwsem[0])
		:: node && !tree[1 - from] ->			/* rename elsewhere */
			down_write(dir_rwsem[0]);
			move_node();
			up_write(dir_rwsem[0]);
			settle(node)
		:: node && !tree[1 - from] ->			/* rename through this mount */
			down_write(i_rwsem[0]);
			down_write(dir_rwsem[0]);
			move_node();
			d_move(node, 1 - from);
			d_time[node] = node_rev[node];
			make_exempt(node, true);
			up_write(dir_rwsem[0]);
			up_write(i_rwsem[0])
		:: else
		fi;
		atomic { change_returns(); from = 0; node = 0; left-- }
	od
}

init {
	atomic {
		tree[0] = 1;
		change_returns();
		run walker(0, 2);
		run walker(1, 1);
		run changer()
	}
}
