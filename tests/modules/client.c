// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lets a script call gharial.h. Write "CALL ARGUMENT..." to the parameter `call`, and read the
 * count or the negative errno from `result`. A call is made on the claim's CPU; one that begins
 * with "here-", wherever the writer is.
 */
#include <linux/completion.h>
#include <linux/cpu_pm.h>
#include <linux/err.h>
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/timer.h>

#include "../../include/gharial.h"

static struct gharial_claim *claim;
static struct gharial_stopwatch watch;
static char name[32];
static long long a, b, c;

static s64 result;

/* What the callbacks have heard. */
static unsigned int calls, flags_seen, other_calls;
module_param(calls, uint, 0644);
module_param(flags_seen, uint, 0644);
module_param(other_calls, uint, 0644);

/* If it is not 0, the callback sets counter 0 this far from its next overflow. */
static unsigned int period;
module_param(period, uint, 0644);

static void on_overflow(void *data, u32 flags)
{
	WARN_ON(!irqs_disabled());
	++*(unsigned int *)data;
	flags_seen |= flags;
	if (period)
		WARN_ON(gharial_set_count(claim, 0, BIT_ULL(32) - period));
}

#ifdef CONFIG_ARM64
#define write_pmu(name, unused, value) write_sysreg(value, name)
#else
#define write_pmu(unused, cp15, value) asm volatile("mcr p15, 0, %0, " cp15 :: "r"(value))
#endif

/* As a module that thinks it is alone does: PMCR.E, P and C. */
static void zero_all_counters(void)
{
	write_pmu(pmcr_el0, "c9, c12, 0", 7);
}

/* Deep idle, in which QEMU would lose nothing by itself. */
static void lose_power(void)
{
	guard(irqsave)();
	WARN_ON(cpu_pm_enter());
	write_pmu(pmcntenclr_el0, "c9, c12, 2", ~0UL);
	write_pmu(pmintenclr_el1, "c9, c14, 2", ~0UL);
	write_pmu(pmcr_el0, "c9, c12, 0", 6);
	write_pmu(pmuserenr_el0, "c9, c14, 0", 0);
	cpu_pm_exit();
}

static bool is(const char *wanted)
{
	return !strcmp(name, wanted) || (strstarts(name, "here-") && !strcmp(name + 5, wanted));
}

static void make_call(void *unused)
{
	u64 value = 0;
	bool flag = false;
	int error = 0;

	if (is("configure"))
		error = gharial_configure(claim, a, b, c);
	else if (is("start"))
		error = gharial_start(claim, a);
	else if (is("stop"))
		error = gharial_stop(claim, a);
	else if (is("set"))
		error = gharial_set_count(claim, a, b);
	else if (is("get"))
		error = gharial_get_count(claim, a, &value);
	else if (is("get-to-null"))
		error = gharial_get_count(claim, a, NULL);
	else if (is("overflow"))
		error = gharial_get_overflow(claim, a, &flag);
	else if (is("interrupt"))
		error = gharial_enable_interrupt(claim, a);
	else if (is("callback"))
		error = gharial_set_callback(claim, a ? on_overflow : NULL, a == 1 ? &calls : &other_calls);
	else if (is("watch"))
		error = gharial_stopwatch_start(claim, &watch);
	else if (is("elapsed"))
		error = gharial_stopwatch_read(claim, &watch, &value);
	else if (is("tamper"))
		zero_all_counters();
	else if (is("idle"))
		lose_power();
	else if (is("increment"))
		while (b-- > 0 && !error)
			error = gharial_increment(claim, a);
	else
		error = -ENOSYS;
	result = error ? (s64)error : (s64)(value + flag);
}

/* Each context changes the event, and counts one more. */
static DECLARE_COMPLETION(done);

static void use_in_context(void)
{
	result = result ?: gharial_configure(claim, 0, GHARIAL_SW_INCR, false) ?:
			   gharial_start(claim, 0) ?: gharial_increment(claim, 0) ?:
			   gharial_stop(claim, 0);
	complete(&done);
}

static void in_softirq_timer(struct timer_list *unused)
{
	use_in_context();
}

static enum hrtimer_restart in_hard_timer(struct hrtimer *unused)
{
	use_in_context();
	return HRTIMER_NORESTART;
}

/* The writer must be bound to the claim's CPU. */
static void use_in_each_context(void)
{
	static struct timer_list soft;
	static struct hrtimer hard;

	result = 0;
	use_in_context();
	wait_for_completion(&done);
	timer_setup(&soft, in_softirq_timer, TIMER_PINNED);
	mod_timer(&soft, jiffies + 1);
	wait_for_completion(&done);
	timer_delete_sync(&soft);
	hrtimer_setup(&hard, in_hard_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	hrtimer_start(&hard, NSEC_PER_MSEC, HRTIMER_MODE_REL_PINNED_HARD);
	wait_for_completion(&done);
	hrtimer_cancel(&hard);
}

static int set_call(const char *text, const struct kernel_param *unused)
{
	a = b = c = 0;
	if (sscanf(text, "%31s %lli %lli %lli", name, &a, &b, &c) < 1)
		return -EINVAL;
	if (is("claim")) {
		gharial_release(claim);
		claim = gharial_claim(a, b, c);
		result = PTR_ERR_OR_ZERO(claim);
		if (result)
			claim = NULL;
	} else if (is("release")) {
		gharial_release(claim);
		claim = NULL;
		result = 0;
	} else if (is("leak")) {
		claim = NULL;
		result = 0;
	} else if (is("contexts")) {
		use_in_each_context();
	} else if (strstarts(name, "here-")) {
		make_call(NULL);
	} else {
		int error = gharial_run(claim, make_call, NULL);

		result = error ?: result;
	}
	return 0;
}

static int get_result(char *text, const struct kernel_param *unused)
{
	return sysfs_emit(text, "%lld\n", result);
}

static const struct kernel_param_ops call_ops = { .set = set_call };
static const struct kernel_param_ops result_ops = { .get = get_result };
module_param_cb(call, &call_ops, NULL, 0200);
module_param_cb(result, &result_ops, NULL, 0444);

static int __init client_init(void)
{
	return 0;
}

static void __exit client_exit(void)
{
	gharial_release(claim);
}

module_init(client_init);
module_exit(client_exit);
MODULE_DESCRIPTION("Calls Gharial's counter API for a script");
MODULE_LICENSE("GPL");
