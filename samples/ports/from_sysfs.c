// SPDX-License-Identifier: GPL-2.0
/* One device, published as "pump0" both in /sys/devices and in revfs's common tree. */
#include <linux/device.h>
#include <linux/module.h>
#include <linux/revfs.h>

struct pump {
	struct mutex lock;	/* the rest */
	unsigned int rate;
	u64 litres;
};

/* With sysfs: */
static ssize_t rate_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct pump *pump = dev_get_drvdata(dev);

	return sysfs_emit(buf, "%u\n", READ_ONCE(pump->rate));
}

static ssize_t rate_store(struct device *dev, struct device_attribute *attr, const char *buf,
			  size_t count)
{
	struct pump *pump = dev_get_drvdata(dev);
	unsigned int rate;
	int err = kstrtouint(buf, 10, &rate);

	if (err)
		return err;
	if (rate < 1 || rate > 500)
		return -ERANGE;
	mutex_lock(&pump->lock);
	WRITE_ONCE(pump->rate, rate);
	mutex_unlock(&pump->lock);
	return count;
}
static DEVICE_ATTR_RW(rate);

static ssize_t litres_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct pump *pump = dev_get_drvdata(dev);
	u64 litres;

	mutex_lock(&pump->lock);
	litres = pump->litres;
	mutex_unlock(&pump->lock);
	return sysfs_emit(buf, "%llu\n", litres);
}
static DEVICE_ATTR_RO(litres);

static struct attribute *pump_attrs[] = { &dev_attr_rate.attr, &dev_attr_litres.attr, NULL };
static const struct attribute_group pump_group = { .attrs = pump_attrs };

static int pump_add_to_sysfs(struct device *dev)
{
	return devm_device_add_group(dev, &pump_group);
}

/* With revfs: */
static const struct revfs_field pump_fields[] = {
	REVFS_FIELD(struct pump, rate, 0644, .min = 1, .max = 500),
	REVFS_FIELD(struct pump, litres, 0444, .counter = true),
	{ }
};

static const struct revfs_class pump_class = {
	.name = "pump", .fields = pump_fields, .lock = REVFS_LOCK(struct pump, lock),
};

static int pump_add_to_revfs(struct device *dev)
{
	struct revfs_node *dir = revfs_create_object(revfs_common_root(), &pump_class,
						     dev_get_drvdata(dev), "%s", dev_name(dev));

	return PTR_ERR_OR_ZERO(devm_revfs_tie(dev, dir));
}

/* The module: */
static struct pump pump0 = { .lock = __MUTEX_INITIALIZER(pump0.lock), .rate = 20, .litres = 1234 };
static struct device *pump_device;

static int __init pump_init(void)
{
	int err;

	pump_device = root_device_register("pump0");
	if (IS_ERR(pump_device))
		return PTR_ERR(pump_device);
	dev_set_drvdata(pump_device, &pump0);
	err = pump_add_to_sysfs(pump_device) ?: pump_add_to_revfs(pump_device);
	if (err)
		root_device_unregister(pump_device);
	return err;
}

static void __exit pump_exit(void)
{
	root_device_unregister(pump_device);
}

module_init(pump_init);
module_exit(pump_exit);
MODULE_DESCRIPTION("A port from sysfs to revfs");
MODULE_LICENSE("GPL");
