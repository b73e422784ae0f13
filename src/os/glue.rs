// SPDX-License-Identifier: GPL-2.0-only

//! The functions of `glue.c`, and exported ones that have no bindings.

use kernel::{
    bindings,
    prelude::*, //
};

// The kernel's structures are only passed by pointer.
#[allow(improper_ctypes)]
extern "C" {
    pub(super) fn gharial_irq_save() -> c_ulong;
    pub(super) fn gharial_irq_restore(flags: c_ulong);
    pub(super) fn gharial_in_nmi() -> bool;
    pub(super) fn gharial_cpu_online(cpu: c_uint) -> bool;
    pub(super) fn gharial_present_cpus() -> c_uint;
    pub(super) fn gharial_cpus_read_lock();
    pub(super) fn gharial_cpus_read_unlock();
    pub(super) fn gharial_interrupted_pc(pc: &mut c_ulong, user: &mut bool) -> bool;
    pub(super) fn gharial_global_tid(tid: c_int) -> c_int;
    pub(super) fn gharial_init_irq_work(
        work: *mut bindings::irq_work,
        func: unsafe extern "C" fn(*mut bindings::irq_work),
        hard: bool,
    );
    pub(super) fn gharial_vmalloc_user(size: c_ulong) -> *mut c_void;
    pub(super) fn gharial_probes_sync();
    pub(super) fn gharial_cpu_pm_register(block: *mut bindings::notifier_block) -> c_int;
    pub(super) fn gharial_cpu_pm_unregister(block: *mut bindings::notifier_block);
    pub(super) fn gharial_init_delayed_work(
        work: *mut bindings::delayed_work,
        func: bindings::work_func_t,
    );
    pub(super) fn gharial_delay_work_a_second(work: *mut bindings::delayed_work);
    pub(super) fn gharial_of_find_compatible(compatible: *const c_char) -> *mut c_void;
    pub(super) fn gharial_of_put(node: *mut c_void);
    pub(super) fn gharial_of_irq(node: *mut c_void, index: c_int) -> c_int;
    pub(super) fn gharial_of_irq_cpu(node: *mut c_void, index: c_int) -> c_int;
    pub(super) fn gharial_map_gic_irq(kind: u32, number: u32) -> c_uint;
    pub(super) fn gharial_irq_is_percpu(irq: c_uint) -> bool;
    pub(super) fn gharial_request_percpu_irq(
        irq: c_uint,
        handler: bindings::irq_handler_t,
    ) -> c_int;
    pub(super) fn gharial_free_percpu_irq(irq: c_uint);
    pub(super) fn gharial_request_cpu_irq(irq: c_uint, handler: bindings::irq_handler_t) -> c_int;
    pub(super) fn gharial_route_irq(irq: c_uint, cpu: c_uint) -> c_int;

    pub(super) fn remap_vmalloc_range(
        vma: *mut bindings::vm_area_struct,
        address: *mut c_void,
        page_offset: c_ulong,
    ) -> c_int;
}
