// SPDX-License-Identifier: GPL-2.0-only
/*
 * Where the fields that a sample reads lie in struct perf_event. Kbuild turns these into Rust
 * constants.
 */

#include <linux/kbuild.h>
#include <linux/perf_event.h>

#ifdef CONFIG_HW_PERF_EVENTS
#define FIELD(name, member) OFFSET(name, perf_event, member)
#else
#define FIELD(name, member) DEFINE(name, 0)
#endif

void offsets(void)
{
	FIELD(INDEX, hw.idx);
	FIELD(COUNT, count);
	FIELD(PREVIOUS, hw.prev_count);
}
