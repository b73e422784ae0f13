// SPDX-License-Identifier: GPL-2.0-only
/*
 * A driver with a rare glitch. Its interrupt comes every 10 ms, and one run of the handler, the
 * one that `after` names, takes 2 ms. It borrows the line of the clock on QEMU's virt machine.
 */
#include <linux/interrupt.h>
#include <linux/module.h>
#include <linux/of.h>
#include <linux/of_irq.h>
#include <linux/sched.h>
#include <linux/timer.h>

static unsigned int after = 100;
module_param(after, uint, 0);

/* The truth, for the test to compare with. */
static unsigned long long began_ns;
module_param(began_ns, ullong, 0444);
static int victim;
module_param(victim, int, 0444);

static unsigned int irq, runs;
static struct timer_list timer;

static irqreturn_t handle(int number, void *unused)
{
	if (++runs == after) {
		began_ns = ktime_get_ns();
		while (ktime_get_ns() - began_ns < 2 * NSEC_PER_MSEC)
			cpu_relax();
		victim = current->pid;
	}
	return IRQ_HANDLED;
}

static void raise(struct timer_list *unused)
{
	irq_set_irqchip_state(irq, IRQCHIP_STATE_PENDING, true);
	mod_timer(&timer, jiffies + msecs_to_jiffies(10));
}

static int __init stall_init(void)
{
	struct device_node *node = of_find_compatible_node(NULL, NULL, "arm,pl031");
	int error;

	irq = irq_of_parse_and_map(node, 0);
	of_node_put(node);
	error = irq ? request_irq(irq, handle, 0, "sluggish", NULL) : -ENODEV;
	if (error)
		return error;
	timer_setup(&timer, raise, 0);
	raise(&timer);
	return 0;
}

static void __exit stall_exit(void)
{
	timer_shutdown_sync(&timer);
	free_irq(irq, NULL);
}

module_init(stall_init);
module_exit(stall_exit);
MODULE_DESCRIPTION("Stalls one CPU in an interrupt handler, once");
MODULE_LICENSE("GPL");
