// SPDX-License-Identifier: GPL-2.0-only

//! A tour of `gharial.rs`. It logs what each call did, and keeps its claim until it is unloaded.

#[path = "../../include/gharial.rs"]
mod gharial;

use kernel::{
    prelude::*,
    sync::atomic::{
        Atomic,
        Relaxed, //
    },
    time::{
        delay::{
            fsleep,
            udelay, //
        },
        Delta, //
    }, //
};

use gharial::{
    Claim,
    CYCLES,
    SW_INCR,
    WITH_CYCLES, //
};

module! {
    type: Tour,
    name: "tour_rust",
    description: "A tour of Gharial's counter API, in Rust",
    license: "GPL",
}

const CPU: u32 = 0;
const WRAP: u64 = 1 << 32;

/// What the callback has heard.
struct Heard {
    calls: Atomic<u32>,
    flags: Atomic<u32>,
}

type Pmu = gharial::Local<Heard>;

/// A small count. Printing a `u64` in decimal divides, which a 32-bit ARM kernel cannot.
fn count(pmu: &Pmu, id: u32) -> Result<u32> {
    Ok(pmu.count(id)?.try_into()?)
}

fn flag(pmu: &Pmu, id: u32) -> Result<u8> {
    pmu.overflowed(id).map(u8::from)
}

fn increment(pmu: &Pmu, id: u32, times: u32) -> Result {
    (0..times).try_for_each(|_| pmu.increment(id))
}

fn counting(pmu: &Pmu) -> Result {
    pmu.configure(0, SW_INCR, false)?;
    increment(pmu, 0, 1)?;
    pmu.start(0)?;
    increment(pmu, 0, 3)?;
    pr_info!("started: {}\n", count(pmu, 0)?);
    pmu.configure(0, SW_INCR, false)?;
    increment(pmu, 0, 1)?;
    pr_info!("configured while running: {}\n", count(pmu, 0)?);
    pmu.stop(0)?;
    increment(pmu, 0, 1)?;
    pr_info!("stopped: {}\n", count(pmu, 0)?);

    pmu.set_count(1, 100)?;
    pmu.start(1)?;
    pmu.disable_all()?;
    increment(pmu, 1, 5)?;
    pmu.enable_all()?;
    increment(pmu, 1, 2)?;
    let (value, mask) = (count(pmu, 1)?, pmu.enabled()?);
    pr_info!("set, disabled and enabled: {value}, mask {mask:#x}\n");

    pmu.reset(1)?;
    pr_info!("one reset: {} {}\n", count(pmu, 0)?, count(pmu, 1)?);
    increment(pmu, 1, 1)?;
    pmu.reset_all()?;
    pr_info!("all reset: {} {}\n", count(pmu, 0)?, count(pmu, 1)?);
    pr_info!(
        "bad id: {}\n",
        pmu.start(2).err().map_or(0, Error::to_errno)
    );

    pmu.set_count(1, WRAP - 1)?;
    pr_info!("before the wrap: flag {}\n", flag(pmu, 1)?);
    increment(pmu, 1, 1)?;
    let (raised, value) = (flag(pmu, 1)?, pmu.count(1)?);
    pr_info!("after it: flag {raised}, count {value:#x}\n");
    pmu.clear_overflow(1)?;
    pr_info!("cleared: flag {}\n", flag(pmu, 1)?);
    Ok(())
}

fn timing(pmu: &Pmu) -> Result {
    let outer = pmu.stopwatch()?;
    pmu.start(CYCLES)?;
    let inner = pmu.stopwatch()?;
    udelay(Delta::from_micros(100));
    let part = pmu.cycles_since(&inner)?;
    pmu.stop(CYCLES)?;
    let cycles = pmu.count(CYCLES)?;
    udelay(Delta::from_micros(100));
    pr_info!("cycles held: {}\n", u8::from(pmu.count(CYCLES)? == cycles));
    pmu.reset(CYCLES)?;
    pr_info!("cycles reset: {}\n", count(pmu, CYCLES)?);
    let nest = 0 < part && part <= cycles && cycles < pmu.cycles_since(&outer)?;
    pr_info!("stopwatches nest: {}\n", u8::from(nest));
    Ok(())
}

fn on_overflow(pmu: &Pmu, flags: u32) {
    let heard = pmu.data();
    heard
        .flags
        .store(heard.flags.load(Relaxed) | flags, Relaxed);
    heard.calls.add(1, Relaxed);
}

fn overflowing(pmu: &Pmu) -> Result {
    pmu.set_callback(Some(on_overflow))?;
    for id in 0..2 {
        pmu.enable_interrupt(id)?;
        pmu.set_count(id, WRAP - 5)?;
        pmu.start(id)?;
    }
    pmu.disable_interrupt(0)?;
    increment(pmu, 0, 5)?;
    increment(pmu, 1, 5)
}

fn report(pmu: &Pmu) -> Result {
    let (calls, flags) = (
        pmu.data().calls.load(Relaxed),
        pmu.data().flags.load(Relaxed),
    );
    let (first, second) = (flag(pmu, 0)?, flag(pmu, 1)?);
    pr_info!("callback: {calls} with {flags:#x}, leaving flags {first} {second}\n");
    Ok(())
}

struct Tour {
    _claim: Claim<Heard>,
}

impl kernel::Module for Tour {
    fn init(_module: &'static ThisModule) -> Result<Self> {
        let heard = Heard {
            calls: Atomic::new(0),
            flags: Atomic::new(0),
        };
        let claim = Claim::new(CPU, 2, WITH_CYCLES, heard)?;
        let (counters, code) = (
            gharial::num_counters(CPU)?,
            gharial::find_event(CPU, c"cycles")?,
        );
        pr_info!("counters: {counters}, cycles are event {code:#x}\n");
        claim.run(counting)?;
        claim.run(timing)?;
        if let Err(error) = claim.run(overflowing) {
            pr_info!("callback: error {}\n", error.to_errno());
        } else {
            (0..1000)
                .take_while(|_| claim.data().calls.load(Relaxed) == 0)
                .for_each(|_| fsleep(Delta::from_millis(10)));
            claim.run(report)?;
        }
        Ok(Self { _claim: claim })
    }
}
