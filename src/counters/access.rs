// SPDX-License-Identifier: GPL-2.0-only

//! Letting user programs reach a CPU's counters.

use super::{
    bank::Bank,
    units, //
};
use crate::{
    os::cpu::Here,
    pmu::identity::{
        Pmu,
        Version, //
    }, //
};

/// `PMUSERENR.EN`, the only bit of ARMv7.
const EVERYTHING: usize = 1 << 0;
/// `PMUSERENR.CR` and `ER`.
const READ_COUNTERS: usize = (1 << 2) | (1 << 3);

/// Whether programs that can read this PMU can write to it too.
pub(crate) fn is_full(pmu: &Pmu) -> bool {
    pmu.version < Version::V3
}

/// Grants as little as the core allows, or takes it back.
pub(crate) fn set(here: &Here, on: bool) {
    let Some(unit) = units::of_cpu(here.cpu()) else {
        return;
    };
    let value = match (on, is_full(&unit.pmu)) {
        (false, _) => 0,
        (true, true) => EVERYTHING,
        (true, false) => READ_COUNTERS,
    };
    Bank::of(here).user_access.set(value);
    unit.pmu.driver(here).set_user_access(value);
}
