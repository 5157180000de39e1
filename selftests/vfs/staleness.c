// SPDX-License-Identifier: GPL-2.0
/*
 * No lookup that began after a change returned may see the old state.
 *
 * Each writer has a node that it takes round a fixed cycle of states, raising
 * "begun" before each step and "done" after it. A walker reads "done", looks a
 * name up, and reads "begun": the answer must be right for a state in between.
 * The writer also looks for itself, so that no change goes unchecked.
 */
#include <sched.h>

#include "lib/provider.h"

#define WRITERS 3

enum { NOWHERE, AT_X = 1, AT_Y = 2 };

struct stage {
	int (*change)(int id);
	int state;
};

static struct writer {
	long begun, done;
} writers[WRITERS];

static const struct stage *cycle;
static size_t cycle_length;
static const char *mounts[2];
static long walks;

/* A writer's two places: in its own directory, and in one that all share. */
static const char *place(const char *mount, int id, int state)
{
	return fmt(state == AT_X ? "%s%sw%d/x" : "%s%sshared/y%d", mount, *mount ? "/" : "", id);
}

static void write_step(int id)
{
	struct writer *writer = &writers[id];
	long next = writer->done + 1;
	int before = cycle[writer->done % cycle_length].state, error;
	int after = cycle[next % cycle_length].state;
	int where = before && (!after || random_below(2)) ? before : after ?: AT_X;

	__atomic_store_n(&writer->begun, next, __ATOMIC_SEQ_CST);
	context("step %zu", next % cycle_length);
	/* A directory that was moved through another mount can give a passing ESTALE. */
	while (cycle[next % cycle_length].change(id) < 0)
		CHECK_EQ(errno, ESTALE);
	__atomic_store_n(&writer->done, next, __ATOMIC_SEQ_CST);
	error = ERRNO(access(place(mounts[random_below(2)], id, where), F_OK));
	CHECK(error == ESTALE || error == (where == after ? 0 : ENOENT));
	/* Walkers can catch a stale name only while the state stands still. */
	if (!random_below(2))
		sched_yield();
}

static void walk_step(int walker)
{
	int id = random_below(WRITERS), state = random_below(2) ? AT_X : AT_Y;
	const char *path = place(mounts[walker % 2], id, state);
	long first = __atomic_load_n(&writers[id].done, __ATOMIC_SEQ_CST), at;
	int error = ERRNO(access(path, F_OK));
	long last = __atomic_load_n(&writers[id].begun, __ATOMIC_SEQ_CST);

	if (error == ESTALE)
		return;
	CHECK(!error || error == ENOENT);
	for (at = first; at <= last; at++) {
		if (!error == (cycle[at % cycle_length].state == state))
			break;
	}
	if (at > last)
		FAIL("%s is stale in steps %ld to %ld: errno %d", path, first, last, error);
	__atomic_add_fetch(&walks, first == last, __ATOMIC_RELAXED);
	/* With few CPUs, walkers that spin would leave the writers little time. */
	sched_yield();
}

static long changes_so_far(void)
{
	long changes = 0;

	FOR_EACH(writer, writers)
		changes += __atomic_load_n(&writer->done, __ATOMIC_RELAXED);
	return changes;
}

static void run(const struct stage *steps, size_t length, const char *one, const char *other)
{
	cycle = steps;
	cycle_length = length;
	mounts[0] = one;
	mounts[1] = other;
	OK(mkdir(fmt("%s/shared", one), 0755));
	for (int id = 0; id < WRITERS; id++)
		OK(mkdir(fmt("%s/w%d", one, id), 0755));
	crowd_start(4, walk_step);
	crowd_start(WRITERS, write_step);
	while (time_left() || __atomic_load_n(&walks, __ATOMIC_RELAXED) < 500 ||
	       changes_so_far() < 500) {
		usleep(300000);
		drop_caches();
	}
	crowd_stop();
	count_changes(changes_so_far());
}

#define K(op, state, number, arg) puppet(PUPPET_##op, place("", id, state), number, arg)

