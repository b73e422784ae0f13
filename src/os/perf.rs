// SPDX-License-Identifier: GPL-2.0-only

//! Counters leased from perf's driver, as pinned kernel events.

use core::ptr::NonNull;

use kernel::{
    error::from_err_ptr,
    prelude::*, //
};

use super::cpu::{
    self,
    Here,
    Pc, //
};

/// The longest period that perf's driver loads into a 32-bit counter.
pub(crate) const MAX_PERIOD: u32 = i32::MAX as u32;

/// Hears of a lease's overflow, inside perf's handler.
pub(crate) trait OnOverflow {
    fn overflowed(here: &Here);

    /// Called instead where perf's interrupt is an NMI.
    fn overflowed_in_nmi(cpu: u32, pc: Pc);
}

/// Where perf keeps an event's state.
#[repr(C)]
struct Fields {
    view: View,
    config: *mut c_ulong,
    interrupts: *mut u64,
    period: *mut u64,
}

/// An event, for the fields that a sample reads.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct View(NonNull<c_void>);

include!(env!("GHARIAL_PERF_OFFSETS"));

/// Declares the functions of `perf_glue.c`. Without it no event exists, and none is called on one.
macro_rules! glue {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty = $absent:expr)?;)*) => {
        #[cfg(CONFIG_HW_PERF_EVENTS)]
        extern "C" {
            $(fn $name($($argument: $type),*) $(-> $result)?;)*
        }
        $(
            #[cfg(not(CONFIG_HW_PERF_EVENTS))]
            unsafe fn $name($(_: $type),*) $(-> $result)? { $($absent)? }
        )*
    };
}

glue! {
    fn gharial_perf_create(
        cpu: c_uint, code: u32, user: bool, kernel: bool, enabled: bool, period: u32,
        context: *const c_void
    ) -> *mut c_void = ENOENT.to_ptr();
    fn gharial_perf_release(event: *mut c_void);
    fn gharial_perf_fields(event: *mut c_void, fields: *mut Fields);
    fn gharial_perf_is_active(event: *mut c_void) -> bool = false;
    fn gharial_perf_is_stopped(event: *mut c_void) -> bool = false;
    fn gharial_perf_can_interrupt(event: *mut c_void) -> bool = false;
    fn gharial_perf_add_to_count(event: *mut c_void, amount: u32);
    fn gharial_perf_update(event: *mut c_void);
    fn gharial_perf_stop(event: *mut c_void);
    fn gharial_perf_start(event: *mut c_void, period: u32);
    fn gharial_perf_resume_pmu(event: *mut c_void);
    fn gharial_perf_remove(event: *mut c_void);
    fn gharial_perf_add(event: *mut c_void) -> c_int = 0;
}

struct Handlers(fn(&Here), fn(u32, Pc));

/// # Safety
///
/// Only perf's interrupt handler may call this, with the context given to `gharial_perf_create`.
#[no_mangle]
unsafe extern "C" fn gharial_perf_overflow(context: *const c_void) {
    // SAFETY: The context is a static `Handlers`.
    let handlers = unsafe { &*context.cast::<Handlers>() };
    if cpu::in_nmi() {
        if let Some(pc) = Pc::interrupted() {
            handlers.1(kernel::cpu::CpuId::current().as_u32(), pc);
        }
    } else {
        // SAFETY: This is an interrupt handler, and no NMI.
        handlers.0(unsafe { Here::assume() });
    }
}

/// One hardware counter on one CPU, for as long as perf has no better claim to it.
///
/// Making and dropping one may sleep.
///
/// # Invariants
///
/// `event` is a live event of `arm_pmu`, bound to `cpu`, and `fields` point into it.
pub(crate) struct Lease {
    event: NonNull<c_void>,
    fields: Fields,
    cpu: u32,
}

// SAFETY: Any task may release an event, and the rest is done on the event's CPU alone.
unsafe impl Send for Lease {}

/// What to lease.
pub(crate) struct Terms {
    /// perf's raw code.
    pub(crate) code: u32,
    pub(crate) user: bool,
    pub(crate) kernel: bool,
    /// Without this, the event takes no counter and leaves the PMU alone.
    pub(crate) enabled: bool,
}

