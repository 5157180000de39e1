/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_PUPPET_FILES_H
#define SELFTESTS_PUPPET_FILES_H

#include <linux/revfs.h>

#include "puppet.h"

struct puppet_data {
	u32 number;		/* first, so that revfs_priv() is the struct for every kind */
	struct mutex lock;	/* bytes and len */
	char *bytes;
	size_t len;
	struct list_head entry;

	/* For an object: */
	u64 a, b;		/* equal, except while a tick holds the locks */
	u32 count;
	char label[8];
	unsigned int left_out;	/* PUPPET_OMIT_* */
	spinlock_t spinlock;
	struct rw_semaphore rwsem;
	seqlock_t seqlock;
	seqcount_t seqcount;
	struct {
		u64 u64[5], bucket[1];
		s64 s64;
		u32 u32;
		s32 s32;
		u16 u16;
		s16 s16;
		u8 u8;
		s8 s8;
		atomic_t atomic;
		atomic64_t atomic64;
	} widths;
};

extern atomic_t puppet_counters[PUPPET_COUNTERS];
extern const struct revfs_tree_ops puppet_tree_ops;
extern int puppet_errno;

void puppet_set_gate(bool closed);
int puppet_pass_gate(void);
struct revfs_node *puppet_create_file(struct revfs_node *parent, struct revfs_desc *desc,
				      enum puppet_kind kind, const char *text);
void puppet_free_data(struct puppet_data *data);
void puppet_free_all_data(void);

int puppet_mkdir(struct revfs_node *parent, struct revfs_node *dir, const char *name);
int puppet_rmdir(struct revfs_node *dir);
int puppet_rename(struct revfs_node *node, struct revfs_node *parent, const char *name);

/* rich.c */
extern const struct revfs_tree_ops puppet_rich_tree_ops;
u32 puppet_number_of(struct revfs_mount *mount);

static inline const void *puppet_tag(long number)
{
	return (const void *)number;
}

/* objects.c */
const struct revfs_class *puppet_class(const char *name);
int puppet_update(struct revfs_node *object, unsigned int left_out);
void puppet_tick(struct revfs_node *object, int times);

#endif /* SELFTESTS_PUPPET_FILES_H */
