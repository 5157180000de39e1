// SPDX-License-Identifier: GPL-2.0
/* The benchmark's contestants that need kernel code. */
#include <linux/module.h>

#include "yardstick.h"

static int __init yardstick_init(void)
{
	int err = yardstick_floor_init();

	if (err)
		return err;
	yardstick_objects_init();
	err = yardstick_control_init();
	if (err)
		yardstick_floor_exit();
	return err;
}

static void __exit yardstick_exit(void)
{
	yardstick_control_exit();
	yardstick_floor_exit();
}

module_init(yardstick_init);
module_exit(yardstick_exit);
MODULE_DESCRIPTION("Trees and do-nothing filesystems to measure revfs against");
MODULE_LICENSE("GPL");
