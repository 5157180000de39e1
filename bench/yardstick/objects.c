// SPDX-License-Identifier: GPL-2.0
/*
 * A struct of counters, published as a driver would: in sysfs as a kobject with an
 * attribute group, and in revfs as an object. All objects show the same struct, so
 * the memory that is measured is the filesystem's alone.
 */
#include <linux/kobject.h>
#include <linux/revfs.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include "yardstick.h"

#define NARROW_FIELDS	20
#define WIDE_FIELDS	1000

static struct counters {
	u32 core_id;
	u64 value[WIDE_FIELDS];
} counters __read_mostly;

static struct mixed {
	seqcount_t seqcount;
	u64 value[NARROW_FIELDS];
	int state;
	u16 port;
	u8 priority;
} mixed __read_mostly;

static char names[WIDE_FIELDS][sizeof("value999")];

static struct kobj_attribute attributes[NARROW_FIELDS];
static struct attribute *narrow_attrs[NARROW_FIELDS + 1];
ATTRIBUTE_GROUPS(narrow);

static ssize_t counter_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%llu\n", counters.value[attr - attributes]);
}

static void narrow_release(struct kobject *kobj)
{
	kfree(kobj);
}

static const struct kobj_type narrow_type = {
	.release = narrow_release,
	.sysfs_ops = &kobj_sysfs_ops,
	.default_groups = narrow_groups,
};

/* No uevent is sent, which a real device would add to the cost. */
void *yardstick_sysfs_object(void *parent, u32 id, enum yardstick_class class)
{
	struct kobject *kobj;
	int err;

	if (class != YARDSTICK_NARROW)
		return ERR_PTR(-EOPNOTSUPP);
	kobj = kzalloc(sizeof(*kobj), GFP_KERNEL);
	if (!kobj)
		return ERR_PTR(-ENOMEM);
	err = kobject_init_and_add(kobj, &narrow_type, parent, "%08x", id);
	if (!err)
		return kobj;
	kobject_put(kobj);
	return ERR_PTR(err);
}

static const struct revfs_field topology_fields[] = {
	REVFS_FIELD(struct counters, core_id, 0444),
	{ }
};

static struct revfs_field narrow_fields[NARROW_FIELDS + 1], wide_fields[WIDE_FIELDS + 1];
static struct revfs_field mixed_fields[NARROW_FIELDS + 1];
static struct revfs_field exported_fields[1 + NARROW_FIELDS + 1];
static struct revfs_field varied_fields[1 + 2 * NARROW_FIELDS + 1];
/* The id of the object that is being created. */
static u32 varied_id;

/* Each of the low bits of an object's id chooses one field of a pair. */
static umode_t varied_mode(void *object, const struct revfs_field *field)
{
	return field->label || (varied_id >> field->arg / 2 & 1) == field->arg % 2 ? 0444 : 0;
}

static const struct revfs_class topology_class = { .name = "topology", .fields = topology_fields };
static const struct revfs_class narrow_class = { .name = "narrow", .fields = narrow_fields };
static const struct revfs_class wide_class = { .name = "wide", .fields = wide_fields };
static const struct revfs_class mixed_class = { .name = "mixed", .fields = mixed_fields };
static const struct revfs_class guarded_class = {
	.name = "guarded",
	.fields = mixed_fields,
	.seqcount = REVFS_LOCK(struct mixed, seqcount),
};

static const struct revfs_class exported_class = { .name = "queue", .fields = exported_fields };
static const struct revfs_class varied_class = {
	.name = "queue",
	.fields = varied_fields,
	.mode = varied_mode,
};

void *yardstick_revfs_object(void *parent, u32 id, enum yardstick_class class)
{
	switch (class) {
	case YARDSTICK_WIDE:
		return revfs_create_object(parent, &wide_class, &counters, "%08x", id);
	case YARDSTICK_MIXED:
		return revfs_create_object(parent, &mixed_class, &mixed, "%08x", id);
	case YARDSTICK_GUARDED:
		return revfs_create_object(parent, &guarded_class, &mixed, "%08x", id);
	case YARDSTICK_EXPORTED:
		return revfs_create_object(parent, &exported_class, &counters, "%08x", id);
	case YARDSTICK_VARIED:
		varied_id = id;
		return revfs_create_object(parent, &varied_class, &counters, "%08x", id);
	default:
		return revfs_create_object(parent, &narrow_class, &counters, "%08x", id);
	}
}

void *yardstick_revfs_topology(void *parent, const char *name)
{
	return revfs_create_object(parent, &topology_class, &counters, "%s", name);
}

#define MIXED_FIELD(i, member) ({							\
	mixed.member = YARDSTICK_SMALL_VALUE;						\
	(struct revfs_field)REVFS_NAMED_FIELD(names[i], struct mixed, member, 0444);	\
})

static void mixed_init(void)
{
	seqcount_init(&mixed.seqcount);
	for (int i = 0; i < NARROW_FIELDS; i++)
		mixed_fields[i] = MIXED_FIELD(i, value[i]);
	mixed_fields[3] = MIXED_FIELD(3, state);
	mixed_fields[9] = MIXED_FIELD(9, port);
	mixed_fields[15] = MIXED_FIELD(15, priority);
}

static void exported_init(void)
{
	varied_fields[0] = (struct revfs_field)
		REVFS_FIELD(struct counters, core_id, 0444, .label = true);
	for (int i = 0; i < 2 * NARROW_FIELDS; i++)
		varied_fields[1 + i] = (struct revfs_field)
			REVFS_NAMED_FIELD(names[i], struct counters, value[i], 0444,
					  .counter = true, .arg = i);
	memcpy(exported_fields, varied_fields, (1 + NARROW_FIELDS) * sizeof(*varied_fields));
}

/* Fill the tables that a driver would write out by hand. */
void yardstick_objects_init(void)
{
	int i;

	counters.core_id = YARDSTICK_VALUE;
	for (i = 0; i < WIDE_FIELDS; i++) {
		counters.value[i] = YARDSTICK_VALUE;
		snprintf(names[i], sizeof(names[i]), "value%02d", i);
		wide_fields[i] = (struct revfs_field)
			REVFS_NAMED_FIELD(names[i], struct counters, value[i], 0444);
	}
	for (i = 0; i < NARROW_FIELDS; i++) {
		narrow_fields[i] = wide_fields[i];
		attributes[i].attr.name = names[i];
		attributes[i].attr.mode = 0444;
		attributes[i].show = counter_show;
		narrow_attrs[i] = &attributes[i].attr;
	}
	mixed_init();
	exported_init();
}
