/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A field's node coming and going, after src/object/lazy.c and change.c.
 *
 * One field is seen through two superblocks, so two lookups can race to make its
 * node. Each superblock has one task, which walks to the field or reclaims its
 * dentry, any number of times. A positive dentry holds the node through its inode.
 * The provider leaves the field out and takes it in, and hides and publishes the
 * object.
 *
 * The properties: no walk is stale, as in walk.inc; no node is used after its last
 * reference has gone; and when all references have gone, so has every node.
 */
#include "locks.inc"

#define CHANGES		3
#define VIEWS		2
#define NODES		5	/* 0 is none; each task has at most one, and one to spare */
#define field_is_visible	(fields_live && !left_out)

/* The object. "slot" is its uncounted pointer; atomic steps on it are its spinlock. */
bool fields_live = true, left_out;
byte slot, dir_rev = 1;
short dir_rwsem;

/* The nodes. */
bool allocated[NODES], node_visible[NODES];
byte ref[NODES], node_rev[NODES];

/* For each superblock: the node of its dentry if that is exempt, or 0. */
byte exempt[VIEWS];

/* Only for the property: bit 0 allows "absent" and bit 1 "present". */
byte allowed[VIEWS];
bool returned = true;

inline allow() {
	allowed[0] = allowed[0] | (allowed[0] -> 1 << field_is_visible : 0);
	allowed[1] = allowed[1] | (allowed[1] -> 1 << field_is_visible : 0)
}

#ifdef WITHOUT_LIVE_REFERENCE
#define can_hold(n)	(n)
#else
#define can_hold(n)	(n && ref[n])	/* refcount_inc_not_zero() */
#endif

/* revfs_field_peek(). RCU keeps a node from being reused, so this is one step. */
inline peek(n) {
	atomic {
		if
		:: can_hold(slot) -> n = slot; ref[n]++
		:: else -> n = 0
		fi
	}
}

/* revfs_put(), and revfs_field_forget() after the last. */
inline put(n) {
	if
	:: atomic { n && ref[n] > 1 -> ref[n]--; n = 0 }
	:: atomic { n && ref[n] == 1 -> ref[n] = 0 };
		atomic {
			assert(allocated[n] && !ref[n]);
#ifdef WITHOUT_FORGET_CHECK
			slot = 0;
#else
			slot = (slot == n -> 0 : slot);
#endif
			allocated[n] = false; node_visible[n] = false; node_rev[n] = 0; n = 0
		}
	:: !n
	fi
}

/* revfs_field_get() and revfs_field_install(): sets "node". */
inline field_get() {
	peek(node);
	if
	:: !node ->
		atomic {
			for (new : 1 .. NODES - 1) {
				if
				:: !allocated[new] -> break
				:: else
				fi
			};
			allocated[new] = true; ref[new] = 1; node_visible[new] = field_is_visible
		};
		atomic {
			if
#ifndef WITHOUT_INSTALL_CHECK
			:: can_hold(slot) -> node = slot; ref[node]++
#endif
			:: else -> slot = new; node = new; new = 0
			fi
		};
		put(new)
	:: else
	fi
}

#define revision (node -> node_rev[node] : dir_rev)

/* revfs_iop_lookup() */
inline lookup() {
	down_read(dir_rwsem);
	if
	:: field_is_visible ->
#ifdef WITHOUT_LOCKED_MAKING
		up_read(dir_rwsem);
		field_get();
		down_read(dir_rwsem)
#else
		field_get()
#endif
	:: else
	fi;
	atomic { d_time = revision; hashed = true; exempt[id] = node; up_read(dir_rwsem) }
}

/* revfs_restamp() compares inode numbers, and all nodes of a field have the same. */
inline restamp() {
	down_read(dir_rwsem);
	atomic {
		if
		:: d_time == revision || field_is_visible == (node != 0) ->
			d_time = revision; exempt[id] = node
		:: else -> hashed = false; d_time = 0
		fi;
		up_read(dir_rwsem)
	}
}

/* Its dentry is "hashed", "d_time" and "node". */
proctype view(byte id) {
	byte node, new, d_time;
	bool hashed;

	do
	:: allowed[id] = 1 << field_is_visible | 1 << returned;		/* walk */
		if
		:: hashed && !exempt[id] && d_time != revision -> restamp()
		:: else
		fi;
		if
		:: !hashed -> put(node); lookup()
		:: else
		fi;
		atomic { assert(allowed[id] & 1 << (node != 0)); allowed[id] = 0 }
	:: atomic { hashed -> hashed = false; d_time = 0; exempt[id] = 0 };	/* reclaim */
		put(node)
	:: !hashed -> break						/* unmount */
	od
}

/* revfs_end_generation() */
inline end_generation() {
#ifndef WITHOUT_NODE_REVISION
	node_rev[node] = node_rev[node] + (node_visible[node] -> 2 : 0);
#endif
#ifndef WITHOUT_END_OF_EXEMPTION
	exempt[0] = (exempt[0] == node -> 0 : exempt[0]);
	exempt[1] = (exempt[1] == node -> 0 : exempt[1]);
#endif
	node_visible[node] = false
}

/* The loops of revfs_fields_show() and revfs_dir_set_modes(), for the one field. */
inline change_node(appears) {
	peek(node);
	if
	:: node && appears -> node_visible[node] = true; dir_rev = dir_rev + 2
	:: node && !(appears) -> end_generation()
	:: else
	fi;
	put(node)
}

/* A field that has no node has only the directory's revision to announce it. */
inline name_appears(appears) {
#ifdef WITHOUT_DIR_REVISION
	skip
#else
	dir_rev = dir_rev + (appears -> 2 : 0)
#endif
}

proctype changer() {
	byte left = CHANGES, node;

	do
	:: left == 0 -> break
	:: else ->
		down_write(dir_rwsem);
		if
		:: atomic { fields_live = !fields_live; allow() };	/* hide or publish */
			name_appears(fields_live);
			change_node(field_is_visible)
		:: name_appears(left_out);				/* update */
			change_node(left_out && fields_live);
			atomic { left_out = !left_out; allow() }
		fi;
		up_write(dir_rwsem);
		atomic { returned = field_is_visible; left-- }
	od
}

init {
	byte n;

	atomic { run view(0); run view(1); run changer() };
	_nr_pr == 1;
	assert(!slot);
	for (n : 1 .. NODES - 1) {
		assert(!allocated[n])
	}
}
