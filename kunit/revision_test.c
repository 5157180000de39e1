// SPDX-License-Identifier: GPL-2.0
/* Which change raises which revision. Raising too few is stale; too many is slow. */
#include "fixture.h"

/* a/sub/f and b, with one bit for each revision that can be watched. */
struct scene {
	struct revfs_node *a, *b, *sub, *f;
	unsigned long before[8];
};

enum {
	IN_ROOT = BIT(0), IN_A = BIT(1), IN_B = BIT(2), IN_SUB = BIT(3),
	A = BIT(4), B = BIT(5), SUB = BIT(6), F = BIT(7),
};

/* The revisions that have risen since the last call. */
static int risen(struct kunit *test, struct scene *s)
{
	const unsigned long now[] = {
		revfs_as_dir(ROOT(test))->rev, revfs_as_dir(s->a)->rev, revfs_as_dir(s->b)->rev,
		revfs_as_dir(s->sub)->rev, s->a->rev, s->b->rev, s->sub->rev, s->f->rev,
	};
	int mask = 0;

	for (int i = 0; i < ARRAY_SIZE(now); i++) {
		KUNIT_EXPECT_EQ_MSG(test, now[i] & 1, i < 4, "only a directory's is odd");
		mask |= (now[i] > s->before[i]) << i;
		s->before[i] = now[i];
	}
	return mask;
}

static struct scene set_scene(struct kunit *test)
{
	struct scene s = { .a = add_dir(test, ROOT(test), "a"),
			   .b = add_dir(test, ROOT(test), "b") };

	s.sub = add_dir(test, s.a, "sub");
	s.f = add_file(test, s.sub, "f");
	risen(test, &s);
	return s;
}

static void create_raises_only_its_directory(struct kunit *test)
{
	struct scene s = set_scene(test);

	add_file(test, s.a, "new");
	KUNIT_EXPECT_EQ(test, risen(test, &s), IN_A);
	add_hidden_dir(test, s.a, "unseen");
	KUNIT_EXPECT_EQ(test, risen(test, &s), 0);
}

static void removal_raises_every_descendant_and_no_directory(struct kunit *test)
{
	struct scene s = set_scene(test);

	revfs_get(s.f);
	revfs_remove(s.a);
	KUNIT_EXPECT_EQ(test, risen(test, &s), A | SUB | F);
	revfs_put(s.f);
}

static void a_move_raises_the_node_and_where_it_lands(struct kunit *test)
{
	struct scene s = set_scene(test);
	u32 gen = s.sub->gen;

	revfs_rename(s.sub, "other");
	KUNIT_EXPECT_EQ(test, risen(test, &s), SUB | IN_A);
	revfs_move(s.sub, s.b, "sub");
	KUNIT_EXPECT_EQ(test, risen(test, &s), SUB | IN_B);
	KUNIT_EXPECT_EQ_MSG(test, s.sub->gen, gen, "a move must not end open files");
}

static void hide_and_publish_reach_every_descendant(struct kunit *test)
{
	struct scene s = set_scene(test);

	revfs_hide(s.a);
	KUNIT_EXPECT_EQ(test, risen(test, &s), A | SUB | F);
	revfs_hide(s.a);
	KUNIT_EXPECT_EQ(test, risen(test, &s), 0);
	revfs_publish(s.a);
	KUNIT_EXPECT_EQ(test, risen(test, &s), IN_ROOT | IN_A | IN_SUB);
}

static void publish_leaves_what_is_hidden_itself(struct kunit *test)
{
	struct scene s = set_scene(test);

	revfs_hide(s.sub);
	revfs_hide(s.a);
	revfs_publish(s.a);
	KUNIT_EXPECT_TRUE(test, revfs_is_visible(s.a));
	KUNIT_EXPECT_FALSE(test, revfs_is_visible(s.f));
	revfs_hide(s.a);
	revfs_publish(s.sub);
	KUNIT_EXPECT_FALSE(test, revfs_is_visible(s.sub));
	revfs_publish(s.a);
	KUNIT_EXPECT_TRUE(test, revfs_is_visible(s.f));
}

static void attributes_and_failures_raise_nothing(struct kunit *test)
{
	struct scene s = set_scene(test);

	revfs_set_mode(s.f, 0400);
	revfs_notify(s.f);
	revfs_create_dir(s.a, "sub", 0755);
	revfs_rename(s.a, "b");
	KUNIT_EXPECT_EQ(test, risen(test, &s), 0);
}

static struct kunit_case revision_cases[] = {
	KUNIT_CASE(create_raises_only_its_directory),
	KUNIT_CASE(removal_raises_every_descendant_and_no_directory),
	KUNIT_CASE(a_move_raises_the_node_and_where_it_lands),
	KUNIT_CASE(hide_and_publish_reach_every_descendant),
	KUNIT_CASE(publish_leaves_what_is_hidden_itself),
	KUNIT_CASE(attributes_and_failures_raise_nothing),
	{ }
};

REVFS_SUITE(revision, revision_cases);