impl Lease {
    /// Fails with `ENOENT` if perf has no driver for the CPU. Success does not mean that a counter
    /// was free: see [`Self::is_granted`].
    pub(crate) fn new<H: OnOverflow>(cpu: u32, terms: &Terms) -> Result<Self> {
        let handlers: &'static Handlers = &const { Handlers(H::overflowed, H::overflowed_in_nmi) };
        let Terms {
            code,
            user,
            kernel,
            enabled,
        } = *terms;
        let context = core::ptr::from_ref(handlers).cast();
        // SAFETY: The context is static, and the other arguments are checked.
        let event = from_err_ptr(unsafe {
            gharial_perf_create(cpu, code, user, kernel, enabled, MAX_PERIOD, context)
        })?;
        let event = NonNull::new(event).ok_or(EINVAL)?;
        let mut fields = core::mem::MaybeUninit::uninit();
        // SAFETY: The event is live, and the call fills in every field.
        let fields = unsafe {
            gharial_perf_fields(event.as_ptr(), fields.as_mut_ptr());
            fields.assume_init()
        };
        // INVARIANT: On ARM, only `arm_pmu` takes raw events.
        Ok(Self { event, fields, cpu })
    }

    /// Whether perf has put the event on a counter.
    pub(crate) fn is_granted(&self) -> bool {
        // SAFETY: The event is live.
        unsafe { gharial_perf_is_active(self.event.as_ptr()) }
    }

    /// Whether perf's driver has an interrupt.
    pub(crate) fn can_interrupt(&self) -> bool {
        // SAFETY: The event is live.
        unsafe { gharial_perf_can_interrupt(self.event.as_ptr()) }
    }

    /// The lease, if this is its CPU and it has a counter.
    #[inline]
    pub(crate) fn held<'a>(&'a self, here: &'a Here) -> Option<Held<'a>> {
        // SAFETY: By the invariant, the field is live.
        let index = usize::try_from(unsafe { self.fields.view.field(INDEX) } as i32).ok()?;
        // INVARIANT: perf gives a counter only to an active event, and changes that only on the
        // event's CPU with interrupts off.
        (here.cpu() == self.cpu).then_some(Held { lease: self, index })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // SAFETY: The event is live, and is not used again.
        unsafe { gharial_perf_release(self.event.as_ptr()) };
    }
}

/// A [`Lease`] on its own CPU.
///
/// # Invariants
///
/// The event is active on counter `index` of this CPU, whose interrupts are off. That is what perf
/// asks of those who call its driver's methods.
pub(crate) struct Held<'a> {
    lease: &'a Lease,
    pub(crate) index: usize,
}

impl Held<'_> {
    /// The low half of the event's running total, given a way to read its counter.
    #[inline]
    pub(crate) fn total(&self, raw: impl Fn() -> u32) -> u32 {
        // SAFETY: The lease is live.
        unsafe { self.lease.fields.view.total(raw) }
    }

    /// The low halves of the total and of the counter, as perf last saw them.
    pub(crate) fn last_seen(&self) -> (u32, u32) {
        let view = self.lease.fields.view;
        // SAFETY: The lease is live.
        unsafe { (view.field(COUNT), view.field(PREVIOUS)) }
    }

    /// Adds to the running total.
    pub(crate) fn shift(&self, amount: u32) {
        // SAFETY: By the invariant.
        unsafe { gharial_perf_add_to_count(self.lease.event.as_ptr(), amount) };
    }

    /// Has perf read the counter.
    pub(crate) fn update(&self) {
        // SAFETY: By the invariant.
        unsafe { gharial_perf_update(self.lease.event.as_ptr()) };
    }

    /// Whether perf has stopped the counter for interrupting too often.
    pub(crate) fn is_throttled(&self) -> bool {
        // SAFETY: By the invariant.
        unsafe { gharial_perf_is_stopped(self.lease.event.as_ptr()) }
    }

    /// Has perf program the counter anew, to overflow after `period` events. That is given the low
    /// half of the total, while the counter stands still.
    pub(crate) fn restart(&self, period: impl FnOnce(u32) -> u32) {
        self.forget_interrupts();
        let event = self.lease.event.as_ptr();
        // SAFETY: By the invariant.
        unsafe {
            gharial_perf_stop(event);
            gharial_perf_start(event, period(self.last_seen().0).clamp(1, MAX_PERIOD));
        }
    }

    /// perf's throttle stops the count, where ours stops only samples.
    fn forget_interrupts(&self) {
        // SAFETY: By the invariant.
        unsafe { self.lease.fields.interrupts.write_volatile(0) };
    }

    /// Has the counter overflow at this low half of the total, or at once if it is past that.
    #[inline]
    pub(crate) fn overflow_at(&self, total: u32) {
        let (count, previous) = self.last_seen();
        if count.wrapping_sub(previous) == total {
            self.forget_interrupts();
        } else {
            self.restart(|now| (total.wrapping_sub(now) as i32).max(1) as u32);
        }
    }

    /// Has perf's handler load this period at the next overflow, and only then. A good guess saves
    /// a restart.
    #[inline]
    pub(crate) fn expect_period(&self, period: u64) {
        // SAFETY: By the invariant. An NMI that comes first resets the field, which is harmless.
        unsafe {
            self.lease
                .fields
                .period
                .write_volatile(period.clamp(1, MAX_PERIOD.into()))
        };
    }

    /// Has perf count another raw code, perhaps on another counter. If its column is taken, the
    /// lease keeps the old one.
    pub(crate) fn change_code(self, code: u32) -> bool {
        /// The bits of the configuration that are not the mode filter.
        const CODE: c_ulong = 0xf_ffff;
        let (event, config) = (self.lease.event.as_ptr(), self.lease.fields.config);
        // SAFETY: By the invariant. The event is back on a counter before perf can look: removing
        // it has freed all that its old configuration needs.
        unsafe {
            let old = config.read();
            gharial_perf_remove(event);
            config.write((old & !CODE) | (code as c_ulong & CODE));
            let changed = gharial_perf_add(event) == 0;
            if !changed {
                config.write(old);
                gharial_perf_add(event);
            }
            changed
        }
    }

    /// Has perf turn the whole PMU on.
    pub(crate) fn resume_pmu(&self) {
        // SAFETY: By the invariant.
        unsafe { gharial_perf_resume_pmu(self.lease.event.as_ptr()) };
    }
}

