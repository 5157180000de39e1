// SPDX-License-Identifier: GPL-2.0
/*
 * The puppet's classes.
 *
 *   "x"    one number, x
 *   ""     x, and one field of each sort that is treated differently
 *   "mount" the number= of the mount that it is read through
 *   "irq"  the same, under a spinlock that an interrupt takes too
 *   "widths" integers of every width, each named for its type
 *   "bucket" a histogram with no bound, whose sum is a; and a
 *   others the counters a and b, under the sort of lock that the class is named for
 */
#include <linux/delay.h>
#include <linux/irq_work.h>

#include "files.h"

#define X_FIELD REVFS_NAMED_FIELD("x", struct puppet_data, number, 0644, .arg = PUPPET_OMIT_X)

static umode_t puppet_mode(void *object, const struct revfs_field *field)
{
	unsigned int left_out = ((struct puppet_data *)object)->left_out;

	if (field->arg == PUPPET_OMIT_X && (left_out & PUPPET_READ_ONLY_X))
		return 0444;
	return field->arg & left_out ? 0 : field->mode;
}

static int puppet_refresh(void *object)
{
	atomic_inc(&puppet_counters[PUPPET_REFRESHES]);
	return 0;
}

static int puppet_gated_get(void *object, const struct revfs_field *field, void *value)
{
	*(int *)value = -5;
	return puppet_pass_gate() ?: -READ_ONCE(puppet_errno);
}

static int puppet_show_name(struct seq_file *m, struct revfs_file *file)
{
	seq_printf(m, "%s\n", revfs_file_field(file)->name);
	return 0;
}

static int puppet_gated_name(struct seq_file *m, struct revfs_file *file)
{
	return puppet_pass_gate() ?: puppet_show_name(m, file);
}

static const struct revfs_file_ops puppet_name_ops = { .show = puppet_show_name };
static const struct revfs_file_ops puppet_gated_name_ops = { .show = puppet_gated_name };

static const struct revfs_field puppet_x_fields[] = { X_FIELD, { } };

static const struct revfs_field puppet_stats_fields[] = {
	REVFS_FIELD(struct puppet_data, count, 0644, .counter = true, .unit = "things",
		    .help = "How many"),
	{ .name = "inner", .mode = 0444, .ops = &puppet_name_ops },
	{ }
};

static const struct revfs_field puppet_mixed_fields[] = {
	X_FIELD,
	REVFS_FIELD(struct puppet_data, label, 0644),
	REVFS_COMPUTED("gated", int, 0444, .get = puppet_gated_get, .arg = PUPPET_OMIT_GATED),
	REVFS_NAMED_FIELD("secret", struct puppet_data, a, 0400),
	REVFS_NAMED_FIELD("quiet", struct puppet_data, b, 0444, .no_dump = true),
	{ .name = "name", .mode = 0444, .ops = &puppet_name_ops },
	{ .name = "stats", .mode = 0755, .fields = puppet_stats_fields, .arg = PUPPET_OMIT_STATS },
	{ }
};

static const struct revfs_field puppet_callback_fields[] = {
	{ .name = "gated", .mode = 0444, .ops = &puppet_gated_name_ops },
	{ .name = "name", .mode = 0444, .ops = &puppet_name_ops },
	{ .name = "stats", .mode = 0755, .fields = puppet_stats_fields },
	{ }
};

static const struct revfs_field puppet_b_fields[] = {
	REVFS_FIELD(struct puppet_data, b, 0644),
	{ }
};

static const struct revfs_field puppet_pair_fields[] = {
	REVFS_FIELD(struct puppet_data, a, 0644),
	{ .name = "below", .mode = 0755, .fields = puppet_b_fields },
	{ }
};

#define WIDTH(member) REVFS_NAMED_FIELD(#member, struct puppet_data, widths.member, 0644)

static const struct revfs_field puppet_width_fields[] = {
	WIDTH(s8), WIDTH(u64[0]), WIDTH(u16), WIDTH(u64[1]), WIDTH(s32), WIDTH(u64[2]), WIDTH(u8),
	WIDTH(atomic64), WIDTH(u64[3]), WIDTH(s16), WIDTH(s64), WIDTH(u32), WIDTH(u64[4]),
	WIDTH(atomic), { }
};

static const u64 puppet_no_bounds[0];

