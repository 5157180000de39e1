// SPDX-License-Identifier: GPL-2.0
/*
 * Stand-ins for the sysfs attributes that act when they are read, since the
 * guest has none of that hardware. They are in /sys/kernel/revfs_sysfs/zram-control.
 * Reading one adds to the module's parameter "effects".
 *
 * Beside that directory, "address" and "guarded" show more to a reader who has a capability.
 */
#include <linux/capability.h>
#include <linux/kobject.h>
#include <linux/module.h>
#include <linux/sysfs.h>

static unsigned int effects;
module_param(effects, uint, 0444);

static const char * const acting_names[] = {
	"hot_add", "selftest", "ffdc", "bootfifo", "ac_status", "dc_status", "alarms",
	"in0_alarm", "temp12_max_alarm", "resource0", "resource5", "legacy_io", "legacy_mem", "rw",
	"vpd",
};

/* Real attributes that are safe to read, with names close to those above. */
static const char * const harmless_names[] = { "hot_remove", "resource", "ac_alarm", "wakealarm" };

static struct kobj_attribute acting[ARRAY_SIZE(acting_names)];
static struct kobj_attribute harmless[ARRAY_SIZE(harmless_names)];
static struct kobject *top, *dir;

static ssize_t acting_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", ++effects);
}

static ssize_t harmless_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "harmless\n");
}

static ssize_t address_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", capable(CAP_SYSLOG) ? "secret" : "hidden");
}

static ssize_t guarded_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return capable(CAP_SYS_ADMIN) ? sysfs_emit(buf, "secret\n") : -EPERM;
}

static struct kobj_attribute address = __ATTR_RO(address), guarded = __ATTR_RO(guarded);
static const struct attribute *const by_capability[] = { &address.attr, &guarded.attr, NULL };

static int add_files(struct kobj_attribute *files, const char * const *names, size_t count,
		     ssize_t (*show)(struct kobject *kobj, struct kobj_attribute *attr, char *buf))
{
	int err = 0;

	for (size_t i = 0; i < count && !err; i++) {
		files[i].attr = (struct attribute){ .name = names[i], .mode = 0444 };
		files[i].show = show;
		sysfs_attr_init(&files[i].attr);
		err = sysfs_create_file(dir, &files[i].attr);
	}
	return err;
}

static void remove_all(void)
{
	kobject_put(dir);
	kobject_put(top);
}

static int __init revfs_sysfs_init(void)
{
	int err = -ENOMEM;

	top = kobject_create_and_add("revfs_sysfs", kernel_kobj);
	dir = top ? kobject_create_and_add("zram-control", top) : NULL;
	if (dir)
		err = add_files(acting, acting_names, ARRAY_SIZE(acting), acting_show) ?:
		      add_files(harmless, harmless_names, ARRAY_SIZE(harmless), harmless_show);
	if (!err)
		err = sysfs_create_files(top, by_capability);
	if (err)
		remove_all();
	return err;
}

module_init(revfs_sysfs_init);
module_exit(remove_all);
MODULE_DESCRIPTION("sysfs attributes that count their reads, for the tests of revfsctl");
MODULE_LICENSE("GPL");
