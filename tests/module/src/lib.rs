// SPDX-License-Identifier: GPL-2.0-only

//! The module's files that use only `core`, compiled as they are and tested on the host.

#![cfg(test)]
// The rest of the module is not here to use all of them, and `MODULE` is Kbuild's.
#![allow(dead_code, unexpected_cfgs)]

use gharial_capture::abi;

#[path = "../../../src/arithmetic.rs"]
mod arithmetic;
#[path = "../../../src/pmu/mod.rs"]
mod pmu;

#[path = "../../../src/capture"]
mod capture {
    pub mod cpu_set;
    pub mod names;
    pub mod ticker;
}
#[path = "../../../src/control/parse.rs"]
mod parse;
#[path = "../../../src/api/tally.rs"]
mod tally;
#[path = "../../../src/counters/throttle.rs"]
mod throttle;
#[path = "../../../src/counters/total.rs"]
mod total;

mod check_kernel;
mod identities;
mod numbers;
mod pacing;
mod tallies;
mod totals;

/// Runs a property on many seeds. A failure prints its seed last.
fn for_seeds(seeds: u64, property: impl Fn(&mut fastrand::Rng)) {
    for seed in 0..seeds {
        println!("seed {seed}");
        property(&mut fastrand::Rng::with_seed(seed));
    }
}
