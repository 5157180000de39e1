// SPDX-License-Identifier: GPL-2.0
/* Copying between a provider's variable and a private value. */
#include "object/format.h"

/* The size of one element of a variable. */
size_t revfs_type_size(enum revfs_type type)
{
	static const size_t sizes[] = {
		[REVFS_TYPE_NONE] = 1, [REVFS_TYPE_U8] = 1, [REVFS_TYPE_S8] = 1,
		[REVFS_TYPE_U16] = 2, [REVFS_TYPE_S16] = 2,
		[REVFS_TYPE_U32] = 4, [REVFS_TYPE_S32] = 4, [REVFS_TYPE_ATOMIC] = 4,
		[REVFS_TYPE_U64] = 8, [REVFS_TYPE_S64] = 8, [REVFS_TYPE_ATOMIC64] = 8,
		[REVFS_TYPE_BOOL] = 1, [REVFS_TYPE_PERCPU_COUNTER] = sizeof(struct percpu_counter),
	};

	return type < ARRAY_SIZE(sizes) ? sizes[type] : 1;
}

/* The type of one element of a value. */
enum revfs_type revfs_value_type(const struct revfs_format *format)
{
	if (format->wide_sum)
		return revfs_is_signed(format->type) ? REVFS_TYPE_S64 : REVFS_TYPE_U64;
	if (format->type == REVFS_TYPE_ATOMIC)
		return REVFS_TYPE_S32;
	if (format->type == REVFS_TYPE_ATOMIC64 || format->type == REVFS_TYPE_PERCPU_COUNTER)
		return REVFS_TYPE_S64;
	return format->type;
}

size_t revfs_value_size(const struct revfs_format *format)
{
	size_t size = format->elements * revfs_type_size(revfs_value_type(format));

	return round_up(size, sizeof(u64)) + format->has_sum * sizeof(u64);
}

u64 *revfs_value_sum(const struct revfs_format *format, const void *value)
{
	return (u64 *)(value + revfs_value_size(format)) - 1;
}

u64 revfs_load_any(enum revfs_type type, const void *variable)
{
	switch (type) {
	case REVFS_TYPE_U8:
	case REVFS_TYPE_BOOL:
		return READ_ONCE(*(const u8 *)variable);
	case REVFS_TYPE_U16:
		return READ_ONCE(*(const u16 *)variable);
	case REVFS_TYPE_U32:
		return READ_ONCE(*(const u32 *)variable);
	case REVFS_TYPE_S8:
		return READ_ONCE(*(const s8 *)variable);
	case REVFS_TYPE_S16:
		return READ_ONCE(*(const s16 *)variable);
	case REVFS_TYPE_S32:
		return READ_ONCE(*(const s32 *)variable);
	case REVFS_TYPE_ATOMIC:
		return atomic_read(variable);
	case REVFS_TYPE_ATOMIC64:
		return atomic64_read(variable);
	case REVFS_TYPE_PERCPU_COUNTER:
		return percpu_counter_sum((struct percpu_counter *)variable);
	default:
		return READ_ONCE(*(const u64 *)variable);
	}
}

static void revfs_store_any(enum revfs_type type, void *variable, u64 number)
{
	size_t size = revfs_type_size(type);

	if (type == REVFS_TYPE_ATOMIC)
		atomic_set(variable, number);
	else if (type == REVFS_TYPE_ATOMIC64)
		atomic64_set(variable, number);
	else if (size == 1)
		WRITE_ONCE(*(u8 *)variable, number);
	else if (size == 2)
		WRITE_ONCE(*(u16 *)variable, number);
	else if (size == 4)
		WRITE_ONCE(*(u32 *)variable, number);
	else
		WRITE_ONCE(*(u64 *)variable, number);
}

u64 revfs_value_get(const struct revfs_format *format, const void *value, unsigned int index)
{
	enum revfs_type type = revfs_value_type(format);

	return revfs_load(type, value + index * revfs_type_size(type));
}

void revfs_value_set(const struct revfs_format *format, void *value, unsigned int index, u64 number)
{
	enum revfs_type type = revfs_value_type(format);

	revfs_store_any(type, value + index * revfs_type_size(type), number);
}

static u64 revfs_load_whole(const struct revfs_format *format, enum revfs_type type,
			    const void *holder, size_t offset)
{
	const struct u64_stats_sync *sync = holder + format->sync_offset;
	unsigned int start;
	u64 number;

	if (!revfs_is_wide(type) || !format->has_sync)
		return revfs_load(type, holder + offset);
	do {
		start = u64_stats_fetch_begin(sync);
		number = revfs_load(type, holder + offset);
	} while (u64_stats_fetch_retry(sync, start));
	return number;
}

/* The number at @offset in @holder; or for a per-CPU format, the sum over all CPUs' holders. */
static u64 revfs_load_held(const struct revfs_format *format, enum revfs_type type,
			   const void *holder, size_t offset)
{
	const void __percpu *holders = (const void __percpu __force *)holder;
	u64 sum = 0;
	int cpu;

	if (format->storage != REVFS_PER_CPU)
		return revfs_load_whole(format, type, holder, offset);
	for_each_possible_cpu(cpu)
		sum += revfs_load_whole(format, type, per_cpu_ptr(holders, cpu), offset);
	return sum;
}

/* The size of a variable that is not a number. A cpumask may be shorter than its type. */
static size_t revfs_variable_size(const struct revfs_format *format)
{
	if (format->type == REVFS_TYPE_CPUMASK)
		return BITS_TO_LONGS(nr_cpu_ids) * sizeof(long);
	return format->elements;
}

/* Copy the variable in @holder to @value, which starts as zero. */
void revfs_fetch(const struct revfs_format *format, const void *holder, void *value)
{
	size_t size = revfs_type_size(format->type), offset = revfs_variable_offset(format);

	if (!revfs_is_number(format->type)) {
		const void *variable = holder + offset;

		size = revfs_variable_size(format);
		if (format->type == REVFS_TYPE_STRING)
			/* A string behind a pointer has no more bytes than it uses. */
			size = data_race(strnlen(variable, format->elements));
		/* Without a lock, the provider may be changing it. */
		data_race(memcpy(value, variable, size));
		return;
	}
	for (unsigned int i = 0; i < format->elements; i++, offset += size)
		revfs_value_set(format, value, i,
				revfs_load_held(format, format->type, holder, offset));
}

void revfs_fetch_sum(const struct revfs_format *format, const void *holder, void *value)
{
	*revfs_value_sum(format, value) =
		revfs_load_held(format, format->sum_type, holder, format->sum_offset);
}

/* Copy @value to the variable in @holder. A string keeps its NUL, whatever a hook has done. */
void revfs_assign(const struct revfs_format *format, void *holder, const void *value)
{
	void *variable = holder + revfs_variable_offset(format);
	size_t size = revfs_type_size(format->type);

	if (format->type == REVFS_TYPE_STRING) {
		strscpy(variable, value, format->elements);
	} else if (!revfs_is_number(format->type)) {
		memcpy(variable, value, revfs_variable_size(format));
	} else {
		for (unsigned int i = 0; i < format->elements; i++, variable += size)
			revfs_store_any(format->type, variable, revfs_value_get(format, value, i));
	}
}
