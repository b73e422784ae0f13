// SPDX-License-Identifier: GPL-2.0-only

//! Bus PMUs: the platform driver for Psycho, and its counters.

use core::marker::PhantomData;

use kernel::{
    device::Core,
    of,
    platform,
    prelude::*,
    sync::{
        global_lock,
        Arc, //
    }, //
};

use super::{
    group::Spec,
    total::{
        Total,
        Wraps, //
    },
    units::{
        self,
        Discovery,
        Unit, //
    }, //
};
use crate::{
    abi::{
        Status,
        MAX_COLUMNS, //
    },
    os::mmio::Mmio,
    pmu::{
        identity::Pmu,
        psycho::{
            self,
            COUNTERS, //
        }, //
    },
    refusal::{
        refusal,
        Outcome, //
    }, //
};

/// The entry of `reg` that holds the registers which a chip's two buses share.
const SHARED_BLOCK: u32 = 2;

/// One chip. It is kept until unloading, as its unit is.
struct Bridge {
    unit: &'static Unit,
    address: kernel::io::PhysAddr,
    registers: Mmio<{ psycho::BLOCK_BYTES }>,
}

impl psycho::Block for Bridge {
    fn read(&self, offset: usize) -> u64 {
        self.registers.read(offset)
    }

    fn write(&self, offset: usize, value: u64) {
        self.registers.write(offset, value);
    }
}

global_lock! {
    // SAFETY: `init` initialises it before any use.
    unsafe(uninit) static BRIDGES: Mutex<KVec<Arc<Bridge>>> = KVec::new();
}

/// # Safety
///
/// Call this once, before any other function here.
pub(super) unsafe fn init() {
    // SAFETY: The caller's promise.
    unsafe { BRIDGES.init() };
}

pub(super) fn release() {
    *BRIDGES.lock() = KVec::new();
}

pub(super) struct Driver<D>(PhantomData<D>);

const BRIDGE: of::DeviceId = of::DeviceId::new(c"pci108e,8000");
#[cfg(linux_7_2)]
kernel::of_device_table!(OF_TABLE, MODULE_OF_TABLE, (), [(BRIDGE, ())]);
#[cfg(not(linux_7_2))]
kernel::of_device_table!(OF_TABLE, (), [(BRIDGE, ())]);

impl<D: Discovery> platform::Driver for Driver<D> {
    type IdInfo = ();
    type Data<'bound> = Self;
    const OF_ID_TABLE: Option<of::IdTable<()>> = Some(&OF_TABLE);

    fn probe<'bound>(
        device: &'bound platform::Device<Core<'_>>,
        _: Option<&'bound ()>,
    ) -> impl PinInit<Self, Error> + 'bound {
        let block = device.resource_by_index(SHARED_BLOCK).ok_or(ENODEV)?;
        D::found(add_bridge(block)?)?;
        Ok(Self(PhantomData))
    }
}

/// A chip shows as one node for each of its buses.
fn add_bridge(block: &kernel::io::Resource) -> Result<&'static Unit> {
    let mut bridges = BRIDGES.lock();
    if let Some(known) = bridges
        .iter()
        .find(|bridge| bridge.address == block.start())
    {
        return Ok(known.unit);
    }
    // A unit cannot be taken back, so it comes after all else that can fail.
    let registers = Mmio::map(block)?;
    bridges.reserve(1, GFP_KERNEL)?;
    let bridge = kernel::sync::UniqueArc::new_uninit(GFP_KERNEL)?;
    let unit = units::add(Pmu::PSYCHO)?;
    bridges.push(
        bridge
            .write(Bridge {
                unit,
                address: block.start(),
                registers,
            })
            .into(),
        GFP_KERNEL,
    )?;
    Ok(unit)
}

struct Counter {
    spec: Spec,
    /// What to add to the hardware's count.
    offset: u32,
    total: Total,
}

struct Chip {
    bridge: Arc<Bridge>,
    sources: [u16; COUNTERS],
    counters: [Option<Counter>; COUNTERS],
}

