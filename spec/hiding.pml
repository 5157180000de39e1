/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hiding and publishing, after src/core/publish.c. The node TOP is directory 1,
 * and has the name 0 in directory 0. The node CHILD has the name 1 inside TOP.
 * Either is hidden or published, whatever the state of the other.
 *
 * walk.inc has the walkers and their property. One more holds here: a subtree is
 * published whole, so whoever finds TOP finds CHILD, unless that is being hidden.
 */
#define CHANGES		3
#define TOP		1
#define CHILD		2
#define dir_of(name)	(name)

#include "walk.inc"

bool is_hidden[2];	/* for each name: the node's own state */
bool may_lack_child;	/* only for the property: CHILD was hidden, or a hide has begun */
bool hiding;

/* revfs_end_generation() */
inline end_generation(name) {
	if
	:: tree[name] -> set_name(name, 0); node_leaves(name + 1)
	:: else
	fi
}

/* revfs_begin_generation(), with its lock. */
inline begin_generation(name) {
	down_write(dir_rwsem[name]);
	set_name(name, name + 1);
	name_appears(name);
	up_write(dir_rwsem[name])
}

/* revfs_hide_locked() */
inline hide(name) {
	atomic { hiding = true; may_lack_child = true };
	down_write(dir_rwsem[name]);
	end_generation(name);
	is_hidden[name] = true;
	up_write(dir_rwsem[name]);
	if
	:: name == 0 && !is_hidden[1] ->
#ifdef WITHOUT_DESCENDANTS_REVISION
		set_name(1, 0)
#else
		down_write(dir_rwsem[1]);
		end_generation(1);
		up_write(dir_rwsem[1])
#endif
	:: else
	fi
}

inline publish_below() {
	if
	:: !is_hidden[1] -> begin_generation(1)
	:: else
	fi
}

/* revfs_publish_locked() */
inline publish(name) {
	if
	:: name == 0 ->
#ifdef WITHOUT_BOTTOM_UP
		begin_generation(0);
		publish_below()
#else
		publish_below();
		begin_generation(0)
#endif
	:: name == 1 && tree[0] -> begin_generation(1)
	:: else
	fi;
	is_hidden[name] = false
}

proctype changer() {
	byte left = CHANGES, which;

	do
	:: left == 0 -> break
	:: else ->
		select(which : 0 .. 1);
		if
		:: is_hidden[which] -> publish(which)
		:: else -> hide(which)
		fi;
		atomic { change_returns(); hiding = false; which = 0; left-- }
	od
}

/* A walk of two components, from directory 0. */
proctype descender(byte id) {
	WALK_VARIABLES;

	may_lack_child = hiding || is_hidden[1];
	walk(id);
	if
	:: atomic { d == TOP -> name = 1; d = 0 };
		walk(id);
		assert(d == CHILD || may_lack_child)
	:: else
	fi
}

init {
	atomic {
		tree[0] = TOP;
		tree[1] = CHILD;
		d_name[CHILD] = 1;
		change_returns();
		run walker(0, 2);
		run descender(1);
		run changer()
	}
}
