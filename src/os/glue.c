// SPDX-License-Identifier: GPL-2.0-only

/*
 * What Rust cannot call: macros, inline functions and static initialisers.
 * glue.rs declares each function for Rust.
 */

#include <linux/cpu.h>
#include <linux/cpu_pm.h>
#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/irq.h>
#include <linux/module.h>
#include <linux/of.h>
#include <linux/of_irq.h>
#include <linux/sched.h>
#include <linux/tracepoint.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>
#include <asm/irq_regs.h>

unsigned long gharial_irq_save(void)
{
	unsigned long flags;

	local_irq_save(flags);
	return flags;
}

void gharial_irq_restore(unsigned long flags)
{
	local_irq_restore(flags);
}

bool gharial_in_nmi(void)
{
	return in_nmi();
}

bool gharial_cpu_online(unsigned int cpu)
{
	return cpu_online(cpu);
}

unsigned int gharial_present_cpus(void)
{
	return num_present_cpus();
}

void gharial_cpus_read_lock(void)
{
	cpus_read_lock();
}

void gharial_cpus_read_unlock(void)
{
	cpus_read_unlock();
}

bool gharial_interrupted_pc(unsigned long *pc, bool *user)
{
	struct pt_regs *regs = get_irq_regs();

	if (regs) {
		*pc = instruction_pointer(regs);
		*user = user_mode(regs);
	}
	return regs;
}

int gharial_global_tid(int tid)
{
	guard(rcu)();
	return pid_nr(find_vpid(tid));
}

void gharial_init_irq_work(struct irq_work *work,
				void (*func)(struct irq_work *), bool hard)
{
	*work = hard ? IRQ_WORK_INIT_HARD(func) : IRQ_WORK_INIT(func);
}

void *gharial_vmalloc_user(unsigned long size)
{
	return vmalloc_user(size);
}

void gharial_probes_sync(void)
{
	tracepoint_synchronize_unregister();
}

int gharial_cpu_pm_register(struct notifier_block *block)
{
	return cpu_pm_register_notifier(block);
}

void gharial_cpu_pm_unregister(struct notifier_block *block)
{
	cpu_pm_unregister_notifier(block);
}

void gharial_init_delayed_work(struct delayed_work *work, work_func_t func)
{
	INIT_DELAYED_WORK(work, func);
}

void gharial_delay_work_a_second(struct delayed_work *work)
{
	mod_delayed_work(system_dfl_wq, work, HZ);
}

struct device_node *gharial_of_find_compatible(const char *compatible)
{
	return of_find_compatible_node(NULL, NULL, compatible);
}

void gharial_of_put(struct device_node *node)
{
	of_node_put(node);
}

int gharial_of_irq(struct device_node *node, int index)
{
	return of_irq_get(node, index);
}

/* The CPU of entry `index` in interrupt-affinity, or -ENOENT if there is no such entry. */
int gharial_of_irq_cpu(struct device_node *node, int index)
{
	struct device_node *cpu __free(device_node) =
		of_parse_phandle(node, "interrupt-affinity", index);

	return cpu ? of_cpu_node_to_id(cpu) : -ENOENT;
}

unsigned int gharial_map_gic_irq(u32 kind, u32 number)
{
#ifdef CONFIG_OF_IRQ
	struct device_node *gic __free(device_node) = of_irq_find_parent(of_root);
	struct of_phandle_args line = { gic, 3, { kind, number, IRQ_TYPE_LEVEL_HIGH } };

	if (gic)
		return irq_create_of_mapping(&line);
#endif
	return 0;
}

bool gharial_irq_is_percpu(unsigned int irq)
{
	return irq_is_percpu_devid(irq);
}

static DEFINE_PER_CPU(char, irq_cookie);

int gharial_request_percpu_irq(unsigned int irq, irq_handler_t handler)
{
	return request_percpu_irq(irq, handler, KBUILD_MODNAME, &irq_cookie);
}

void gharial_free_percpu_irq(unsigned int irq)
{
	free_percpu_irq(irq, &irq_cookie);
}

int gharial_request_cpu_irq(unsigned int irq, irq_handler_t handler)
{
	return request_irq(irq, handler, IRQF_NOBALANCING | IRQF_NO_THREAD | IRQF_NO_AUTOEN,
			   KBUILD_MODNAME, NULL);
}

int gharial_route_irq(unsigned int irq, unsigned int cpu)
{
	return irq_force_affinity(irq, cpumask_of(cpu));
}

void gharial_module_get(void)
{
	__module_get(THIS_MODULE);
}

void gharial_module_put(void)
{
	module_put(THIS_MODULE);
}
