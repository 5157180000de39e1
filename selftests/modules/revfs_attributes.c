// SPDX-License-Identifier: GPL-2.0
/*
 * Real sysfs attributes in /sys/kernel/revfs_attributes, written as a driver would
 * write them, for a view to be compared with. One process uses them at a time.
 */
#include <linux/kobject.h>
#include <linux/module.h>
#include <linux/sysfs.h>

#define BINARY_SIZE	6000

struct text {
	struct kobj_attribute attr;
	int error;
	bool keep;
	char value[PAGE_SIZE];
};

static struct kobject *dir;
static char bytes[BINARY_SIZE];

static ssize_t text_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	struct text *text = container_of(attr, struct text, attr);

	return text->error ?: sysfs_emit(buf, "%s\n", text->value);
}

static ssize_t text_store(struct kobject *kobj, struct kobj_attribute *attr, const char *buf,
			  size_t len)
{
	struct text *text = container_of(attr, struct text, attr);

	if (!text->error && !text->keep) {
		strscpy(text->value, buf, min(strcspn(buf, "\n") + 1, sizeof(text->value)));
		sysfs_notify(kobj, NULL, attr->attr.name);
	}
	return text->error ?: len;
}

#define TEXT(name, mode, ...) \
	{ __ATTR(name, mode, text_show, text_store), .value = "0", __VA_ARGS__ }

static struct text texts[] = {
	TEXT(plain, 0644),
	TEXT(read_only, 0444),
	TEXT(write_only, 0200),
	TEXT(failing, 0644, .error = -EIO),
	TEXT(kept, 0644, .keep = true),
};

/* The attribute argument has become const in newer kernels, so its type is left open. */
static ssize_t binary_read(struct file *filp, struct kobject *kobj, void *attr, char *buf,
			   loff_t pos, size_t len)
{
	memcpy(buf, bytes + pos, len);
	return len;
}

static ssize_t binary_write(struct file *filp, struct kobject *kobj, void *attr, char *buf,
			    loff_t pos, size_t len)
{
	memcpy(bytes + pos, buf, len);
	sysfs_notify(kobj, NULL, "binary");
	return len;
}

static struct bin_attribute binary = {
	.attr	= { .name = "binary", .mode = 0644 },
	.size	= BINARY_SIZE,
	.read	= (void *)binary_read,
	.write	= (void *)binary_write,
};

static int __init revfs_attributes_init(void)
{
	int err;

	dir = kobject_create_and_add(KBUILD_MODNAME, kernel_kobj);
	err = dir ? sysfs_create_bin_file(dir, &binary) : -ENOMEM;
	for (size_t i = 0; i < ARRAY_SIZE(texts) && !err; i++)
		err = sysfs_create_file(dir, &texts[i].attr.attr);
	if (err)
		kobject_put(dir);
	return err;
}

static void __exit revfs_attributes_exit(void)
{
	kobject_put(dir);
}

module_init(revfs_attributes_init);
module_exit(revfs_attributes_exit);
MODULE_DESCRIPTION("sysfs attributes for a revfs view to be compared with");
MODULE_LICENSE("GPL");
