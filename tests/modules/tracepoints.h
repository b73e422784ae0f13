/* SPDX-License-Identifier: GPL-2.0-only */
/* Probes on tracepoints that are not exported, but can be found by name. */

#include <linux/tracepoint.h>

struct probe_change {
	const char *name;
	void *probe;
	bool on;
};

#ifdef CONFIG_TRACEPOINTS
static void change_probe(struct tracepoint *tracepoint, void *data)
{
	struct probe_change *change = data;

	if (strcmp(tracepoint->name, change->name))
		return;
	if (change->on)
		tracepoint_probe_register(tracepoint, change->probe, NULL);
	else
		tracepoint_probe_unregister(tracepoint, change->probe, NULL);
}
#endif

static void set_probe(const char *name, void *probe, bool on)
{
#ifdef CONFIG_TRACEPOINTS
	for_each_kernel_tracepoint(change_probe, &(struct probe_change){ name, probe, on });
	tracepoint_synchronize_unregister();
#endif
}
