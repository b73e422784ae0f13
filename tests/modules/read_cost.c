// SPDX-License-Identifier: GPL-2.0-only
/*
 * Logs the nanoseconds that one read of a counter takes, which are instructions under --icount.
 * The loop around the call is included. Load it in a guest with one CPU.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/perf_event.h>

#include "../../include/gharial.h"

#define READS 1000
#define ROUNDS 20

/* The fastest round has no interrupt in it. */
#define COST(read) ({							\
	u64 best = U64_MAX;						\
	for (int round = 0; round < ROUNDS; round++) {			\
		u64 began = ktime_get_ns();				\
		for (int n = 0; n < READS; n++)				\
			read;						\
		best = min(best, ktime_get_ns() - began);		\
	}								\
	(u32)best / READS;						\
})

static int cost_of_gharial(void)
{
	struct gharial_claim *claim = gharial_claim(0, 1, 0);
	u64 count = 0;
	u32 cost;
	int error;

	if (IS_ERR(claim))
		return PTR_ERR(claim);
	error = gharial_configure(claim, 0, gharial_find_event(0, "instructions"), false) ?:
		gharial_start(claim, 0);
	cost = COST(error |= gharial_get_count(claim, 0, &count));
	gharial_release(claim);
	if (error || !count)
		return -EIO;
	pr_info("kernel_read %u\n", cost);
	return 0;
}

static void cost_of_perf(void)
{
#ifdef CONFIG_PERF_EVENTS
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.pinned = 1,
	};
	struct perf_event *event = perf_event_create_kernel_counter(&attr, 0, NULL, NULL, NULL);
	u64 enabled, running;

	if (IS_ERR(event))
		return;
	pr_info("perf_event_read_value %u\n", COST(perf_event_read_value(event, &enabled, &running)));
	perf_event_release_kernel(event);
#endif
}

static int __init read_cost_init(void)
{
	cost_of_perf();
	return cost_of_gharial();
}

static void __exit read_cost_exit(void)
{
}

module_init(read_cost_init);
module_exit(read_cost_exit);
MODULE_DESCRIPTION("Times Gharial's in-kernel read beside perf's");
MODULE_LICENSE("GPL");
