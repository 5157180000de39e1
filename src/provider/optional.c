// SPDX-License-Identifier: GPL-2.0
/*
 * Connecting providers that were built with REVFS_OPTIONAL; see <linux/revfs_optional.h>.
 * The module loader knows of no link between such a provider and revfs. So revfs pins itself
 * for each, from the provider's first call until after its exit function.
 */
#include <linux/notifier.h>

#include "provider/provider.h"

#define REVFS_CALL_ADDRESS(type, name, ...) .name = name,

static const struct revfs_calls revfs_all_calls = {
	REVFS_PLAIN_CALLS(REVFS_CALL_ADDRESS)
	REVFS_ASYNC_CALLS(REVFS_CALL_ADDRESS)
#ifdef REVFS_HAS_OBJECTS
	REVFS_OBJECT_CALLS(REVFS_CALL_ADDRESS)
#endif
};

static HLIST_HEAD(revfs_clients);
/* Raw, because a provider's first call may be a revfs_notify() in an interrupt. */
static DEFINE_RAW_SPINLOCK(revfs_clients_lock);

/* The caller holds a reference to revfs. */
static void revfs_connect(struct revfs_client *client, struct module *module, u32 abi,
			  size_t calls_size)
{
	bool fits = abi == __revfs_abi() && calls_size == sizeof(revfs_all_calls);
	unsigned long flags;
	bool first;

	raw_spin_lock_irqsave(&revfs_clients_lock, flags);
	first = !client->module;
	client->module = module;
	if (fits && !client->calls) {
		__module_get(THIS_MODULE);
		hlist_add_head(&client->entry, &revfs_clients);
		/* Pairs with __revfs_calls(). */
		smp_store_release(&client->calls, &revfs_all_calls);
	}
	raw_spin_unlock_irqrestore(&revfs_clients_lock, flags);
	if (first && !fits)
		pr_notice("%s: %s publishes nothing: it was built for another release\n",
			  KBUILD_MODNAME, module_name(module));
}

const struct revfs_connector revfs_connector = { THIS_MODULE, revfs_connect };
EXPORT_SYMBOL_GPL(revfs_connector);

/* MODULE_STATE_GOING comes after the module's exit function, or after its init has failed. */
static int revfs_module_event(struct notifier_block *block, unsigned long state, void *module)
{
	struct revfs_client *client;

	if (state != MODULE_STATE_GOING)
		return NOTIFY_DONE;
	raw_spin_lock_irq(&revfs_clients_lock);
	hlist_for_each_entry(client, &revfs_clients, entry) {
		if (client->module == module) {
			hlist_del(&client->entry);
			break;
		}
	}
	raw_spin_unlock_irq(&revfs_clients_lock);
	/* This may be the last reference, but revfs_clients_exit() waits for us to return. */
	if (client)
		module_put(THIS_MODULE);
	return NOTIFY_DONE;
}

static struct notifier_block revfs_module_notifier = { .notifier_call = revfs_module_event };

int __init revfs_clients_init(void)
{
	return register_module_notifier(&revfs_module_notifier);
}

void revfs_clients_exit(void)
{
	unregister_module_notifier(&revfs_module_notifier);
}
