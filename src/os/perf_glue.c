// SPDX-License-Identifier: GPL-2.0-only

/*
 * Access to struct perf_event, which has no Rust bindings. perf.rs declares each function.
 */

#include <linux/cred.h>
#include <linux/perf_event.h>

struct gharial_perf_fields {
	struct perf_event *event;
	unsigned long *config;
	u64 *interrupts;
	u64 *period;
};

void gharial_perf_overflow(void *context);

static void overflow(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	/* At its lowest rate, perf throttles at every overflow, and that stops the count. */
	if (unlikely(event->hw.interrupts == U64_MAX)) {
		event->hw.interrupts = 0;
		event->pmu->start(event, 0);
	}
	/* A short period lasts only while a holder renews it, and so cannot become a storm. */
	event->hw.sample_period = event->attr.sample_period;
	gharial_perf_overflow(event->overflow_handler_context);
}

struct perf_event *gharial_perf_create(unsigned int cpu, u32 code, bool user, bool kernel,
				       bool enabled, u32 period, void *context)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.size = sizeof(attr),
		.config = code,
		.sample_period = period,
		.pinned = 1,
		.disabled = !enabled,
		.exclude_user = !user,
		.exclude_kernel = !kernel,
		.exclude_hv = !kernel,
	};

	/* The module has made its own checks, and the lease is not the calling user's. */
	scoped_with_kernel_creds()
		return perf_event_create_kernel_counter(&attr, cpu, NULL, overflow, context);
}

void gharial_perf_release(struct perf_event *event)
{
	perf_event_release_kernel(event);
}

void gharial_perf_fields(struct perf_event *event, struct gharial_perf_fields *fields)
{
	fields->event = event;
	fields->config = &event->hw.config_base;
	fields->interrupts = &event->hw.interrupts;
	fields->period = &event->hw.sample_period;
}

bool gharial_perf_is_active(struct perf_event *event)
{
	return READ_ONCE(event->state) == PERF_EVENT_STATE_ACTIVE;
}

bool gharial_perf_is_stopped(struct perf_event *event)
{
	return event->hw.state & PERF_HES_STOPPED;
}

bool gharial_perf_can_interrupt(struct perf_event *event)
{
	return !(event->pmu->capabilities & PERF_PMU_CAP_NO_INTERRUPT);
}

void gharial_perf_add_to_count(struct perf_event *event, u32 amount)
{
	local64_add(amount, &event->count);
}

void gharial_perf_update(struct perf_event *event)
{
	event->pmu->read(event);
}

void gharial_perf_stop(struct perf_event *event)
{
	event->pmu->stop(event, PERF_EF_UPDATE);
}

void gharial_perf_start(struct perf_event *event, u32 period)
{
	local64_set(&event->hw.period_left, period);
	event->pmu->start(event, PERF_EF_RELOAD);
}

void gharial_perf_resume_pmu(struct perf_event *event)
{
	event->pmu->pmu_enable(event->pmu);
}

void gharial_perf_remove(struct perf_event *event)
{
	event->pmu->del(event, 0);
}

int gharial_perf_add(struct perf_event *event)
{
	return event->pmu->add(event, PERF_EF_START);
}