static int k_make(int id) { return K(CREATE, AT_X, PUPPET_SYMLINK, "/"); }
static int k_make_hidden(int id) { return K(CREATE, AT_X, PUPPET_DIR | PUPPET_HIDDEN, ""); }
static int k_publish(int id) { return K(PUBLISH, AT_X, 0, ""); }
static int k_hide(int id) { return K(HIDE, AT_X, 0, ""); }
static int k_to_y(int id) { return K(MOVE, AT_X, 0, place("", id, AT_Y)); }
static int k_to_x(int id) { return K(MOVE, AT_Y, 0, place("", id, AT_X)); }
static int k_remove(int id) { return K(REMOVE, AT_X, 0, ""); }
static int k_hide_parent(int id) { return puppet(PUPPET_HIDE, fmt("w%d", id), 0, ""); }
static int k_publish_parent(int id) { return puppet(PUPPET_PUBLISH, fmt("w%d", id), 0, ""); }

static const char *anywhere(int id, int state)
{
	return place(mounts[random_below(2)], id, state);
}

static int u_move(int id, int from, int to)
{
	const char *mount = mounts[random_below(2)];

	return rename(place(mount, id, from), place(mount, id, to));
}

static int u_mkdir(int id) { return mkdir(anywhere(id, AT_X), 0755); }
static int u_rmdir(int id) { return rmdir(anywhere(id, AT_X)); }
static int u_create(int id) { return try_put(anywhere(id, AT_X), "1"); }
static int u_unlink(int id) { return unlink(anywhere(id, AT_Y)); }
static int u_to_y(int id) { return u_move(id, AT_X, AT_Y); }
static int u_to_x(int id) { return u_move(id, AT_Y, AT_X); }

TEST(kernel_changes_through_two_superblocks)
{
	static const struct stage steps[] = {
		{ k_remove, NOWHERE }, { k_make, AT_X }, { k_to_y, AT_Y }, { k_to_x, AT_X },
		{ k_remove, NOWHERE }, { k_make, AT_X },
	};

	puppet_start();
	run(steps, ARRAY_SIZE(steps), "a", "b");
}

TEST(hide_and_publish_through_two_superblocks)
{
	static const struct stage steps[] = {
		{ k_remove, NOWHERE }, { k_make_hidden, NOWHERE }, { k_publish, AT_X },
		{ k_hide, NOWHERE }, { k_publish, AT_X }, { k_hide_parent, NOWHERE },
		{ k_publish_parent, AT_X },
	};

	puppet_start();
	run(steps, ARRAY_SIZE(steps), "a", "b");
}

static int k_own(enum puppet_op op, int id, int number)
{
	return puppet(op, fmt("w%d", id), number, "x");
}

static int k_remove_parent(int id) { return k_own(PUPPET_REMOVE, id, 0); }
static int k_make_object(int id) { return k_own(PUPPET_CREATE, id, PUPPET_OBJECT); }
static int k_leave_out(int id) { return k_own(PUPPET_UPDATE, id, PUPPET_OMIT_X); }
static int k_take_in(int id) { return k_own(PUPPET_UPDATE, id, 0); }

/* Here a writer's directory is an object, and x is its field. */
TEST(fields_through_two_superblocks)
{
	static const struct stage steps[] = {
		{ k_leave_out, NOWHERE }, { k_remove_parent, NOWHERE }, { k_make_object, AT_X },
		{ k_leave_out, NOWHERE }, { k_take_in, AT_X }, { k_hide_parent, NOWHERE },
		{ k_publish_parent, AT_X }, { k_remove_parent, NOWHERE }, { k_make_object, AT_X },
	};

	puppet_start();
	run(steps, ARRAY_SIZE(steps), "a", "b");
}

TEST(user_changes_through_two_superblocks)
{
	static const struct stage steps[] = {
		{ u_rmdir, NOWHERE }, { u_mkdir, AT_X }, { u_to_y, AT_Y }, { k_to_x, AT_X },
		{ k_to_y, AT_Y }, { u_to_x, AT_X },
	};

	puppet_start();
	run(steps, ARRAY_SIZE(steps), "a", "b");
}

TEST(changes_in_a_private_tree)
{
	static const struct stage steps[] = {
		{ u_unlink, NOWHERE }, { u_mkdir, AT_X }, { u_to_y, AT_Y }, { u_to_x, AT_X },
		{ u_rmdir, NOWHERE }, { u_create, AT_X }, { u_to_y, AT_Y },
	};

	run(steps, ARRAY_SIZE(steps), ".", "/mnt");
}
