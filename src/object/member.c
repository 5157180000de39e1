// SPDX-License-Identifier: GPL-2.0
/* Reaching the members of a provider's struct, with their hooks and locks. All inside a call. */
#include <linux/sched/signal.h>

#include "object/class.h"

/* After this many tries that a writer has disturbed, a reader takes the writers' lock. */
#define REVFS_SEQCOUNT_TRIES	4

void revfs_object_members(struct revfs_object *object, struct revfs_members *members)
{
	const struct revfs_layout *layout = object->level->layout;
	void *data = object->dir.priv;

	*members = (struct revfs_members){
		.data = data,
		.node = revfs_top_of(object),
		.lock_type = layout->lock.type,
		.lock = data + layout->lock.offset,
		.seqcount = layout->seqcount.type ? data + layout->seqcount.offset : NULL,
		.reads_lock = layout->reads_lock,
	};
}

/* Take the class's lock, if it has one, for @file. *@flags is for revfs_unlock_members(). */
static int revfs_lock_members(const struct revfs_members *members, const struct revfs_file *file,
			      bool write, unsigned long *flags)
{
	void *lock = members->lock;

	*flags = 0;
	switch (members->lock_type) {
	case REVFS_LOCK_MUTEX:
		return mutex_lock_killable(lock);
	case REVFS_LOCK_RWSEM:
		return write ? down_write_killable(lock) : down_read_killable(lock);
	case REVFS_LOCK_SPINLOCK:
		spin_lock_irqsave((spinlock_t *)lock, *flags);
		break;
	case REVFS_LOCK_RWLOCK:
		if (write)
			write_lock_irqsave((rwlock_t *)lock, *flags);
		else
			read_lock_irqsave((rwlock_t *)lock, *flags);
		break;
	case REVFS_LOCK_RAW_SPINLOCK:
		raw_spin_lock_irqsave((raw_spinlock_t *)lock, *flags);
		break;
	default:
		return 0;
	}
	__release(lock);
	/* With PREEMPT_RT the others sleep, and other tasks run on the CPU meanwhile. */
	if (!IS_ENABLED(CONFIG_PREEMPT_RT) || members->lock_type == REVFS_LOCK_RAW_SPINLOCK)
		__this_cpu_write(revfs_spinlocked_file, file);
	return 0;
}

static void revfs_unlock_members(const struct revfs_members *members, bool write,
				 unsigned long flags)
{
	void *lock = members->lock;

	switch (members->lock_type) {
	case REVFS_LOCK_MUTEX:
		mutex_unlock(lock);
		break;
	case REVFS_LOCK_RWSEM:
		if (write)
			up_write(lock);
		else
			up_read(lock);
		break;
	case REVFS_LOCK_SPINLOCK:
		this_cpu_write(revfs_spinlocked_file, NULL);
		__acquire(lock);
		spin_unlock_irqrestore(lock, flags);
		break;
	case REVFS_LOCK_RWLOCK:
		this_cpu_write(revfs_spinlocked_file, NULL);
		__acquire(lock);
		if (write)
			write_unlock_irqrestore((rwlock_t *)lock, flags);
		else
			read_unlock_irqrestore((rwlock_t *)lock, flags);
		break;
	case REVFS_LOCK_RAW_SPINLOCK:
		this_cpu_write(revfs_spinlocked_file, NULL);
		__acquire(lock);
		raw_spin_unlock_irqrestore((raw_spinlock_t *)lock, flags);
	}
}

/* If the class has both a lock and a seqcount, a store is a write section of the seqcount. */
static void revfs_begin_store(const struct revfs_members *members, unsigned long *flags)
{
	if (!members->lock_type || !members->seqcount)
		return;
	/* The provider may have readers in interrupts, which would spin for ever on this CPU. */
	local_irq_save(*flags);
	write_seqcount_begin(members->seqcount);
}

static void revfs_end_store(const struct revfs_members *members, unsigned long flags)
{
	if (!members->lock_type || !members->seqcount)
		return;
	write_seqcount_end(members->seqcount);
	local_irq_restore(flags);
}

/*
 * Run @read so that it sees the object at one moment, if the class allows that. It
 * may be run more than once. The caller is inside a call of @file.
 */
