// SPDX-License-Identifier: GPL-2.0
/*
 * Typed values: one variable of a provider's as a line of text.
 *
 * A plain number costs nothing beyond its node, because all numbers of one type
 * share a struct revfs_rules. A value with a range, a hook or a lock has its own.
 */
#include <linux/mutex.h>
#include <linux/slab.h>

#include "guard/call.h"
#include "values/format.h"

struct revfs_rules {
	struct revfs_format format;
	int (*change)(struct revfs_node *node, void *variable, const void *new_value);
	struct mutex *lock;		/* the provider's, if any */
	const void *lock_class;
};

/* All constant. Touch the variable only inside a call. */
struct revfs_typed {
	struct revfs_node node;
	void *variable;
	const struct revfs_rules *rules;
};

static struct revfs_typed *revfs_as_typed(const struct revfs_node *node)
{
	return container_of((struct revfs_node *)node, struct revfs_typed, node);
}

/* The node's lock keeps a write through the file whole where one store cannot. */
static void revfs_typed_fetch(struct revfs_typed *typed, void *value)
{
	spin_lock(&typed->node.lock);
	revfs_fetch(&typed->rules->format, typed->variable, value);
	spin_unlock(&typed->node.lock);
}

/* Like revfs_typed_fetch(), under the provider's lock if it has named one. Inside a call. */
static int revfs_typed_fetch_locked(struct revfs_typed *typed, void *value)
{
	struct mutex *lock = typed->rules->lock;

	if (lock && mutex_lock_killable(lock))
		return -EINTR;
	revfs_typed_fetch(typed, value);
	if (lock)
		mutex_unlock(lock);
	return 0;
}

static noinline u64 revfs_typed_sum(struct revfs_typed *typed)
{
	u64 sum;

	revfs_fetch(&typed->rules->format, typed->variable, &sum);
	return sum;
}

static __always_inline int __revfs_typed_number(struct revfs_node *node, u32 gen, u64 *number)
{
	struct revfs_typed *typed = revfs_as_typed(node);
	const struct revfs_format *format = &typed->rules->format;
	struct revfs_call call compat_uninitialized;
	int err = 0;

	if (!__revfs_enter(&call, node, gen))
		return -ENODEV;
	if (unlikely(format->storage == REVFS_PER_CPU))
		*number = revfs_typed_sum(typed);
	else if (revfs_is_wide(format->type))
		err = revfs_typed_fetch_locked(typed, number);
	else
		*number = revfs_load(format->type, typed->variable);
	__revfs_exit(&call);
	return err;
}

static int revfs_typed_number(struct revfs_node *node, u32 gen, u64 *number)
{
	return __revfs_typed_number(node, gen, number);
}

static noinline int revfs_read_string(struct revfs_file *file, struct revfs_version *version)
{
	struct revfs_typed *typed = revfs_as_typed(file->node);
	const struct revfs_rules *rules = typed->rules;
	void *value = kzalloc(revfs_value_size(&rules->format), GFP_KERNEL);
	struct revfs_call call;
	int err = -ENODEV;

	if (!value)
		return -ENOMEM;
	if (revfs_enter(&call, file->node, file->gen)) {
		err = revfs_typed_fetch_locked(typed, value);
		revfs_exit(&call);
	}
	if (!err)
		err = revfs_print(&rules->format, value, version);
	kfree(value);
	return err;
}

static int revfs_typed_read(struct revfs_file *file, struct revfs_version *version)
{
	const struct revfs_format *format = &revfs_as_typed(file->node)->rules->format;
	u64 number;
	int err;

	if (unlikely(!format->scalar))
		return revfs_read_string(file, version);
	err = __revfs_typed_number(file->node, file->gen, &number);
	if (likely(!err))
		revfs_print_scalar(format, number, version);
	return err;
}

static int revfs_typed_change(struct revfs_typed *typed, const void *value)
{
	const struct revfs_rules *rules = typed->rules;
	int err = 0;

	if (rules->lock && mutex_lock_killable(rules->lock))
		return -EINTR;
	if (rules->change)
		err = min(rules->change(&typed->node, typed->variable, value), 0);
	if (!err) {
		spin_lock(&typed->node.lock);
		revfs_assign(&rules->format, typed->variable, value);
		spin_unlock(&typed->node.lock);
	}
	if (rules->lock)
		mutex_unlock(rules->lock);
	return err;
}

static int revfs_typed_store(struct revfs_file *file, char *text, size_t len)
{
	struct revfs_typed *typed = revfs_as_typed(file->node);
	const struct revfs_format *format = &typed->rules->format;
	void *value = kzalloc(revfs_value_size(format), GFP_KERNEL);
	int err;

	if (!value)
		return -ENOMEM;
	err = revfs_parse(format, text, len, value) ?: revfs_typed_change(typed, value);
	if (!err)
		revfs_notify(file->node);
	kfree(value);
	return err;
}

/* The longest string has room for a CR and an LF. */
static ssize_t revfs_typed_max_write(struct revfs_file *file)
{
	return REVFS_STRING_MAX + revfs_as_typed(file->node)->rules->format.allocated;
}

#define REVFS_PLAIN(_type, ...) { { .type = REVFS_TYPE_##_type, .elements = 1, .scalar = true, \
				    __VA_ARGS__ } }

