// SPDX-License-Identifier: GPL-2.0
/*
 * Preempt one task inside an RCU read section, for as long as a test likes. Chance never
 * hits a window of a few instructions.
 *
 *	insmod revfs_preempt.ko function=revfs_iop_get_link pid=N
 *
 * The next time that the thread N enters that function under RCU, it gives up its CPU again
 * and again, as a preempted task does. The parameter "caught" is then Y. Writing N there
 * lets the thread go on. The function may have up to six arguments. With rcu=0 the thread
 * is stopped outside RCU instead, and must have left the function before this is unloaded.
 */
#include <linux/kprobes.h>
#include <linux/module.h>

#if defined(CONFIG_KPROBES) && defined(CONFIG_PREEMPTION) && defined(CONFIG_X86_64)
#include "preempt.h"

/* Less than it takes RCU to report a stall. */
#define LONGEST_HOLD	(15 * HZ)

static char *function;
static int pid;
static bool rcu = true, caught;
module_param(function, charp, 0);
module_param(pid, int, 0);
module_param(rcu, bool, 0);
module_param(caught, bool, 0600);

typedef long any_function(long a, long b, long c, long d, long e, long f);

static struct kprobe probe;

static long hold_then_call(long a, long b, long c, long d, long e, long f)
{
	unsigned long end = jiffies + LONGEST_HOLD;

	WRITE_ONCE(caught, true);
	while (READ_ONCE(caught) && time_before(jiffies, end))
		be_preempted();
	WRITE_ONCE(caught, false);
	return ((any_function *)probe.addr)(a, b, c, d, e, f);
}

/* A probe's handler cannot be preempted, so it sends the task to a function that can be. */
static int divert(struct kprobe *unused, struct pt_regs *regs)
{
	if (current->pid != READ_ONCE(pid) || !!rcu_preempt_depth() != rcu)
		return 0;
	WRITE_ONCE(pid, -1);
	instruction_pointer_set(regs, (unsigned long)hold_then_call);
	return 1;
}

/* A probe with no such handler is turned into a jump, and then cannot divert. */
static void prevent_optimization(struct kprobe *unused, struct pt_regs *regs, unsigned long flags)
{
}

static int __init preempt_init(void)
{
	probe.symbol_name = function;
	probe.pre_handler = divert;
	probe.post_handler = prevent_optimization;
	return register_kprobe(&probe);
}

static void __exit preempt_exit(void)
{
	WRITE_ONCE(caught, false);
	unregister_kprobe(&probe);
	/* A task that was caught under RCU is in that section until it has left this module. */
	synchronize_rcu();
}

module_init(preempt_init);
module_exit(preempt_exit);
#endif

MODULE_DESCRIPTION("Preempts a task in a chosen function, for the selftests");
MODULE_LICENSE("GPL");
