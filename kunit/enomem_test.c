// SPDX-License-Identifier: GPL-2.0
/* Each allocation of each provider call fails in turn. The guest has set up failslab. */
#include <linux/device.h>
#include <linux/security.h>

#include "fixture.h"

#ifdef CONFIG_FAULT_INJECTION

#define LONG_NAME "a-name-too-long-to-be-kept-in-the-node"

static struct revfs_node *victim;
static struct device *device;
static u32 __maybe_unused number;

static void no_release(struct revfs_file *file)
{
}

static const struct revfs_file_ops rich_ops = { .release = no_release };

static int make_dir(struct revfs_node *dir)
{
	return PTR_ERR_OR_ZERO(revfs_create_dir(dir, LONG_NAME, 0755));
}

static int make_group(struct revfs_node *dir)
{
	const struct revfs_desc files[] = {
		{ "rich", .ops = &rich_ops },
#ifdef REVFS_HAS_OBJECTS
		{ "plain", .value = &(struct revfs_value){ .u32 = &number } },
		{ LONG_NAME, .value = &(struct revfs_value){ .u32 = &number, .max = 1 } },
#endif
		{ "symlink", .symlink = "x" },
		{ "link", .link_to = victim },
		{ }
	};

	return revfs_create_group(dir, &(struct revfs_group){ files }, NULL);
}

#ifdef REVFS_HAS_OBJECTS
static umode_t table_mode(void *object, const struct revfs_field *field)
{
	return field->mode;
}

static int make_object(struct revfs_node *dir)
{
	struct counted {
		u32 number;
	};
	static const struct revfs_field inner[] = {
		REVFS_FIELD(struct counted, number, 0444), { }
	};
	static const struct revfs_field fields[] = { { LONG_NAME, 0755, .fields = inner }, { } };
	static const struct revfs_class class = { "counted", fields, table_mode };

	return PTR_ERR_OR_ZERO(revfs_create_object(dir, &class, &number, LONG_NAME));
}
#endif

static int make_tree(struct revfs_node *dir)
{
	struct revfs_tree *tree = revfs_tree_create("other", NULL, NULL);

	revfs_tree_destroy(tree);
	return PTR_ERR_OR_ZERO(tree);
}

static int make_tied(struct revfs_node *dir)
{
	return PTR_ERR_OR_ZERO(devm_revfs_tie(device, revfs_create_dir(dir, "tied", 0755)));
}

static int move_victim(struct revfs_node *dir)
{
	return revfs_move(victim, dir, "moved");
}

static void fail_each_allocation(struct kunit *test, int (*call)(struct revfs_node *dir))
{
	struct percpu_counter *nodes = &FIXTURE(test)->tree->nodes.used;
	bool injected = true;
	int refused = 0;

	for (unsigned int nth = 1; injected; nth++) {
		struct revfs_node *dir = add_dir(test, ROOT(test), "d");
		s64 before;
		int err;

		victim = revfs_get(add_file(test, ROOT(test), "victim"));
		before = percpu_counter_sum(nodes);
		current->fail_nth = nth;
		err = call(dir);
		injected = !current->fail_nth;
		current->fail_nth = 0;
		/* The allocation that failed may have been kmemleak's own. */
		if (err) {
			KUNIT_EXPECT_TRUE_MSG(test, injected && err == -ENOMEM, "%ps", call);
			KUNIT_EXPECT_EQ(test, percpu_counter_sum(nodes), before);
			KUNIT_EXPECT_TRUE(test, RB_EMPTY_ROOT(&revfs_as_dir(dir)->children));
			KUNIT_EXPECT_TRUE(test, tree_has(test, "victim"));
			refused++;
		}
		revfs_remove(dir);
		revfs_remove(victim);
		revfs_put(victim);
	}
	KUNIT_EXPECT_GT_MSG(test, refused, 0, "no fault was injected into %ps", call);
}

static void a_failed_allocation_changes_nothing(struct kunit *test)
{
	static int (*const calls[])(struct revfs_node *dir) = {
		make_dir, make_group, make_tree, make_tied, move_victim,
#ifdef REVFS_HAS_OBJECTS
		make_object,
#endif
	};

	/* 6.1 cannot pick among a module's suites, so the lockdown guest comes here too. */
	if (security_locked_down(LOCKDOWN_DEBUGFS))
		kunit_skip(test, "failslab cannot be set up under lockdown");
	device = add_device(test);
	FOR_EACH(call, calls)
		fail_each_allocation(test, *call);
	root_device_unregister(device);
}

static struct kunit_case enomem_cases[] = {
	KUNIT_CASE(a_failed_allocation_changes_nothing),
	{ }
};

REVFS_SUITE(enomem, enomem_cases);

#endif /* CONFIG_FAULT_INJECTION */
