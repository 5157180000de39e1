/* SPDX-License-Identifier: GPL-2.0 */
/* How the macros of <linux/revfs_class.h> learn a member's type. Providers use nothing here. */
#ifndef _LINUX_REVFS_TYPES_H
#define _LINUX_REVFS_TYPES_H

#include <linux/atomic.h>
#include <linux/cpumask.h>
#include <linux/percpu_counter.h>
#include <linux/refcount.h>
#include <linux/stringify.h>
#include <linux/types.h>
#include <linux/u64_stats_sync.h>
#include <asm/local.h>
#include <asm/local64.h>

/* The type of a member, or of each of its elements. REVFS_FIELD() and its kin set it. */
enum revfs_type {
	REVFS_TYPE_NONE,
	REVFS_TYPE_U8,
	REVFS_TYPE_U16,
	REVFS_TYPE_U32,
	REVFS_TYPE_U64,
	REVFS_TYPE_S8,
	REVFS_TYPE_S16,
	REVFS_TYPE_S32,
	REVFS_TYPE_S64,
	REVFS_TYPE_BOOL,
	REVFS_TYPE_ATOMIC,
	REVFS_TYPE_ATOMIC64,
	REVFS_TYPE_PERCPU_COUNTER,
	REVFS_TYPE_STRING,
	REVFS_TYPE_BITMAP,
	REVFS_TYPE_CPUMASK,
	REVFS_TYPE_BLOB,
};

/* Where a field's value is kept. REVFS_FIELD() and its kin set it. */
enum revfs_storage {
	REVFS_IN_OBJECT,
	REVFS_BEHIND_POINTER,
	REVFS_PER_CPU,
	REVFS_NOT_STORED,
	REVFS_IN_POINTEE,
};

#define __revfs_member(stype, member)	(((stype *)0)->member)

/* Is 0, or stops the compiler with @why. */
#define __revfs_require(condition, why) \
	(0 * sizeof(struct { _Static_assert(condition, "revfs: " why); int unused; }))

#ifdef __CHECKER__
/* sparse has no __builtin_classify_type(), so the types are left to the compiler. */
#define __revfs_is_pointer(...)		false
#define __revfs_is_array(...)		false
#define __revfs_is_bitmap(...)		true
#define __revfs_is_read_only(...)	false
#define __revfs_struct_size(...)	0
#define __revfs_type_of(...)		REVFS_TYPE_U8

/* But only sparse can recognise a type such as __be32, which revfs would show unswapped. */
#define __revfs_is_of(x, type) _Generic(x, type : 1, type * : 1, const type * : 1, default : 0)
#define __revfs_has_byte_order(x)							\
	(__revfs_is_of(x, __be16) + __revfs_is_of(x, __be32) + __revfs_is_of(x, __be64) + \
	 __revfs_is_of(x, __le16) + __revfs_is_of(x, __le32) + __revfs_is_of(x, __le64))
/* Likewise a pointer that is per CPU and should not be, or the other way round. */
#define __revfs_is_percpu(p) \
	__builtin_types_compatible_p(typeof(p), typeof(*(p)) __percpu *)
#define __revfs_is_astray(p, per_cpu)	(__revfs_is_percpu(p) != (per_cpu))
#else
#define __revfs_has_byte_order(...)	false
#define __revfs_is_astray(...)		false

/* The comma turns an array into a pointer, and leaves any other type as it is. */
#define __revfs_decays(x)	(__builtin_classify_type(x) == __builtin_classify_type(""))
#define __revfs_is_pointer(x)	(__revfs_decays(x) && __same_type(x, ((void)0, x)))
#define __revfs_is_array(x)	(__revfs_decays(x) && !__revfs_is_pointer(x))
#define __revfs_is_bitmap(x) \
	_Generic(x, unsigned long * : __revfs_is_array(x), default : false)
/* The first element of an array; anything else is its own element. */
#define __revfs_element(x)	(*__builtin_choose_expr(__revfs_is_array(x), (x), &(x)))

/* The size of the struct that @p points to, or 0 if it points to anything else. */
#define __revfs_pointee(p)	(*_Generic(p, void * : "", default : (p)))
#define __revfs_struct_size(p)							\
	(__builtin_classify_type(__revfs_pointee(p)) ==				\
	 __builtin_classify_type(*(atomic_t *)0) ? sizeof(__revfs_pointee(p)) : 0)

#define __REVFS_LONG(type32, type64)	(BITS_PER_LONG == 64 ? (type64) : (type32))
#define __REVFS_CHAR			((char)-1 > 0 ? REVFS_TYPE_U8 : REVFS_TYPE_S8)
#define __revfs_unless_array(x, type)	(__revfs_is_array(x) ? REVFS_TYPE_NONE : (type))

