// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writing N to the parameter makes N software increments on every counter of the writer's CPU.
 */

#include <linux/module.h>

static int increment(const char *text, const struct kernel_param *parameter)
{
	unsigned int times;
	int error = kstrtouint(text, 0, &times);

	while (!error && times--) {
#ifdef CONFIG_ARM64
		asm volatile("msr pmswinc_el0, %0" :: "r" (0x7fffffffUL));
#else
		asm volatile("mcr p15, 0, %0, c9, c12, 4" :: "r" (0x7fffffff));
#endif
	}
	return error;
}

static const struct kernel_param_ops operations = { .set = increment };
module_param_cb(times, &operations, NULL, 0200);

MODULE_DESCRIPTION("Software increments, for Gharial's tests");
MODULE_LICENSE("GPL");
