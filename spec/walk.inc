/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The dentry cache of one mount and its walkers, after src/vfs/dentry.c and
 * exempt.c. There are two names. The model that includes this defines dir_of(name),
 * the directory that each is in, and makes the changes. A walk is one component
 * long, as from a working directory, so it checks no ancestor.
 *
 * Nodes are directories, the hard case: a node has one dentry, which a lookup
 * of its new name moves. Walkers are in ref-walk, also the hard case, since
 * RCU-walk makes the same check and then checks d_seq as well.
 *
 * The property: a walk's answer was true at some moment since it began, or was
 * the state before a change that had not returned when it began.
 *
 * Each WITHOUT_* macro takes one rule away, and spin must then find a failure.
 */
#include "locks.inc"

#define WALKERS		2
#define NOT_WALKING	2
#define NEGATIVE	4	/* dentries 1 to 3 are the nodes'; 4 and 5 the names' */
#define node_of(d)	(d < NEGATIVE -> d : 0)
#define d_parent(d)	dir_of(d_name[d])
#define revision(d)	(d < NEGATIVE -> node_rev[d] : dir_rev[d_parent(d)])

/* The tree: the visible node that has each name, or 0. */
byte tree[2], node_rev[NEGATIVE], dir_rev[2] = 1;

/* The dentry cache. */
byte hashed[2], d_name[NEGATIVE + 2], d_time[NEGATIVE + 2];
bool in_lookup[2], exempt[NEGATIVE + 2];

/* Locks. */
short dir_rwsem[2], i_rwsem[2];
bool vfs_rename_mutex;

/* Only for the property. */
byte returned[2], asked[WALKERS] = NOT_WALKING, allowed[WALKERS];

inline allow(w, name) {
	allowed[w] = allowed[w] | (asked[w] == name -> 1 << tree[name] : 0)
}

inline set_name(name, value) {
	atomic { tree[name] = value; allow(0, name); allow(1, name) }
}

inline change_returns() {
	returned[0] = tree[0];
	returned[1] = tree[1]
}

inline d_drop(dentry) {
	hashed[d_name[dentry]] = (hashed[d_name[dentry]] == dentry -> 0 : hashed[d_name[dentry]])
}

inline d_move(dentry, name) {
	atomic { d_drop(dentry); d_name[dentry] = name; hashed[name] = dentry }
}

/* revfs_name_appears() */
inline name_appears(where) {
#ifdef WITHOUT_DIR_REVISION
	skip
#else
	dir_rev[where] = dir_rev[where] + 2
#endif
}

/* revfs_node_leaves() */
inline node_leaves(leaver) {
#ifdef WITHOUT_NODE_REVISION
	skip;
#else
	node_rev[leaver] = node_rev[leaver] + 2;
#endif
#ifndef WITHOUT_END_OF_EXEMPTION
	exempt[leaver] = false
#endif
}

/* revfs_exempt(), if @d is positive and has been found right. */
inline make_exempt(d, is_right) {
#ifdef WITHOUT_CHECKED_MISSES
	exempt[d] = exempt[d] || is_right
#else
	exempt[d] = exempt[d] || (is_right && node_of(d))
#endif
}

/* revfs_settle() */
inline settle(moved) {
#ifdef WITHOUT_SETTLE
	skip
#else
	if
	:: d_time[moved] != node_rev[moved] -> d_drop(moved)
	:: else
	fi
#endif
}

#ifdef WITHOUT_PARENT_CHECK
#define has_left(d, dir)	false
#else
#define has_left(d, dir)	(d_parent(d) != dir)
#endif

/* The name in @dir that is spelled as @d's. Two directories have one spelling between them. */
#define spelled_as(d, dir)	(d_parent(d) == dir -> d_name[d] : 1 - d_name[d])