impl Chip {
    /// Sets the chip up, to go on from the totals.
    fn program(&mut self) -> bool {
        let taken = psycho::program(&*self.bridge, self.sources);
        for (counter, raw) in self.counters.iter_mut().zip(psycho::counts(&*self.bridge)) {
            if let Some(counter) = counter {
                counter.offset = (counter.total.value() as u32).wrapping_sub(raw);
            }
        }
        taken
    }

    /// The counters in use, each with the low half of its total.
    fn read(&mut self) -> impl Iterator<Item = (&mut Counter, u32)> {
        self.counters
            .iter_mut()
            .zip(psycho::counts(&*self.bridge))
            .filter_map(|(counter, raw)| {
                let counter = counter.as_mut()?;
                let low = raw.wrapping_add(counter.offset);
                Some((counter, low))
            })
    }
}

/// The counters of every bus PMU in a capture. Any CPU can read them, and they cannot be stopped.
pub(crate) struct BusGroup {
    chips: KVec<Chip>,
    checked_at: u64,
    pub(crate) gaps: u64,
    pub(crate) restores: u64,
}

impl BusGroup {
    /// Starts the counters that `specs_of` gives for each unit, if there are any.
    pub(crate) fn start<'a>(
        now: u64,
        specs_of: impl Fn(&Unit) -> &'a [Spec],
    ) -> Outcome<Option<Self>> {
        let mut chips = KVec::new();
        for bridge in BRIDGES
            .lock()
            .iter()
            .filter(|bridge| !specs_of(bridge.unit).is_empty())
        {
            let mut chip = Chip {
                bridge: bridge.clone(),
                sources: [0; COUNTERS],
                counters: [None, None],
            };
            for &spec in specs_of(bridge.unit) {
                *chip.sources.get_mut(spec.number).ok_or(EINVAL)? =
                    spec.event.ok_or(EINVAL)?.selector;
                chip.counters[spec.number] = Some(Counter {
                    spec,
                    offset: 0,
                    total: Total::ZERO,
                });
            }
            if !chip.program() {
                return Err(refusal!(
                    EIO,
                    "{} does not take its sources: check the address in the device tree",
                    bridge.unit
                ));
            }
            chips.push(chip, GFP_KERNEL)?;
        }
        Ok((!chips.is_empty()).then_some(Self {
            chips,
            checked_at: now,
            gaps: 0,
            restores: 0,
        }))
    }

    /// Writes the low half of each total, and returns how many there are.
    pub(crate) fn read(&mut self, columns: &mut [u32; MAX_COLUMNS]) -> usize {
        let lows = self.chips.iter_mut().flat_map(Chip::read);
        columns
            .iter_mut()
            .zip(lows)
            .map(|(column, (_, low))| *column = low)
            .count()
    }

    /// Brings the totals up to date, and finds out whether they are exact. What is broken is
    /// mended.
    pub(crate) fn check(&mut self, now: u64) {
        let elapsed = now.saturating_sub(core::mem::replace(&mut self.checked_at, now));
        // There is no overflow flag, but a cleared count looks like more events than a bus can
        // make.
        let credible = elapsed.saturating_mul(4).saturating_add(1 << 24);
        for chip in &mut self.chips {
            let mut intact = psycho::sources(&*chip.bridge) == chip.sources;
            for (counter, low) in chip.read() {
                intact &= counter
                    .total
                    .extend(low)
                    .wrapping_sub(counter.total.value())
                    < credible;
                counter.total.advance(low, Wraps::None);
            }
            let found = if intact {
                Status::Exact
            } else {
                Status::Tampered
            };
            let counters = chip.counters.iter_mut().flatten();
            if counters
                .map(|it| it.total.check(elapsed, found))
                .filter(|&it| it != Status::Exact)
                .count()
                > 0
            {
                self.gaps += 1;
                self.restores += 1;
                chip.program();
            }
        }
    }

    /// Visits the totals in column order.
    pub(crate) fn for_each_column(&mut self, mut visit: impl FnMut(&Spec, &mut Total)) {
        for counter in self
            .chips
            .iter_mut()
            .flat_map(|chip| &mut chip.counters)
            .flatten()
        {
            visit(&counter.spec, &mut counter.total);
        }
    }
}
