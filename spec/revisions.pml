/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The revision protocol, for spin: one directory of one mount, two names, two
 * walkers, and three changes by a provider or by a rename through the mount.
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
#define CHANGES		3
#define WALKERS		2
#define NEGATIVE	4	/* dentries 1 to 3 are the nodes'; 4 and 5 the names' */
#define node_of(d)	(d < NEGATIVE -> d : 0)
#define revision(d)	(d < NEGATIVE -> node_rev[d] : dir_rev)

/* The tree. Node 0 is "absent". */
byte tree[2], node_rev[NEGATIVE], dir_rev = 1, last_node = 1;

/* The dentry cache. */
byte hashed[2], d_name[NEGATIVE + 2], d_time[NEGATIVE + 2];
bool in_lookup[2];

/* Locks: the number of readers, or -1 for a writer. */
short dir_rwsem, i_rwsem;

/* Only for the property. */
byte returned[2], asked[WALKERS], allowed[WALKERS];

inline down_read(lock)	{ atomic { lock >= 0 -> lock++ } }
inline up_read(lock)	{ lock-- }
inline down_write(lock)	{ atomic { lock == 0 -> lock = -1 } }
inline up_write(lock)	{ lock = 0 }

inline allow(w, name) {
	allowed[w] = allowed[w] | (asked[w] == name -> 1 << tree[name] : 0)
}

inline set_name(name, value) {
	atomic { tree[name] = value; allow(0, name); allow(1, name) }
}

inline d_drop(dentry) {
	hashed[d_name[dentry]] = (hashed[d_name[dentry]] == dentry -> 0 : hashed[d_name[dentry]])
}

inline d_move(dentry, name) {
	atomic { d_drop(dentry); d_name[dentry] = name; hashed[name] = dentry }
}

inline name_appears() {
#ifdef WITHOUT_DIR_REVISION
	skip
#else
	dir_rev = dir_rev + 2
#endif
}

inline node_leaves(leaver) {
#ifdef WITHOUT_NODE_REVISION
	skip
#else
	node_rev[leaver] = node_rev[leaver] + 2
#endif
}

/* revfs_restamp(): sets "right". */
inline restamp() {
	down_read(dir_rwsem);
	if
	:: d_time[d] == revision(d) -> right = true
	:: else ->
		right = (tree[d_name[d]] == node_of(d));
#ifdef WITHOUT_LOCKED_RESTAMP
		up_read(dir_rwsem);
		down_read(dir_rwsem);
#endif
		if
		:: right -> d_time[d] = revision(d)
		:: else
		fi
	fi;
	up_read(dir_rwsem)
}

/* revfs_iop_lookup(): sets d. */
inline lookup() {
	down_read(dir_rwsem);
	d = (tree[name] -> tree[name] : NEGATIVE + name);
	stamp = revision(d);
#ifdef WITHOUT_LOCKED_SPLICE
	up_read(dir_rwsem);
#endif
	if
	:: d >= NEGATIVE -> d_time[d] = stamp; d_move(d, name)
	:: else -> d_move(d, name); d_time[d] = stamp
	fi;
#ifndef WITHOUT_LOCKED_SPLICE
	up_read(dir_rwsem)
#endif
}

proctype walker(byte id; byte walks) {
	byte name, d, stamp;
	bool right;

	do
	:: walks == 0 -> break
	:: else ->
		atomic {
			select(name : 0 .. 1);
			asked[id] = name;
			allowed[id] = 1 << tree[name] | 1 << returned[name]
		};
		do
		:: atomic { hashed[name] -> d = hashed[name] };
			stamp = d_time[d];
			if
			:: stamp == revision(d) -> break
			:: else -> restamp()
			fi;
			if
			:: right -> break
			:: else -> d_drop(d)
			fi
		:: atomic {
			!hashed[name] && !in_lookup[name] && i_rwsem >= 0 ->
			i_rwsem++;
			in_lookup[name] = true
		   };
			lookup();
			atomic { in_lookup[name] = false; up_read(i_rwsem) };
			break
		od;
		atomic {
			assert(allowed[id] & 1 << node_of(d));
			allowed[id] = 0; asked[id] = 2; name = 0; d = 0; stamp = 0; right = false;
			walks--
		}
	od
}

inline move_node() {
	node_leaves(node);
	set_name(from, 0);
	set_name(1 - from, node);
	name_appears()
}

proctype changer() {
	byte left = CHANGES, from, node;

	do
	:: left == 0 -> break
	:: else ->
		atomic { select(from : 0 .. 1); node = tree[from] };
		if
		:: !node && last_node < NEGATIVE - 1 ->		/* create */
			down_write(dir_rwsem);
			last_node++;
			set_name(from, last_node);
			name_appears();
			up_write(dir_rwsem)
		:: node ->					/* remove */
			down_write(dir_rwsem);
			node_leaves(node);
			set_name(from, 0);
			up_write(dir_rwsem)
		:: node && !tree[1 - from] ->			/* rename elsewhere */
			down_write(dir_rwsem);
			move_node();
			up_write(dir_rwsem);
#ifndef WITHOUT_SETTLE
			if
			:: d_time[node] != node_rev[node] -> d_drop(node)
			:: else
			fi
#endif
		:: node && !tree[1 - from] ->			/* rename through this mount */
			down_write(i_rwsem);
			down_write(dir_rwsem);
			move_node();
			d_move(node, 1 - from);
			d_time[node] = node_rev[node];
			up_write(dir_rwsem);
			up_write(i_rwsem)
		:: else
		fi;
		atomic { returned[0] = tree[0]; returned[1] = tree[1]; from = 0; node = 0; left-- }
	od
}

init {
	atomic {
		tree[0] = 1;
		returned[0] = 1;
		asked[0] = 2;
		asked[1] = 2;
		run walker(0, 2);
		run walker(1, 1);
		run changer()
	}
}
