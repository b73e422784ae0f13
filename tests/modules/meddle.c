// SPDX-License-Identifier: GPL-2.0-only
/*
 * Plays firmware, power management and ill-mannered modules. A word written to a parameter acts
 * on every online CPU:
 *
 *   add=N       N software increments, which are exact and so the truth for counts
 *   spoil=HOW   reprograms the PMU; see spoil()
 *   idle=deep   runs the CPU PM notifiers and scrambles the PMU in between
 *   idle=denied the same, but a notifier refuses and so nothing is lost
 *   hold=MS     keeps interrupts off
 *   jam=1       holds up interrupt 30, that of the timer which Linux leaves alone; 0 lets go
 *
 * With fuse=N, the Nth allocation fails once the next module has been linked.
 *
 * It also gives the board a suspend to RAM that scrambles the PMU, and wakes it from s2idle.
 */
#include <linux/cpu.h>
#include <linux/cpu_pm.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/prandom.h>
#include <linux/suspend.h>
#include <asm/cputype.h>

#ifdef CONFIG_ARM64
#define REGISTER(name, a64, a32)							\
	static __maybe_unused u32 get_##name(void) { return read_sysreg(a64); }		\
	static __maybe_unused void set_##name(u32 value) { write_sysreg(value, a64); isb(); }
#else
#define COPROCESSOR(name, unit, operands)						\
	static __maybe_unused u32 get_##name(void)					\
	{										\
		u32 value;								\
											\
		asm volatile("mrc " unit ", %0, " operands : "=r"(value));		\
		return value;								\
	}										\
	static __maybe_unused void set_##name(u32 value)				\
	{										\
		asm volatile("mcr " unit ", %0, " operands : : "r"(value));		\
		isb();									\
	}
#define REGISTER(name, a64, a32) COPROCESSOR(name, "p15, 0", a32)
#endif

REGISTER(control, pmcr_el0, "c9, c12, 0")
REGISTER(enabled, pmcntenset_el0, "c9, c12, 1")
REGISTER(disabled, pmcntenclr_el0, "c9, c12, 2")
REGISTER(selector, pmselr_el0, "c9, c12, 5")
REGISTER(ccnt, pmccntr_el0, "c9, c13, 0")
REGISTER(type, pmxevtyper_el0, "c9, c13, 1")
REGISTER(count, pmxevcntr_el0, "c9, c13, 2")
REGISTER(interrupts, pmintenset_el1, "c9, c14, 1")
REGISTER(timer_value, cntp_tval_el0, "c14, c2, 0")
REGISTER(timer_control, cntp_ctl_el0, "c14, c2, 1")

#define ENABLE		BIT(0)
#define RESET_COUNTS	(BIT(1) | BIT(2))
#define DIVIDE		BIT(3)
#define EXCLUDE_KERNEL	BIT(31)
#define CPU_CYCLES	0x11

#define for_each_counter(n) \
	for (u32 n = 0; n < (get_control() >> 11 & 31) && (set_selector(n), true); n++)

static DEFINE_PER_CPU(struct rnd_state, random_state);

static u32 junk(void)
{
	return prandom_u32_state(this_cpu_ptr(&random_state));
}

static void increment(void)
{
#ifdef CONFIG_ARM64
	write_sysreg(INT_MAX, pmswinc_el0);
#else
	asm volatile("mcr p15, 0, %0, c9, c12, 4" : : "r"(INT_MAX));
#endif
}

#ifdef CONFIG_ARM64
static void scramble_vendor(void) {}
/* A CPU with no power takes no interrupt, but ours would take an NMI. */
#define nmis_in_use() system_uses_irq_prio_masking()
#else
#define nmis_in_use() false
COPROCESSOR(trigger, "p15, 0", "c9, c15, 0")
COPROCESSOR(lpm0, "p15, 0", "c15, c0, 0")
COPROCESSOR(lpm1, "p15, 1", "c15, c0, 0")
COPROCESSOR(lpm2, "p15, 2", "c15, c0, 0")
COPROCESSOR(l2lpm, "p15, 3", "c15, c2, 0")
COPROCESSOR(pmresr0, "p15, 1", "c9, c15, 0")
COPROCESSOR(pmresr1, "p15, 1", "c9, c15, 1")
COPROCESSOR(pmresr2, "p15, 1", "c9, c15, 2")
COPROCESSOR(venum, "p10, 7", "c11, c0, 0")
COPROCESSOR(fpexc, "p10, 7", "c8, c0, 0")

static void scramble_vendor(void)
{
	u32 fpexc;

	if (read_cpuid_implementor() != 'Q')
		return;
	/* Krait's part numbers begin at 0x04d. */
	if ((read_cpuid_id() >> 4 & 0xfff) < 0x040) {
		set_lpm0(junk());
		set_lpm1(junk());
		set_lpm2(junk());
		set_l2lpm(junk());
	} else {
		set_pmresr0(junk());
		set_pmresr1(junk());
		set_pmresr2(junk());
	}
	fpexc = get_fpexc();
	set_fpexc(fpexc | BIT(30));
	set_venum(junk());
	set_fpexc(fpexc);
	for_each_counter(n)
		set_trigger(junk());
}
#endif

/* Leaves the PMU running, with every overflow flag up and junk in all else. */
static void scramble(void)
{
	set_control(ENABLE | DIVIDE);
	set_enabled(~0);
	for_each_counter(n) {
		set_type(0);
		set_count(~0);
	}
	increment();
	for_each_counter(n) {
		set_type((junk() & 0xc00000ff) | 1);
		set_count(junk() / 2);
	}
	/* Far from overflowing, as QEMU's timer for that can spoil the counts that come later. */
	set_ccnt(junk() / 2);
	set_disabled(junk());
	if (!nmis_in_use())
		set_interrupts(junk());
	scramble_vendor();
}

