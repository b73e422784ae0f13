// SPDX-License-Identifier: GPL-2.0-only
/*
 * The floors of the benchmark: a pinned timer, or a context-switch probe, that only counts.
 */

#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/sched.h>

#include "tracepoints.h"

static unsigned int period_ns;
module_param(period_ns, uint, 0);
MODULE_PARM_DESC(period_ns, "The timer's period, or 0 for the probe");

static unsigned long calls;
module_param(calls, ulong, 0444);

static struct hrtimer timer;

static enum hrtimer_restart tick(struct hrtimer *timer)
{
	calls++;
	hrtimer_forward_now(timer, period_ns);
	return HRTIMER_RESTART;
}

static void probe(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		  unsigned int state)
{
	calls++;
}

static int __init floor_init(void)
{
	hrtimer_setup(&timer, tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	if (period_ns)
		hrtimer_start(&timer, period_ns, HRTIMER_MODE_REL_PINNED_HARD);
	else
		set_probe("sched_switch", probe, true);
	return 0;
}
module_init(floor_init);

static void __exit floor_exit(void)
{
	if (period_ns)
		hrtimer_cancel(&timer);
	else
		set_probe("sched_switch", probe, false);
}
module_exit(floor_exit);

MODULE_DESCRIPTION("Empty timer and probe, for Gharial's benchmark");
MODULE_LICENSE("GPL");
