/* SPDX-License-Identifier: GPL-2.0 */
#ifndef YARDSTICK_H
#define YARDSTICK_H

#include <linux/types.h>

struct dentry;

/* What every file shows; the harness expects it. */
#define YARDSTICK_VALUE		12345
/* What the fields of a mixed class show, since one of them is a u8. */
#define YARDSTICK_SMALL_VALUE	123

/* The classes of object, each named by the control file's verb for it. */
enum yardstick_class {
	YARDSTICK_NARROW = 'o',		/* 20 fields, all u64 */
	YARDSTICK_WIDE = 'w',		/* 1,000 such fields */
	YARDSTICK_MIXED = 'm',		/* 20 fields, with an int, a u16 and a u8 among the u64s */
	YARDSTICK_GUARDED = 'g',	/* the same, under a seqcount */
	YARDSTICK_EXPORTED = 'e',	/* 20 u64 counters, and a label */
	YARDSTICK_VARIED = 'v',		/* the same, but each object has its own 20 out of 40 */
};

/*
 * One way for a module to publish files. Directories are handles of the kind's
 * own type, and failure is an ERR_PTR or an errno. Calls never overlap.
 */
struct yardstick_kind {
	const char *name;
	void *(*make_root)(void);
	void *(*make_dir)(void *parent, const char *name);
	/* Optional: directories that are born with their files. remove_dir() removes them. */
	void *(*make_topology)(void *parent, const char *name);	/* has core_id */
	void *(*make_object)(void *parent, u32 id, enum yardstick_class class);	/* @id in hex */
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
int yardstick_drains_init(struct dentry *dir);
void yardstick_drains_exit(void);
void yardstick_objects_init(void);
void *yardstick_sysfs_object(void *parent, u32 id, enum yardstick_class class);
void *yardstick_revfs_object(void *parent, u32 id, enum yardstick_class class);
void *yardstick_revfs_topology(void *parent, const char *name);

#endif