/* revfs_revalidate_ref() and revfs_restamp(): sets "right". The atomic step is d_lock. */
inline restamp() {
	do
	:: dir = d_parent(d);
		down_read(dir_rwsem[dir]);
		atomic {
			if
			:: d_time[d] == revision(d) -> right = true
			:: else ->
				if
				:: has_left(d, dir) -> again = true
				:: else ->
					right = (tree[spelled_as(d, dir)] == node_of(d));
					restamped = right;
#ifndef WITHOUT_LOCKED_RESTAMP
					d_time[d] = (right -> revision(d) : d_time[d])
#endif
				fi
			fi
		};
#ifdef WITHOUT_LOCKED_REEXEMPTION
		up_read(dir_rwsem[dir]);
		atomic { make_exempt(d, restamped); restamped = false };
#else
		atomic { make_exempt(d, restamped); restamped = false };
		up_read(dir_rwsem[dir]);
#endif
#ifdef WITHOUT_LOCKED_RESTAMP
		d_time[d] = (right -> revision(d) : d_time[d]);
#endif
		if
		:: atomic { again -> again = false }
		:: else -> break
		fi
	od
}

/* d_splice_alias() only tries the locks that it needs to take a dentry from another parent. */
#define is_stuck(d, name) \
	(d_parent(d) != dir_of(name) && (vfs_rename_mutex || i_rwsem[d_parent(d)] < 0))

/* revfs_iop_lookup(): sets d, or to 0 for ESTALE. */
inline lookup() {
	down_read(dir_rwsem[dir_of(name)]);
	d = (tree[name] -> tree[name] : NEGATIVE + name);
	stamp = (d < NEGATIVE -> node_rev[d] : dir_rev[dir_of(name)]);
#ifdef WITHOUT_LOCKED_SPLICE
	up_read(dir_rwsem[dir_of(name)]);
#endif
	if
	:: d >= NEGATIVE -> d_time[d] = stamp; d_move(d, name)
	:: atomic { d < NEGATIVE && is_stuck(d, name) -> d = 0 }
	:: atomic { d < NEGATIVE && !is_stuck(d, name) -> d_move(d, name) }; d_time[d] = stamp
	fi;
#ifdef WITHOUT_LOCKED_EXEMPTION
	up_read(dir_rwsem[dir_of(name)]);
	make_exempt(d, d != 0)
#elif !defined(WITHOUT_LOCKED_SPLICE)
	make_exempt(d, d != 0);
	up_read(dir_rwsem[dir_of(name)])
#endif
}

#define WALK_VARIABLES	byte name, d, stamp, dir; bool right, restamped, again

/* Walk to "name", and check the answer, which is left in d. */
inline walk(id) {
	atomic { asked[id] = name; allowed[id] = 1 << tree[name] | 1 << returned[name] };
	do
	:: atomic { hashed[name] -> d = hashed[name] };
		if
		:: exempt[d] -> break
		:: else
		fi;
		stamp = d_time[d];
		if
		:: stamp == revision(d) -> break
		:: else -> stamp = 0; restamp()
		fi;
		if
		:: right -> break
		:: else -> atomic { d_drop(d); d = 0; dir = 0 }
		fi
	:: atomic {
		!hashed[name] && !in_lookup[name] && i_rwsem[dir_of(name)] >= 0 ->
		i_rwsem[dir_of(name)]++;
		in_lookup[name] = true
	   };
		lookup();
		atomic { in_lookup[name] = false; up_read(i_rwsem[dir_of(name)]) };
		break
	od;
	atomic {
		assert(!d || allowed[id] & 1 << node_of(d));
		allowed[id] = 0; asked[id] = NOT_WALKING; stamp = 0; dir = 0; right = false
	}
}

proctype walker(byte id; byte walks) {
	WALK_VARIABLES;

	do
	:: walks == 0 -> break
	:: else ->
		select(name : 0 .. 1);
		walk(id);
		atomic { name = 0; d = 0; walks-- }
	od
}
