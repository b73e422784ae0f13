// SPDX-License-Identifier: GPL-2.0-only

//! Krait's few known events, by perf's raw code.

use crate::pmu::event::Named;

/// On every revision.
pub(crate) const ICACHE: &[Named] = events! {
    0x10010 L1_ICACHE_MISS "L1 instruction cache misses"
    0x10011 L1_ICACHE_ACCESS "L1 instruction cache accesses"
};

/// After the first revision.
pub(crate) const TLB: &[Named] = events! {
    0x12210 L1_DTLB_ACCESS "L1 data TLB accesses"
    0x12222 L1_ITLB_ACCESS "L1 instruction TLB accesses"
};

/// On the first revision.
pub(crate) const TLB_PASS_1: &[Named] = events! {
    0x121c0 L1_DTLB_ACCESS "L1 data TLB accesses"
    0x121b2 L1_ITLB_ACCESS "L1 instruction TLB accesses"
};