static const struct revfs_field puppet_bucket_fields[] = {
	REVFS_NAMED_FIELD("bucket", struct puppet_data, widths.bucket, 0444,
			  REVFS_HISTOGRAM(puppet_no_bounds), REVFS_SUM(struct puppet_data, a)),
	REVFS_FIELD(struct puppet_data, a, 0644),
	{ }
};

static int puppet_number_get(void *object, const struct revfs_field *field, void *value)
{
	*(u32 *)value = puppet_number_of(revfs_hook_mount());
	return 0;
}

static int puppet_number_set(void *object, const struct revfs_field *field, void *value)
{
	char path[2];

	/* Like the mount, a path may be asked for under the class's lock. */
	if (IS_ERR(revfs_path(revfs_common_root(), path, sizeof(path))))
		return -EIO;
	return *(const u32 *)value == puppet_number_of(revfs_hook_mount()) ? 0 : -EXDEV;
}

static int puppet_mount_refresh(void *object)
{
	atomic_set(&puppet_counters[PUPPET_HOOK_NUMBER], puppet_number_of(revfs_hook_mount()));
	return 0;
}

struct puppet_irq {
	struct irq_work work;
	struct puppet_data *data;
};

static void puppet_irq_handler(struct irq_work *work)
{
	struct puppet_data *data = container_of(work, struct puppet_irq, work)->data;

	spin_lock(&data->spinlock);
	spin_unlock(&data->spinlock);
}

/* From now on, lockdep reports a lock under the object's that an interrupt could wait behind. */
static int puppet_irq_refresh(void *object)
{
	struct puppet_irq irq = { IRQ_WORK_INIT(puppet_irq_handler), object };

	irq_work_queue(&irq.work);
	irq_work_sync(&irq.work);
	return 0;
}

static const struct revfs_field puppet_mount_fields[] = {
	REVFS_BLOB(struct puppet_data, label, 0444),
	REVFS_COMPUTED("number", u32, 0644, .get = puppet_number_get, .set = puppet_number_set),
	{ }
};

#define LOCK(member) REVFS_LOCK(struct puppet_data, member)

static const struct revfs_class puppet_classes[] = {
	{ "mixed", puppet_mixed_fields, .mode = puppet_mode, .refresh = puppet_refresh },
	{ "x", puppet_x_fields, .mode = puppet_mode },
	{ "callbacks", puppet_callback_fields },
	{ "mount", puppet_mount_fields, .refresh = puppet_mount_refresh },
	{ "irq", puppet_mount_fields, .refresh = puppet_irq_refresh, .lock = LOCK(spinlock) },
	{ "widths", puppet_width_fields },
	{ "bucket", puppet_bucket_fields },
	{ "unlocked", puppet_pair_fields },
	{ "mutex", puppet_pair_fields, .lock = LOCK(lock) },
	{ "rwsem", puppet_pair_fields, .lock = LOCK(rwsem) },
	{ "spinlock", puppet_pair_fields, .lock = LOCK(spinlock) },
	{ "seqlock", puppet_pair_fields, .lock = LOCK(seqlock) },
	{ "seqcount", puppet_pair_fields, .seqcount = LOCK(seqcount) },
	{ "both", puppet_pair_fields, .lock = LOCK(spinlock), .seqcount = LOCK(seqcount) },
};

const struct revfs_class *puppet_class(const char *name)
{
	for (int i = 1; i < ARRAY_SIZE(puppet_classes); i++) {
		if (!strcmp(puppet_classes[i].name, name))
			return &puppet_classes[i];
	}
	return puppet_classes;
}

int puppet_update(struct revfs_node *object, unsigned int left_out)
{
	((struct puppet_data *)revfs_priv(object))->left_out = left_out;
	return revfs_update_object(object);
}

/* This takes every lock, so it serves every class. */
void puppet_tick(struct revfs_node *object, int times)
{
	struct puppet_data *data = revfs_priv(object);

	while (times--) {
		mutex_lock(&data->lock);
		down_write(&data->rwsem);
		spin_lock_irq(&data->spinlock);
		write_seqlock(&data->seqlock);
		write_seqcount_begin(&data->seqcount);
		WRITE_ONCE(data->a, data->a + 1);
		udelay(100);
		WRITE_ONCE(data->b, data->b + 1);
		write_seqcount_end(&data->seqcount);
		write_sequnlock(&data->seqlock);
		spin_unlock_irq(&data->spinlock);
		up_write(&data->rwsem);
		mutex_unlock(&data->lock);
		cond_resched();
	}
}
