// SPDX-License-Identifier: GPL-2.0
/*
 * A made-up fan, with typed values, an EEPROM that can be mapped, and a speed
 * that pollers can wait on.
 *
 *   mount -t revfs -o tree=fans none DIR
 */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/revfs.h>

struct fan {
	struct mutex lock;	/* keeps target and speed in step */
	u32 target, speed;
	bool enabled;
	char label[16];
	u8 *eeprom;
	struct revfs_node *speed_node;
};

static struct revfs_tree *fan_tree;
static struct platform_device *fan_device;

static int fan_set_target(struct revfs_node *node, void *variable, const void *new_value)
{
	struct fan *fan = container_of(variable, struct fan, target);

	if (!READ_ONCE(fan->enabled))
		return -EBUSY;
	WRITE_ONCE(fan->speed, *(const u32 *)new_value);
	/* A real driver would do this from its interrupt handler. */
	revfs_notify(fan->speed_node);
	return 0;
}

/* revfs keeps @pos and @len within the file's size. */
static ssize_t eeprom_read(struct revfs_file *file, void *buf, size_t len, loff_t pos)
{
	memcpy(buf, revfs_file_priv(file) + pos, len);
	return len;
}

static ssize_t eeprom_write(struct revfs_file *file, const void *buf, size_t len, loff_t pos)
{
	memcpy(revfs_file_priv(file) + pos, buf, len);
	return len;
}

static int eeprom_map(struct revfs_file *file, pgoff_t index, unsigned long *pfn)
{
	*pfn = page_to_pfn(virt_to_page(revfs_file_priv(file)));
	return 0;
}

static const struct revfs_file_ops eeprom_ops = {
	.read	= eeprom_read,
	.write	= eeprom_write,
	.map	= eeprom_map,
};

static int fan_add_files(struct revfs_node *dir, struct fan *fan)
{
	const struct revfs_desc files[] = {
		{ .name = "enabled", .mode = 0644,
		  .value = &(struct revfs_value){ .boolean = &fan->enabled } },
		{ .name = "label", .mode = 0644,
		  .value = &(struct revfs_value){ .string = fan->label,
						  .size = sizeof(fan->label) } },
		{ .name = "target", .mode = 0644,
		  .value = &(struct revfs_value){ .u32 = &fan->target, .max = 5000,
						  .change = fan_set_target,
						  .lock = &fan->lock } },
		{ .name = "eeprom", .mode = 0600, .ops = &eeprom_ops, .priv = fan->eeprom,
		  .size = PAGE_SIZE },
		{ }
	};

	return revfs_create_group(dir, &(struct revfs_group){ .files = files }, NULL);
}

static void fan_put_node(void *node)
{
	revfs_put(node);
}

static int fan_probe(struct platform_device *pdev)
{
	struct revfs_desc desc = { .name = "fan0", .mode = 0755, .flags = REVFS_HIDDEN };
	struct device *dev = &pdev->dev;
	struct revfs_node *dir;
	struct fan *fan;
	int err;

	fan = devm_kzalloc(dev, sizeof(*fan), GFP_KERNEL);
	if (!fan)
		return -ENOMEM;
	mutex_init(&fan->lock);
	fan->enabled = true;
	fan->eeprom = (u8 *)devm_get_free_pages(dev, GFP_KERNEL | __GFP_ZERO, 0);
	if (!fan->eeprom)
		return -ENOMEM;

	dir = revfs_create(revfs_tree_root(fan_tree), &desc);
	/* Held, since a callback may still notify it while the directory is being removed. */
	fan->speed_node = revfs_get(revfs_create_u32(dir, "speed", 0444, &fan->speed));
	err = devm_add_action_or_reset(dev, fan_put_node, fan->speed_node);
	/* Tied last, so that it is removed before anything that its files use is freed. */
	dir = devm_revfs_tie(dev, dir);
	if (!err)
		err = PTR_ERR_OR_ZERO(fan->speed_node) ?: fan_add_files(dir, fan);
	/* udev and the like see the directory whole, or not at all. */
	return err ?: revfs_publish(dir);
}

static struct platform_driver fan_driver = { .driver.name = "revfs-fan" };

static int __init fan_init(void)
{
	fan_tree = revfs_tree_create("fans", NULL, NULL);
	if (IS_ERR(fan_tree))
		return PTR_ERR(fan_tree);
	fan_device = platform_create_bundle(&fan_driver, fan_probe, NULL, 0, NULL, 0);
	if (IS_ERR(fan_device))
		revfs_tree_destroy(fan_tree);
	return PTR_ERR_OR_ZERO(fan_device);
}

static void __exit fan_exit(void)
{
	platform_device_unregister(fan_device);
	platform_driver_unregister(&fan_driver);
	revfs_tree_destroy(fan_tree);
}

module_init(fan_init);
module_exit(fan_exit);
MODULE_DESCRIPTION("A revfs provider for a made-up fan");
MODULE_LICENSE("GPL");