impl View {
    /// The low half of a field, which comes first as the kernel is little-endian.
    ///
    /// # Safety
    ///
    /// The event must be live, and `offset` one of the generated ones.
    #[inline(always)]
    unsafe fn field(self, offset: usize) -> u32 {
        // SAFETY: The caller's promise.
        unsafe { self.0.byte_add(offset).cast().read_volatile() }
    }

    /// perf reloads a counter when it overflows, so the register alone is not a running total.
    ///
    /// # Safety
    ///
    /// The event must be live.
    #[inline(always)]
    unsafe fn total(self, raw: impl Fn() -> u32) -> u32 {
        loop {
            // SAFETY: The caller's promise.
            let (count, previous) = unsafe { (self.field(COUNT), self.field(PREVIOUS)) };
            let total = count.wrapping_sub(previous).wrapping_add(raw());
            // Only as an NMI can perf's handler come between these reads.
            // SAFETY: The caller's promise.
            if !cfg!(CONFIG_ARM64_PSEUDO_NMI) || unsafe { self.field(COUNT) } == count {
                return total;
            }
        }
    }
}

/// How many hardware counters perf may choose from.
const COUNTERS: usize = 33;

/// A CPU's leases, laid out to be read in a few instructions each.
///
/// # Invariants
///
/// Each view points into one of `leases`, or at [`NOTHING`].
pub(crate) struct Leases {
    by_counter: [View; COUNTERS],
    leases: KVec<Lease>,
}

// SAFETY: The views are only as good as the leases, which are `Send`.
unsafe impl Send for Leases {}

/// As much of an event as shows that it is on no counter. It spares each read a test for null.
static NOTHING: [i32; INDEX / 4 + 1] = [-1; INDEX / 4 + 1];

impl Leases {
    const UNUSED: [View; COUNTERS] = {
        // SAFETY: A static's address is not null.
        [View(unsafe { NonNull::new_unchecked((&raw const NOTHING).cast_mut().cast()) }); COUNTERS]
    };

    pub(crate) fn new() -> Self {
        Self {
            by_counter: Self::UNUSED,
            leases: KVec::new(),
        }
    }

    /// Puts other leases in the place of these, which are returned.
    pub(crate) fn replace(&mut self, leases: KVec<Lease>) -> KVec<Lease> {
        self.by_counter = Self::UNUSED;
        core::mem::replace(&mut self.leases, leases)
    }

    pub(crate) fn all(&self) -> &[Lease] {
        &self.leases
    }

    /// One of the leases, if this is its CPU and it has a counter.
    #[inline]
    pub(crate) fn held<'a>(&'a self, here: &'a Here, number: usize) -> Option<Held<'a>> {
        self.leases.get(number)?.held(here)
    }

    /// Notes which counter each lease has now.
    pub(crate) fn locate(&mut self, here: &Here) {
        for held in self.leases.iter().filter_map(|lease| lease.held(here)) {
            if let Some(view) = self.by_counter.get_mut(held.index) {
                *view = held.lease.fields.view;
            }
        }
    }

    /// The low half of the running total of the lease that was located on this counter, unless perf
    /// has since taken it off.
    #[inline(always)]
    pub(crate) fn total(&self, counter: usize, raw: impl Fn() -> u32) -> Option<u32> {
        let view = self.by_counter.get(counter)?;
        // SAFETY: By the invariant the view has an index, and is live if that is a counter's.
        unsafe {
            if view.field(INDEX) != counter as u32 {
                return None;
            }
            Some(view.total(raw))
        }
    }
}
