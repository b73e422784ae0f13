// SPDX-License-Identifier: GPL-2.0-only
/*
 * A tour of gharial.h. It logs what each call did, and keeps its claim until it is unloaded.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/delay.h>
#include <linux/err.h>
#include <linux/module.h>

#include <gharial.h>

#define CPU 0
#define WRAP BIT_ULL(32)

static struct gharial_claim *claim;
static unsigned int calls, flags_seen;

/* A count, or the error instead. */
static s64 count(u32 id)
{
	u64 value;
	int error = gharial_get_count(claim, id, &value);

	return error ? (s64)error : (s64)value;
}

static int overflowed(u32 id)
{
	bool flag;

	return gharial_get_overflow(claim, id, &flag) ?: flag;
}

static void increment(u32 id, int times)
{
	while (times--)
		gharial_increment(claim, id);
}

static void counting(void *unused)
{
	u32 mask = 0;

	gharial_configure(claim, 0, GHARIAL_SW_INCR, false);
	increment(0, 1);
	gharial_start(claim, 0);
	increment(0, 3);
	pr_info("started: %lld\n", count(0));
	gharial_configure(claim, 0, GHARIAL_SW_INCR, false);
	increment(0, 1);
	pr_info("configured while running: %lld\n", count(0));
	gharial_stop(claim, 0);
	increment(0, 1);
	pr_info("stopped: %lld\n", count(0));

	gharial_set_count(claim, 1, 100);
	gharial_start(claim, 1);
	gharial_disable_all(claim);
	increment(1, 5);
	gharial_enable_all(claim);
	increment(1, 2);
	gharial_get_enabled(claim, &mask);
	pr_info("set, disabled and enabled: %lld, mask %#x\n", count(1), mask);

	gharial_reset(claim, 1);
	pr_info("one reset: %lld %lld\n", count(0), count(1));
	increment(1, 1);
	gharial_reset_all(claim);
	pr_info("all reset: %lld %lld\n", count(0), count(1));
	pr_info("bad id: %d\n", gharial_start(claim, 2));

	gharial_set_count(claim, 1, WRAP - 1);
	pr_info("before the wrap: flag %d\n", overflowed(1));
	increment(1, 1);
	pr_info("after it: flag %d, count %#llx\n", overflowed(1), count(1));
	gharial_clear_overflow(claim, 1);
	pr_info("cleared: flag %d\n", overflowed(1));
}

static void timing(void *unused)
{
	struct gharial_stopwatch outer, inner;
	u64 whole = 0, part = 0, cycles = 0;

	gharial_stopwatch_start(claim, &outer);
	gharial_cycles_enable(claim);
	gharial_stopwatch_start(claim, &inner);
	udelay(100);
	gharial_stopwatch_read(claim, &inner, &part);
	gharial_cycles_disable(claim);
	gharial_cycles_read(claim, &cycles);
	udelay(100);
	pr_info("cycles held: %d\n", count(GHARIAL_CYCLES) == cycles);
	gharial_cycles_reset(claim);
	pr_info("cycles reset: %lld\n", count(GHARIAL_CYCLES));
	gharial_stopwatch_read(claim, &outer, &whole);
	pr_info("stopwatches nest: %d\n", 0 < part && part <= cycles && cycles < whole);
}

static void on_overflow(void *data, u32 flags)
{
	WRITE_ONCE(flags_seen, flags_seen | flags);
	WRITE_ONCE(calls, calls + 1);
}

static void overflowing(void *result)
{
	int *error = result;
	u32 id;

	*error = gharial_set_callback(claim, on_overflow, NULL);
	for (id = 0; id < 2 && !*error; id++) {
		gharial_enable_interrupt(claim, id);
		gharial_set_count(claim, id, WRAP - 5);
		gharial_start(claim, id);
	}
	gharial_disable_interrupt(claim, 0);
	increment(0, 5);
	increment(1, 5);
}

static void report(void *unused)
{
	pr_info("callback: %u with %#x, leaving flags %d %d\n", calls, flags_seen, overflowed(0),
		overflowed(1));
}

static int __init tour_init(void)
{
	int error, tries;

	claim = gharial_claim(CPU, 2, GHARIAL_WITH_CYCLES);
	if (IS_ERR(claim))
		return PTR_ERR(claim);
	pr_info("counters: %d, cycles are event %#x\n", gharial_num_counters(CPU),
		gharial_find_event(CPU, "cycles"));
	error = gharial_run(claim, counting, NULL) ?: gharial_run(claim, timing, NULL);
	if (!error)
		gharial_run(claim, overflowing, &error);
	if (error) {
		pr_info("callback: error %d\n", error);
		return 0;
	}
	for (tries = 0; tries < 1000 && !READ_ONCE(calls); tries++)
		msleep(10);
	gharial_run(claim, report, NULL);
	return 0;
}

static void __exit tour_exit(void)
{
	gharial_release(claim);
}

module_init(tour_init);
module_exit(tour_exit);
MODULE_DESCRIPTION("A tour of Gharial's counter API, in C");
MODULE_LICENSE("GPL");