/* A pointer to a number has no type here: it could be an array, or be per CPU. */
#define __revfs_type_of(x) _Generic(__revfs_element(x),				\
	u8 : REVFS_TYPE_U8, u16 : REVFS_TYPE_U16, u32 : REVFS_TYPE_U32, u64 : REVFS_TYPE_U64, \
	s8 : REVFS_TYPE_S8, s16 : REVFS_TYPE_S16, s32 : REVFS_TYPE_S32, s64 : REVFS_TYPE_S64, \
	unsigned long : __REVFS_LONG(REVFS_TYPE_U32, REVFS_TYPE_U64),		\
	long : __REVFS_LONG(REVFS_TYPE_S32, REVFS_TYPE_S64), bool : REVFS_TYPE_BOOL, \
	atomic_t : REVFS_TYPE_ATOMIC, atomic64_t : REVFS_TYPE_ATOMIC64,		\
	local_t : __REVFS_LONG(REVFS_TYPE_ATOMIC, REVFS_TYPE_ATOMIC64),		\
	local64_t : REVFS_TYPE_ATOMIC64, u64_stats_t : REVFS_TYPE_U64,		\
	refcount_t : REVFS_TYPE_ATOMIC, struct percpu_counter : REVFS_TYPE_PERCPU_COUNTER, \
	char : __revfs_is_array(x) ? REVFS_TYPE_STRING : __REVFS_CHAR,		\
	char * : __revfs_unless_array(x, REVFS_TYPE_STRING),			\
	const char * : __revfs_unless_array(x, REVFS_TYPE_STRING),		\
	struct cpumask * : __revfs_unless_array(x, REVFS_TYPE_CPUMASK),		\
	const struct cpumask * : __revfs_unless_array(x, REVFS_TYPE_CPUMASK),	\
	struct cpumask : REVFS_TYPE_CPUMASK, default : REVFS_TYPE_NONE)

#define __revfs_is_read_only(x) \
	_Generic(__revfs_element(x), u64_stats_t : true, refcount_t : true, default : false)
#endif /* __CHECKER__ */

#define __revfs_is_countable(x) \
	(__revfs_type_of(x) != REVFS_TYPE_NONE && __revfs_type_of(x) <= REVFS_TYPE_ATOMIC64)
#define __revfs_is_integer(x)	(__revfs_is_countable(x) && !__revfs_is_array(x))

/* Whether revfs can show @x if it is kept as @storage says. */
#define __revfs_can_show(x, storage)						\
	((storage) == REVFS_PER_CPU ? __revfs_is_countable(x) :			\
	 __revfs_type_of(x) != REVFS_TYPE_NONE &&				\
	 ((storage) == REVFS_IN_OBJECT || !__revfs_is_pointer(x)))

/*
 * A table entry for @x, an expression or a type, which messages call @what. The rest of
 * the macro finds its type through a pointer in "struct @tag", so that a misspelt member
 * gives one error and not thirty. A member would not do: it cannot be in an address space,
 * as a per-CPU variable may be. The assertion is written out, because the compiler adds
 * three lines to an error for each macro that it is in.
 */
#define __revfs_like(tag)	(*__revfs_member(struct tag, to))
#define __REVFS_TYPED(tag, x, what, _storage, ...) {				\
	.size = 0 * sizeof(struct tag { typeof(x) *to; }) + 0 * sizeof(struct {	\
		_Static_assert(__revfs_can_show(__revfs_like(tag), _storage),	\
			       "revfs: cannot show the type of " what);		\
		_Static_assert(!__revfs_has_byte_order(__revfs_like(tag)),	\
			       "revfs swaps no bytes: use REVFS_COMPUTED() for " what); \
		int unused; }) + sizeof(typeof(__revfs_like(tag))),		\
	.type = __revfs_type_of(__revfs_like(tag)),				\
	.read_only = __revfs_is_read_only(__revfs_like(tag)),			\
	.storage = __revfs_is_pointer(__revfs_like(tag)) ? REVFS_BEHIND_POINTER : (_storage), \
	__VA_ARGS__ }

#define __REVFS_ARGUMENTS(...)	.arguments = __stringify(__VA_ARGS__), __VA_ARGS__

/* A "holder" is the struct that a field's member is in, if that is not the object. */
#define __revfs_holder(stype, pointer) \
	((typeof(*__revfs_member(stype, pointer)) __kernel __force *)0)
#define __REVFS_POINTER(stype, pointer, per_cpu)				\
	.holder_size = sizeof(*__revfs_holder(stype, pointer)),			\
	.offset = offsetof(stype, pointer) +					\
		  __revfs_require(!__revfs_is_array(__revfs_member(stype, pointer)), \
				  #pointer " is no pointer") +			\
		  __revfs_require(!__revfs_is_astray(__revfs_member(stype, pointer), per_cpu), \
				  "this macro and " #pointer " disagree about __percpu")
#define __REVFS_HELD(stype, pointer, member, per_cpu)				\
	__REVFS_POINTER(stype, pointer, per_cpu),				\
	.inner_offset = offsetof(typeof(*__revfs_holder(stype, pointer)), member)

#endif /* _LINUX_REVFS_TYPES_H */