static void add(void *text)
{
	for (long left = simple_strtol(text, NULL, 10); left > 0; left--)
		increment();
}

static void spoil(void *how)
{
	if (sysfs_streq(how, "stop"))
		set_control(get_control() & ~ENABLE);
	else if (sysfs_streq(how, "divide"))
		set_control(get_control() | DIVIDE);
	else if (sysfs_streq(how, "reset"))
		set_control(get_control() | RESET_COUNTS);
	else if (sysfs_streq(how, "disable"))
		set_disabled(~0);
	else if (sysfs_streq(how, "retype"))
		for_each_counter(n)
			set_type(CPU_CYCLES);
	else if (sysfs_streq(how, "filter"))
		for_each_counter(n)
			set_type(get_type() | EXCLUDE_KERNEL);
	else if (sysfs_streq(how, "zero"))
		for_each_counter(n)
			set_count(0);
	else if (sysfs_streq(how, "preload"))
		for_each_counter(n)
			set_count(-100000);
	else if (sysfs_streq(how, "vendor"))
		scramble_vendor();
	else if (!WARN_ON(!sysfs_streq(how, "everything")))
		scramble();
}

static DEFINE_PER_CPU(bool, denying);

static int deny(struct notifier_block *block, unsigned long action, void *unused)
{
	return action == CPU_PM_ENTER && __this_cpu_read(denying) ? NOTIFY_BAD : NOTIFY_OK;
}

/* It comes after perf's driver, whose priority is the same. */
static struct notifier_block denier = { .notifier_call = deny };

static int power_cycle(void *how)
{
	guard(irqsave)();
	__this_cpu_write(denying, sysfs_streq(how, "denied"));
	if (!cpu_pm_enter()) {
		scramble();
		cpu_pm_exit();
	}
	__this_cpu_write(denying, false);
	return 0;
}

/* From a task, as the interrupt controller's notifier would lose a handler that was under way. */
static int idle(const char *how, const struct kernel_param *unused)
{
	int cpu;

	guard(cpus_read_lock)();
	for_each_online_cpu(cpu)
		smp_call_on_cpu(cpu, power_cycle, (void *)how, false);
	return 0;
}

static void hold(void *text)
{
	u64 until = ktime_get_mono_fast_ns() + simple_strtoull(text, NULL, 10) * NSEC_PER_MSEC;

	while (ktime_get_mono_fast_ns() < until)
		cpu_relax();
}

static void jam(void *text)
{
	set_timer_value(0);
	set_timer_control(sysfs_streq(text, "1") ? ENABLE : 0);
}

/* How many increments `add` has made, over all CPUs. */
static unsigned long long added;
module_param(added, ullong, 0644);

static int act(const char *text, const struct kernel_param *parameter)
{
	/* A CPU that is on its way in or out belongs to no count. */
	guard(cpus_read_lock)();
	on_each_cpu(parameter->arg, (void *)text, true);
	if (parameter->arg == add)
		added += simple_strtol(text, NULL, 10) * num_online_cpus();
	return 0;
}

module_param_call(add, act, NULL, add, 0200);
module_param_call(spoil, act, NULL, spoil, 0200);
module_param_call(idle, idle, NULL, NULL, 0200);
module_param_call(hold, act, NULL, hold, 0200);
module_param_call(jam, act, NULL, jam, 0200);

static unsigned int fuse;
module_param(fuse, uint, 0200);

/* No sooner: arm's module_finalize() oopses for any module if an unwind table cannot be had. */
static int light_fuse(struct notifier_block *block, unsigned long state, void *module)
{
#ifdef CONFIG_FAULT_INJECTION
	if (state == MODULE_STATE_COMING)
		current->fail_nth = xchg(&fuse, 0);
#endif
	return NOTIFY_OK;
}

static struct notifier_block lighter = { .notifier_call = light_fuse };

#ifdef CONFIG_SUSPEND
static int lose_power(suspend_state_t state)
{
	scramble();
	return 0;
}

static const struct platform_suspend_ops suspend = {
	.valid = suspend_valid_only_mem,
	.enter = lose_power,
};

/* With no cpuidle driver, timers run on during s2idle. */
static void wake(struct timer_list *timer)
{
	if (pm_suspend_target_state == PM_SUSPEND_TO_IDLE)
		pm_system_wakeup();
	mod_timer(timer, jiffies + HZ);
}

static DEFINE_TIMER(alarm, wake);

static int set_alarm(struct notifier_block *block, unsigned long action, void *unused)
{
	if (action == PM_SUSPEND_PREPARE)
		mod_timer(&alarm, jiffies + HZ);
	else
		timer_delete_sync(&alarm);
	return NOTIFY_OK;
}

static struct notifier_block waker = { .notifier_call = set_alarm };
#endif

static int __init meddle_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		prandom_seed_state(per_cpu_ptr(&random_state, cpu), cpu + 1);
#ifdef CONFIG_SUSPEND
	suspend_set_ops(&suspend);
	register_pm_notifier(&waker);
#endif
	register_module_notifier(&lighter);
	return cpu_pm_register_notifier(&denier);
}

module_init(meddle_init);
MODULE_DESCRIPTION("Counts for, powers down and reprograms the PMU behind its holder's back");
MODULE_LICENSE("GPL");
