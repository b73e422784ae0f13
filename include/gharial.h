/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Performance counters for kernel modules. Documentation/kernel-api.md is the manual.
 *
 * gharial_claim(), gharial_release() and gharial_run() need a task that may sleep. The calls
 * that follow those never sleep, and work in task, softirq and hard-interrupt context on the
 * claim's CPU. They return 0 or:
 *
 *   -EXDEV       this is another CPU
 *   -EINVAL      the claim has no such counter, or a pointer is NULL
 *   -ENODATA     the count has a gap; it is good again once it is set or reset
 *   -EOPNOTSUPP  there is no overflow interrupt; the kernel log says why
 *   -ENODEV      the CPU is on its way offline or online
 *   -EPERM       this is an NMI
 *
 * A call that fails changes nothing.
 */
#ifndef GHARIAL_H
#define GHARIAL_H

#include <linux/types.h>

struct gharial_claim;

/* The id of the cycle counter. Event counters have ids from 0 up. */
#define GHARIAL_CYCLES 31

/* Flags of gharial_claim(). */
#define GHARIAL_WITH_CYCLES 0x1
#define GHARIAL_USER_ONLY   0x2
#define GHARIAL_KERNEL_ONLY 0x4

/* The event that counts gharial_increment(). Every counter has it until it is configured. */
#define GHARIAL_SW_INCR 0

/* How many event counters a CPU has, free or not; or -ENODEV. Any context. */
int gharial_num_counters(unsigned int cpu);

/*
 * The code of an event such as "instructions" or "L1D_CACHE_REFILL" on a CPU. -EINVAL for an
 * unknown name, and -EOPNOTSUPP if this core lacks the event. Any context.
 */
int gharial_find_event(unsigned int cpu, const char *name);

/*
 * Claims event counters on a CPU. They begin stopped, at 0, with their interrupts off.
 * Returns an ERR_PTR(), and logs the reason, if it cannot: -EBUSY if others hold the counters.
 * It takes the CPU hotplug lock, as does gharial_release().
 */
struct gharial_claim *gharial_claim(unsigned int cpu, unsigned int counters, unsigned int flags);

/* Gives the counters back, and waits for the callback. NULL and an ERR_PTR() are ignored. */
void gharial_release(struct gharial_claim *claim);

/* Runs a function on the claim's CPU with interrupts off, and waits. -ENODEV if it is offline. */
int gharial_run(struct gharial_claim *claim, void (*function)(void *data), void *data);

/* Runs a function with interrupts off, if this is the claim's CPU. */
int gharial_run_here(struct gharial_claim *claim, void (*function)(void *data), void *data);

/*
 * Sets an event counter's event, and turns its interrupt on or off. It keeps its count and its
 * flag, and runs on if it was running. -EINVAL, -ERANGE or -EOPNOTSUPP for an event that this
 * core cannot count, and -EBUSY if another counter has the event's Scorpion or Krait column.
 */
int gharial_configure(struct gharial_claim *claim, u32 id, u32 event, bool interrupt);

/* Both keep the count. */
int gharial_start(struct gharial_claim *claim, u32 id);
int gharial_stop(struct gharial_claim *claim, u32 id);

/* Counts have 64 bits. Setting one changes neither its flag nor whether it runs. */
int gharial_set_count(struct gharial_claim *claim, u32 id, u64 count);
int gharial_get_count(struct gharial_claim *claim, u32 id, u64 *count);

static inline int gharial_reset(struct gharial_claim *claim, u32 id)
{
	return gharial_set_count(claim, id, 0);
}

/* Makes one GHARIAL_SW_INCR event. */
int gharial_increment(struct gharial_claim *claim, u32 id);

/* Bit `id` is set for each counter that is started. */
int gharial_get_enabled(struct gharial_claim *claim, u32 *mask);

/* Only overflows that happen while the interrupt is on call back. */
int gharial_enable_interrupt(struct gharial_claim *claim, u32 id);
int gharial_disable_interrupt(struct gharial_claim *claim, u32 id);

/* A counter overflows when its count passes a multiple of 2^32. Getting the flag leaves it set. */
int gharial_get_overflow(struct gharial_claim *claim, u32 id, bool *overflowed);
int gharial_clear_overflow(struct gharial_claim *claim, u32 id);

/*
 * Replaces the claim's callback; NULL removes it. It runs on the claim's CPU with interrupts off,
 * and may make these calls. Bit `id` of `flags` is set for each counter that overflowed with its
 * interrupt on. Those flags are cleared first; the others are left for whoever polls them.
 */
int gharial_set_callback(struct gharial_claim *claim, void (*callback)(void *data, u32 flags),
			 void *data);

/* Sets every count of the claim to 0. */
int gharial_reset_all(struct gharial_claim *claim);

/* Lets the claim's started counters count, as they do at first, or holds them all still. */
int gharial_enable_all(struct gharial_claim *claim);
int gharial_disable_all(struct gharial_claim *claim);

static inline int gharial_cycles_enable(struct gharial_claim *claim)
{
	return gharial_start(claim, GHARIAL_CYCLES);
}

static inline int gharial_cycles_disable(struct gharial_claim *claim)
{
	return gharial_stop(claim, GHARIAL_CYCLES);
}

static inline int gharial_cycles_reset(struct gharial_claim *claim)
{
	return gharial_reset(claim, GHARIAL_CYCLES);
}

static inline int gharial_cycles_read(struct gharial_claim *claim, u64 *cycles)
{
	return gharial_get_count(claim, GHARIAL_CYCLES, cycles);
}

/*
 * A stopwatch needs GHARIAL_WITH_CYCLES, and is read with the claim that started it. No other
 * call affects it, so any number can nest or overlap.
 */
struct gharial_stopwatch {
	u64 private[2];
};

int gharial_stopwatch_start(struct gharial_claim *claim, struct gharial_stopwatch *watch);
int gharial_stopwatch_read(struct gharial_claim *claim, const struct gharial_stopwatch *watch,
			   u64 *cycles);

#endif