int revfs_members_read(const struct revfs_members *members, const struct revfs_file *file,
		       int (*read)(const struct revfs_members *members, void *arg), void *arg)
{
	seqcount_t *seqcount = members->reads_lock ? NULL : members->seqcount;
	bool has_lock = members->lock_type;
	unsigned long flags;
	int err = 0;

	/* read_seqcount_begin() would spin unkillably until a write ended, however long. */
	for (unsigned int tries = 0; seqcount && !(has_lock && tries == REVFS_SEQCOUNT_TRIES);
	     tries++) {
		unsigned int start = raw_read_seqcount(seqcount);

		if (!(start & 1))
			err = read(members, arg);
		if (!read_seqcount_retry(seqcount, start & ~1))
			return err;
		if (revfs_is_gone(file))
			return -ENODEV;
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	if (!has_lock)
		return read(members, arg);
	err = revfs_lock_members(members, file, false, &flags);
	if (err)
		return err;
	err = read(members, arg);
	revfs_unlock_members(members, false, flags);
	return err;
}

/* The holder of a field's variable, under RCU; NULL if it is behind a pointer that is NULL. */
static void *revfs_locate(const struct revfs_members *members, const struct revfs_format *format)
{
	if (format->storage == REVFS_IN_OBJECT)
		return members->data;
	return rcu_dereference(*(void __rcu __force **)(members->data + format->offset));
}

/* Copy what the field's get hook does not give. */
static int revfs_fetch_stored(const struct revfs_members *members,
			      const struct revfs_class_entry *entry, bool sum_only, void *value)
{
	const struct revfs_format *format = &entry->format;
	const void *holder;

	rcu_read_lock();
	holder = revfs_locate(members, format);
	if (holder && format->has_sum)
		revfs_fetch_sum(format, holder, value);
	if (holder && !sum_only) {
		if (entry->needs_lock) {
			spin_lock(&members->node->lock);
			revfs_fetch(format, holder, value);
			spin_unlock(&members->node->lock);
		} else {
			revfs_fetch(format, holder, value);
		}
	}
	rcu_read_unlock();
	/* A string, a mask or a per-CPU sum that is not there is empty. */
	return !holder && format->storage == REVFS_IN_POINTEE ? -ENODATA : 0;
}

/* Get a field's value, inside revfs_members_read(). @value has entry->value_size bytes. */
int revfs_member_fetch(const struct revfs_members *members, const struct revfs_class_entry *entry,
		       void *value)
{
	const struct revfs_field *field = entry->field;

	memset(value, 0, entry->value_size);
	if (!field->get)
		return revfs_fetch_stored(members, entry, false, value);
	if (entry->format.has_sum)
		revfs_fetch_stored(members, entry, true, value);
	return min(field->get(members->data, field, value), 0);
}

/* Check that there is a variable to store @value in, and give @value its bits that have no name. */
static int revfs_prepare_store(const struct revfs_members *members,
			       const struct revfs_format *format, void *value)
{
	const void *holder;
	u64 old;

	rcu_read_lock();
	holder = revfs_locate(members, format);
	if (holder && format->flag_set) {
		old = revfs_load(format->type, holder + revfs_variable_offset(format));
		revfs_value_set(format, value, 0, revfs_value_get(format, value, 0) |
				(old & ~revfs_named_bits(format)));
	}
	rcu_read_unlock();
	return holder ? 0 : -ENODATA;
}

/* This follows a pointer anew, because the set hook has run outside RCU. */
static int revfs_finish_store(const struct revfs_members *members,
			      const struct revfs_class_entry *entry, const void *value)
{
	unsigned long flags = 0;
	void *holder;

	rcu_read_lock();
	holder = revfs_locate(members, &entry->format);
	if (holder && entry->needs_lock) {
		spin_lock(&members->node->lock);
		revfs_assign(&entry->format, holder, value);
		spin_unlock(&members->node->lock);
	} else if (holder) {
		revfs_begin_store(members, &flags);
		revfs_assign(&entry->format, holder, value);
		revfs_end_store(members, flags);
	}
	rcu_read_unlock();
	return holder ? 0 : -ENODATA;
}

static int revfs_store_locked(const struct revfs_members *members,
			      const struct revfs_class_entry *entry, void *value)
{
	const struct revfs_field *field = entry->field;
	bool stored = entry->format.storage != REVFS_NOT_STORED;
	int err = stored ? revfs_prepare_store(members, &entry->format, value) : 0;

	if (!err && field->set)
		err = min(field->set(members->data, field, value), 0);
	if (err || !stored)
		return err;
	return revfs_finish_store(members, entry, value);
}

/* Offer a valid @value to the field's hook, and store it. */
int revfs_member_store(const struct revfs_members *members, const struct revfs_file *file,
		       const struct revfs_class_entry *entry, void *value)
{
	unsigned long flags;
	int err = revfs_lock_members(members, file, true, &flags);

	if (err)
		return err;
	err = revfs_store_locked(members, entry, value);
	revfs_unlock_members(members, true, flags);
	return err;
}

/* A blob field is an ordinary binary file, whose callbacks are the functions below. */
struct revfs_blob_copy {
	void *to;
	const void *from;
	size_t len;
};

static int revfs_copy_blob(const struct revfs_members *members, void *arg)
{
	const struct revfs_blob_copy *copy = arg;

	/* If the class has no lock, the provider may be changing the bytes. */
	data_race(memcpy(copy->to, copy->from, copy->len));
	return 0;
}

static void *revfs_blob_member(struct revfs_file *file, loff_t pos)
{
	return revfs_file_priv(file) + revfs_file_field(file)->offset + pos;
}

static ssize_t revfs_blob_field_read(struct revfs_file *file, void *buf, size_t len, loff_t pos)
{
	struct revfs_blob_copy copy = { buf, revfs_blob_member(file, pos), len };
	struct revfs_object *dir = revfs_object_of_field(file->node);
	struct revfs_members members;
	int err = 0;

	revfs_object_members(dir, &members);
	if (dir->level->entries[revfs_lazy_index(file->node->cookie)].refreshed)
		err = revfs_refresh_object(dir);
	if (!err)
		err = revfs_members_read(&members, file, revfs_copy_blob, &copy);
	return err ? err : (ssize_t)len;
}

static ssize_t revfs_blob_field_write(struct revfs_file *file, const void *buf, size_t len,
				      loff_t pos)
{
	struct revfs_blob_copy copy = { revfs_blob_member(file, pos), buf, len };
	unsigned long lock_flags, flags = 0;
	struct revfs_members members;
	int err;

	revfs_object_members(revfs_object_of_field(file->node), &members);
	err = revfs_lock_members(&members, file, true, &lock_flags);
	if (err)
		return err;
	revfs_begin_store(&members, &flags);
	revfs_copy_blob(&members, &copy);
	revfs_end_store(&members, flags);
	revfs_unlock_members(&members, true, lock_flags);
	revfs_notify(file->node);
	return len;
}

const struct revfs_file_ops revfs_blob_field_ops = {
	.read	= revfs_blob_field_read,
	.write	= revfs_blob_field_write,
};
