/* SPDX-License-Identifier: GPL-2.0 */
#ifndef YARDSTICK_H
#define YARDSTICK_H

#include <linux/types.h>

struct dentry;

/* What every file shows; the harness expects it. */
#define YARDSTICK_VALUE		12345

enum yardstick_class {
	YARDSTICK_NO_CLASS,	/* a plain directory */
	YARDSTICK_TOPOLOGY,	/* core_id */
	YARDSTICK_NARROW,	/* value00 to value19 */
	YARDSTICK_WIDE,		/* value00 to value999 */
};

/*
 * One way for a module to publish files. Directories are handles of the kind's
 * own type, and failure is an ERR_PTR or an errno. Calls never overlap.
 */
struct yardstick_kind {
	const char *name;
	void *(*make_root)(void);
	void *(*make_dir)(void *parent, const char *name);
	/* Optional: a directory that is born with its files. remove_dir() removes it. */
	void *(*make_object)(void *parent, const char *name, enum yardstick_class class);
	int (*make_file)(void *dir, const char *name);
	int (*remove_file)(void *dir, const char *name);
	void (*remove_dir)(void *dir);	/* children first; files go with their directory */
	void (*remove_root)(void *root);
};

#define YARDSTICK_KINDS		5

extern const struct yardstick_kind yardstick_kinds[YARDSTICK_KINDS];

int yardstick_control_init(void);
void yardstick_control_exit(void);
int yardstick_floor_init(void);
void yardstick_floor_exit(void);
void yardstick_copy_init(struct dentry *dir);
void yardstick_objects_init(void);
void *yardstick_sysfs_object(void *parent, const char *name, enum yardstick_class class);
void *yardstick_revfs_object(void *parent, const char *name, enum yardstick_class class);

#endif
