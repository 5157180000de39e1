// SPDX-License-Identifier: GPL-2.0
/* Objects and their classes: limits, sharing, and the life of a field's node. */
#include <linux/device.h>

#include "fixture.h"
#include "object/class.h"

struct thing {
	u32 number;
	struct mutex lock;
	seqcount_t seqcount;
};

static struct thing thing = { .number = 7 };
static const struct revfs_field thing_fields[] = { REVFS_FIELD(struct thing, number, 0644), { } };
static const struct revfs_class thing_class = { "thing", thing_fields };

static struct revfs_node *add_thing(struct kunit *test, const char *name)
{
	return MUST(test, revfs_create_object(ROOT(test), &thing_class, &thing, "%s", name));
}

/* A class of @count fields named by their numbers. */
static struct revfs_class *large_class(struct kunit *test, unsigned int count)
{
	struct revfs_class *class = MUST(test, kunit_kzalloc(test, sizeof(*class), GFP_KERNEL));
	struct revfs_field *fields = MUST(test, kunit_kcalloc(test, count + 1, sizeof(*fields),
							      GFP_KERNEL));
	char *names = MUST(test, kunit_kzalloc(test, count * 8, GFP_KERNEL));

	for (unsigned int i = 0; i < count; i++) {
		fields[i] = thing_fields[0];
		fields[i].name = names + i * 8;
		sprintf(names + i * 8, "%u", i);
	}
	*class = (struct revfs_class){ "large", fields };
	return class;
}

static void a_class_can_have_fields_up_to_the_limit(struct kunit *test)
{
	/* Lockdep wants a class to be static, whatever its table is. */
	static struct revfs_class class;
	struct revfs_node *object;

	class = *large_class(test, REVFS_CLASS_MAX_FIELDS + 1);
	EXPECT_ERR(test, revfs_create_object(ROOT(test), &class, &thing, "o"), -EINVAL);
	class.fields++;
	object = MUST(test, revfs_create_object(ROOT(test), &class, &thing, "o"));
	add_file(test, object, "child");
	KUNIT_EXPECT_EQ(test, lookup(test, "o/0"), -ENOENT);
	KUNIT_EXPECT_STREQ(test, get(test, "o/1"), "7\n");
	KUNIT_EXPECT_STREQ(test, get(test, "o/4096"), "7\n");
	KUNIT_EXPECT_EQ(test, stat_of(test, "o/4096").ino, revfs_ino(object) + 4096);
	KUNIT_EXPECT_FALSE(test, stat_of(test, "o/child").ino - revfs_ino(object) <= 4096);
	revfs_remove(object);
}

static void objects_share_a_layout_only_while_one_of_them_is_there(struct kunit *test)
{
	static struct revfs_field fields[] = { REVFS_FIELD(struct thing, number, 0644), { } };
	static const struct revfs_class class = { "reused", fields };
	struct revfs_node *first, *second;

	fields[0].name = "old";
	first = MUST(test, revfs_create_object(ROOT(test), &class, &thing, "first"));
	second = MUST(test, revfs_create_object(ROOT(test), &class, &thing, "second"));
	KUNIT_EXPECT_PTR_EQ(test, revfs_as_object(first)->level, revfs_as_object(second)->level);
	KUNIT_EXPECT_PTR_EQ(test, rcu_access_pointer(revfs_as_object(first)->modes),
			    rcu_access_pointer(revfs_as_object(second)->modes));
	EXPECT_ERR(test, revfs_create_object(ROOT(test), &class, &thing, "first"), -EEXIST);
	must_open(test, "first/old", O_RDONLY);
	revfs_remove(first);
	revfs_remove(second);
	/* As when another module is loaded at the same address. */
	fields[0].name = "new";
	MUST(test, revfs_create_object(ROOT(test), &class, &thing, "third"));
	KUNIT_EXPECT_EQ(test, lookup(test, "third/new"), 0);
	KUNIT_EXPECT_EQ(test, lookup(test, "third/old"), -ENOENT);
}

static void a_field_has_one_node_for_as_long_as_anyone_holds_it(struct kunit *test)
{
	struct revfs_object *object = revfs_as_object(add_thing(test, "o"));
	struct revfs_node *node = MUST(test, revfs_find(ROOT(test), "o/number"));
	struct file *file = must_open(test, "o/number", O_RDONLY);

	KUNIT_EXPECT_PTR_EQ(test, revfs_node_of(file_inode(file)), node);
	KUNIT_EXPECT_PTR_EQ(test, revfs_priv(node), (void *)&thing);
	KUNIT_EXPECT_STREQ(test, path_of(test, node), "/o/number");
	MUST(test, revfs_create(ROOT(test), &(struct revfs_desc){ "link", .link_to = node }));
	KUNIT_EXPECT_STREQ(test, get(test, "link"), "7\n");
	revfs_put(node);
	close_file(test, file);
	revfs_remove_by_name(ROOT(test), "link");
	shrink_dcache_sb(mnt(test)->mnt_sb);
	KUNIT_EXPECT_NULL(test, rcu_access_pointer(object->nodes));
}

