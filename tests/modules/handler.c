// SPDX-License-Identifier: GPL-2.0-only
/*
 * For the benchmark: times the handlers of modules' timers on one CPU. Those that take over twice
 * as long as the quickest were held up, or are not samples, and are left out.
 */

#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/module.h>

#include "tracepoints.h"

static unsigned int cpu;
module_param(cpu, uint, 0);

static unsigned long calls, total_ns;
module_param(calls, ulong, 0444);
module_param(total_ns, ulong, 0444);

static u64 began, quickest = U32_MAX;

static void enter(void *data, struct hrtimer *timer, ktime_t now)
{
	if (smp_processor_id() == cpu)
		began = is_vmalloc_or_module_addr(timer) ? ktime_get_ns() : 0;
}

static void leave(void *data, struct hrtimer *timer)
{
	u64 took = ktime_get_ns() - began;

	if (smp_processor_id() != cpu || !began)
		return;
	quickest = min(quickest, took);
	if (took <= 2 * quickest) {
		calls++;
		total_ns += took;
	}
}

static int __init handler_init(void)
{
	set_probe("hrtimer_expire_exit", leave, true);
	set_probe("hrtimer_expire_entry", enter, true);
	return 0;
}
module_init(handler_init);

static void __exit handler_exit(void)
{
	set_probe("hrtimer_expire_entry", enter, false);
	set_probe("hrtimer_expire_exit", leave, false);
}
module_exit(handler_exit);

MODULE_DESCRIPTION("Times timer handlers, for Gharial's benchmark");
MODULE_LICENSE("GPL");