/* Find the variable that @value names, and return the plain rules for its type. */
static const struct revfs_rules *revfs_pick_variable(const struct revfs_value *value,
						     void **variable)
{
	static const struct revfs_rules u32s[] = { REVFS_PLAIN(U32), REVFS_PLAIN(U32, .hex = 1) };
	static const struct revfs_rules u64s[] = { REVFS_PLAIN(U64), REVFS_PLAIN(U64, .hex = 1) };
	static const struct revfs_rules s64s = REVFS_PLAIN(S64), atomics = REVFS_PLAIN(ATOMIC);
	static const struct revfs_rules bools = REVFS_PLAIN(BOOL);
	static const struct revfs_rules percpus = REVFS_PLAIN(U64, .storage = REVFS_PER_CPU);
	static const struct revfs_rules counters = REVFS_PLAIN(PERCPU_COUNTER);
	static const struct revfs_rules strings = { { .type = REVFS_TYPE_STRING } };

	*variable = (void *)value->u32 ?: (void *)value->u64 ?: (void *)value->s64 ?:
		    (void *)value->atomic ?: (void *)value->boolean ?:
		    (void __force *)value->percpu ?: (void *)value->counter ?: value->string;
	return value->u32 ? &u32s[value->hex] : value->u64 ? &u64s[value->hex] :
	       value->s64 ? &s64s : value->atomic ? &atomics : value->boolean ? &bools :
	       value->percpu ? &percpus : value->counter ? &counters : &strings;
}

/* What is wrong with @value, or NULL. */
const char *revfs_value_objection(const struct revfs_value *value)
{
	bool bounded = value->min || value->max;
	struct revfs_format format;
	void *variable;

	if (!!value->u32 + !!value->u64 + !!value->s64 + !!value->atomic + !!value->boolean +
	    !!value->percpu + !!value->counter + !!value->string != 1)
		return "its value must name exactly one variable";
	if (value->hex && !value->u32 && !value->u64)
		return "only u32 and u64 can be hex";
	if (value->string && (!value->size || value->size > REVFS_STRING_MAX))
		return "a string needs a size from 1 to 4096";
	if ((value->percpu || value->counter) && (bounded || value->change || value->lock))
		return "a per-CPU sum has no min, max, change or lock";
	format = revfs_pick_variable(value, &variable)->format;
	if (revfs_is_wide(format.type) && !value->lock && !value->stable)
		return REVFS_WOULD_TEAR(".lock or a percpu_counter");
	return revfs_set_range(&format, value->min, value->max, value->has_max);
}

/* A copy of @plain with all that @value adds, or NULL if memory is short. */
static struct revfs_rules *revfs_own_rules(const struct revfs_rules *plain,
					   const struct revfs_value *value)
{
	struct revfs_rules *rules = kmemdup(plain, sizeof(*rules), GFP_KERNEL_ACCOUNT);

	if (!rules)
		return NULL;
	rules->format.allocated = true;
	if (value->string)
		rules->format.elements = value->size;
	revfs_set_range(&rules->format, value->min, value->max, value->has_max);
	rules->change = value->change;
	rules->lock = value->lock;
	if (value->change || value->lock)
		rules->lock_class = value->lock_class;
	return rules;
}

struct revfs_node *revfs_typed_alloc(struct revfs_dir *dir, const struct revfs_desc *desc)
{
	const struct revfs_value *value = desc->value;
	struct revfs_typed *typed;
	struct revfs_node *node;

	node = revfs_node_alloc(dir, REVFS_KIND_TYPED, sizeof(*typed), desc);
	if (IS_ERR(node))
		return node;
	typed = revfs_as_typed(node);
	typed->rules = revfs_pick_variable(value, &typed->variable);
	if (value->change || value->lock || value->string || value->min || value->max)
		typed->rules = revfs_own_rules(typed->rules, value);
	if (!typed->rules) {
		revfs_put(node);
		return ERR_PTR(-ENOMEM);
	}
	node->readable = true;
	/* The variable may be const, so no later chmod makes it writable. */
	node->writable = (desc->mode & 0222) && !value->percpu && !value->counter;
	return node;
}

static void *revfs_typed_priv(const struct revfs_node *node)
{
	return revfs_as_typed(node)->variable;
}

static const struct revfs_format *revfs_typed_format(const struct revfs_node *node)
{
	return &revfs_as_typed(node)->rules->format;
}

static void revfs_typed_release(struct revfs_node *node)
{
	const struct revfs_rules *rules = revfs_as_typed(node)->rules;

	if (rules && rules->format.allocated)
		kfree(rules);
}

/*
 * Values that share a lock wait for each other, so to lockdep they are alike, and
 * so are values with the same hook. The rest call no code of the provider's.
 */
static const void *revfs_typed_lock_class(const struct revfs_node *node)
{
	const struct revfs_rules *rules = revfs_as_typed(node)->rules;
	static struct lock_class_key unhooked_class;

	if (rules->lock_class)
		return rules->lock_class;
#ifdef CONFIG_DEBUG_LOCK_ALLOC
	if (rules->lock)
		/* A static mutex has no key until its first use; then it is its map's address. */
		return data_race(rules->lock->dep_map.key) ?: (void *)&rules->lock->dep_map;
#endif
	return rules->change ? (void *)rules->change : &unhooked_class;
}

const struct revfs_kind revfs_typed_kind = {
	.type		= S_IFREG,
	.access		= REVFS_AS_TEXT,
	.size		= revfs_text_size,
	.priv		= revfs_typed_priv,
	.release	= revfs_typed_release,
	.lock_class	= revfs_typed_lock_class,
	.read		= revfs_typed_read,
	.format		= revfs_typed_format,
	.read_number	= revfs_typed_number,
	.max_write	= revfs_typed_max_write,
	.store		= revfs_typed_store,
};