static void an_object_is_created_hidden_owned_or_tied_like_any_directory(struct kunit *test)
{
	struct revfs_desc desc = { "o", 0750, KUIDT_INIT(7), KGIDT_INIT(8), REVFS_HIDDEN, &thing,
				   .class = &thing_class };
	struct device *dev = add_device(test);
	struct revfs_node *object =
		MUST(test, devm_revfs_tie(dev, revfs_create(ROOT(test), &desc)));

	KUNIT_EXPECT_EQ(test, lookup(test, "o"), -ENOENT);
	KUNIT_EXPECT_EQ(test, revfs_set_priv(object, test), -EINVAL);
	KUNIT_EXPECT_EQ(test, revfs_publish(object), 0);
	KUNIT_EXPECT_EQ(test, __kuid_val(stat_of(test, "o/number").uid), 7);
	KUNIT_EXPECT_EQ(test, __kgid_val(stat_of(test, "o/number").gid), 8);
	revfs_get(object);
	root_device_unregister(dev);
	KUNIT_EXPECT_EQ(test, lookup(test, "o/number"), -ENOENT);
	KUNIT_EXPECT_EQ(test, revfs_update_object(object), -ENOENT);
	EXPECT_ERR(test, revfs_find(object, "number"), -ENOENT);
	revfs_notify_field(object, "number");
	revfs_put(object);
}

static int get_whether_locked(void *object, const struct revfs_field *field, void *value)
{
	*(bool *)value = mutex_is_locked(&((struct thing *)object)->lock);
	return 0;
}

static void a_hook_runs_under_the_lock_even_if_there_is_a_seqcount(struct kunit *test)
{
	static const struct revfs_field fields[] = {
		REVFS_COMPUTED("locked", bool, 0444, .get = get_whether_locked),
		{ }
	};
	static const struct revfs_class class = {
		"both", fields, .lock = REVFS_LOCK(struct thing, lock),
		.seqcount = REVFS_LOCK(struct thing, seqcount),
	};

	mutex_init(&thing.lock);
	seqcount_init(&thing.seqcount);
	MUST(test, revfs_create_object(ROOT(test), &class, &thing, "o"));
	KUNIT_EXPECT_STREQ(test, get(test, "o/locked"), "1\n");
}

static void bad_arguments_make_no_object(struct kunit *test)
{
	static const struct revfs_class rows[] = {
		{ NULL, thing_fields }, { "fieldless" },
		{ "x", thing_fields, .lock = REVFS_LOCK(struct thing, seqcount) },
		{ "x", thing_fields, .seqcount = REVFS_LOCK(struct thing, lock) },
	};
	const struct revfs_desc files[] = { { "o", .priv = &thing, .class = &thing_class }, { } };

	FOR_EACH(row, rows)
		EXPECT_ERR(test, revfs_create_object(ROOT(test), row, &thing, "o"), -EINVAL);
	EXPECT_ERR(test, revfs_create_object(ROOT(test), NULL, &thing, "o"), -EINVAL);
	EXPECT_ERR(test, revfs_create_object(ROOT(test), &thing_class, NULL, "o"), -EINVAL);
	EXPECT_ERR(test, revfs_create_object(ERR_PTR(-EIO), &thing_class, &thing, "o"), -EIO);
	EXPECT_ERR(test, revfs_create_object(ROOT(test), &thing_class, &thing, "%300d", 1),
		   -ENAMETOOLONG);
	KUNIT_EXPECT_EQ(test, revfs_create_group(ROOT(test), &(struct revfs_group){ files }, NULL),
			-EINVAL);
	KUNIT_EXPECT_EQ(test, revfs_update_object(add_dir(test, ROOT(test), "d")), -EINVAL);
	KUNIT_EXPECT_FALSE(test, tree_has(test, "o"));
}

static void finish_slowly(void *done)
{
	msleep(50);
	WRITE_ONCE(*(bool *)done, true);
}

static void a_module_can_wait_for_its_removals_in_the_common_tree(struct kunit *test)
{
	static bool done;

	done = false;
	revfs_remove_async(add_dir(test, revfs_common_root(), "kunit"), finish_slowly, &done);
	revfs_await_removals(revfs_common_root());
	KUNIT_EXPECT_TRUE(test, READ_ONCE(done));
}

static struct kunit_case object_cases[] = {
	KUNIT_CASE(a_class_can_have_fields_up_to_the_limit),
	KUNIT_CASE(objects_share_a_layout_only_while_one_of_them_is_there),
	KUNIT_CASE(a_field_has_one_node_for_as_long_as_anyone_holds_it),
	KUNIT_CASE(an_object_is_created_hidden_owned_or_tied_like_any_directory),
	KUNIT_CASE(a_hook_runs_under_the_lock_even_if_there_is_a_seqcount),
	KUNIT_CASE(bad_arguments_make_no_object),
	KUNIT_CASE(a_module_can_wait_for_its_removals_in_the_common_tree),
	{ }
};

REVFS_SUITE(object, object_cases);
