// SPDX-License-Identifier: GPL-2.0-only

//! Scorpion's events. No manual is public, so the descriptions only spell out the names.

use crate::pmu::event::Named;

/// Events by gator's id, each with its raw code `0xNRCCG`.
pub(crate) struct Table {
    pub(crate) named: &'static [Named],
    raw_codes: &'static [u32],
}

impl Table {
    pub(crate) fn raw_code(&self, id: u32) -> Option<u32> {
        let mut events = self.named.iter().zip(self.raw_codes);
        events.find_map(|(named, &raw)| (named.code == id).then_some(raw))
    }
}

macro_rules! table {
    ($($id:literal $raw:literal $name:ident $about:literal)*) => {
        Table { named: events! { $($id $name $about)* }, raw_codes: &[$($raw),*] }
    };
}

/// On both variants.
pub(crate) static CORE: Table = table! {
    0x4c 0x10051 ICACHE_EXPL_INV "Explicit instruction cache invalidations"
    0x4d 0x10052 ICACHE_MISS "Instruction cache misses"
    0x4e 0x10053 ICACHE_ACCESS "Instruction cache accesses"
    0x4f 0x10063 ICACHE_CACHEREQ_L2 "Cacheable fetches sent to the L2"
    0x50 0x10073 ICACHE_NOCACHE_L2 "Uncacheable fetches sent to the L2"
    0x51 0x10082 HIQUP_NOPED "Upper instruction queue entries turned into no-ops"
    0x52 0x100a0 DATA_ABORT "Data aborts"
    0x53 0x100a1 IRQ "Interrupts"
    0x54 0x100a2 FIQ "Fast interrupts"
    0x55 0x100a3 ALL_EXCPT "Exceptions of any kind"
    0x56 0x100b0 UNDEF "Undefined instructions"
    0x57 0x100b1 SVC "System calls"
    0x58 0x100b2 SMC "Calls to the secure monitor"
    0x59 0x100b3 PREFETCH_ABORT "Prefetch aborts"
    0x5a 0x100c0 INDEX_CHECK "ThumbEE index checks that failed"
    0x5b 0x100c1 NULL_CHECK "ThumbEE null checks that failed"
    0x5c 0x100d0 EXPL_ICIALLU "Explicit invalidations of the whole I-cache (name disputed)"
    0x5d 0x100d1 IMPL_ICIALLU "Implicit invalidations of the whole I-cache (name disputed)"
    0x5e 0x100d2 NONICIALLU_BTAC_INV "Other branch target cache invalidations (name disputed)"
    0x5f 0x100d3 ICIMVAU_IMPL_ICIALLU "Invalidations by address that hit the whole I-cache (name disputed)"
    0x60 0x11061 SPIPE_ONLY_CYCLES "Cycles that issued to the S pipe alone"
    0x61 0x11062 XPIPE_ONLY_CYCLES "Cycles that issued to the X pipe alone"
    0x62 0x11063 DUAL_CYCLES "Cycles that issued to both pipes"
    0x63 0x11093 DISPATCH_ANY_CYCLES "Cycles that issued anything"
    0x64 0x110d0 FIFO_FULLBLK_CMT "Commits blocked by a full queue"
    0x65 0x110d2 FAIL_COND_INST "Conditional instructions that failed their test"
    0x66 0x110d3 PASS_COND_INST "Conditional instructions that passed their test"
    0x67 0x110e0 ALLOW_VU_CLK "Cycles with the floating-point unit's clock allowed"
    0x68 0x110e1 VU_IDLE "Cycles with the floating-point unit idle"
    0x69 0x110e2 ALLOW_L2_CLK "Cycles with the L2's clock allowed"
    0x6a 0x110e3 L2_IDLE "Cycles with the L2 idle"
    0x6b 0x12010 DTLB_IMPL_INV_SCTLR_DACR "Data TLB invalidations by SCTLR or DACR writes"
    0x6c 0x12011 DTLB_EXPL_INV "Explicit data TLB invalidations"
    0x6d 0x12012 DTLB_MISS "Data TLB misses"
    0x6e 0x12013 DTLB_ACCESS "Data TLB accesses"
    0x6f 0x12021 ITLB_MISS "Instruction TLB misses"
    0x70 0x12022 ITLB_IMPL_INV "Implicit instruction TLB invalidations"
    0x71 0x12023 ITLB_EXPL_INV "Explicit instruction TLB invalidations"
    0x72 0x12030 UTLB_D_MISS "Unified TLB misses for data"
    0x73 0x12031 UTLB_D_ACCESS "Unified TLB accesses for data"
    0x74 0x12032 UTLB_I_MISS "Unified TLB misses for instructions"
    0x75 0x12033 UTLB_I_ACCESS "Unified TLB accesses for instructions"
    0x76 0x12041 UTLB_INV_ASID "Unified TLB invalidations by address space"
    0x77 0x12042 UTLB_INV_MVA "Unified TLB invalidations by address"
    0x78 0x12043 UTLB_INV_ALL "Invalidations of the whole unified TLB"
    0x79 0x12081 S2_HOLD_RDQ_UNAVAIL "Holds of stage S2 for a full read queue"
    0x7a 0x12083 S2_HOLD "Holds of stage S2"
    0x7b 0x12091 S2_HOLD_DEV_OP "Holds of stage S2 for a device access"
    0x7c 0x12092 S2_HOLD_ORDER "Holds of stage S2 for ordering"
    0x7d 0x12093 S2_HOLD_BARRIER "Holds of stage S2 for a barrier"
    0x7e 0x20010 VIU_DUAL_CYCLE "Cycles that issued two VeNum instructions"
    0x7f 0x20011 VIU_SINGLE_CYCLE "Cycles that issued one VeNum instruction"
    0x80 0x20050 VX_PIPE_WAR_STALL_CYCLES "VX pipe cycles stalled on write after read"
    0x81 0x20051 VX_PIPE_WAW_STALL_CYCLES "VX pipe cycles stalled on write after write"
    0x82 0x20052 VX_PIPE_RAW_STALL_CYCLES "VX pipe cycles stalled on read after write"
    0x83 0x20070 VX_PIPE_LOAD_USE_STALL "VX pipe stalls waiting for a load"
    0x84 0x20080 VS_PIPE_WAR_STALL_CYCLES "VS pipe cycles stalled on write after read"
    0x85 0x20081 VS_PIPE_WAW_STALL_CYCLES "VS pipe cycles stalled on write after write"
    0x86 0x20082 VS_PIPE_RAW_STALL_CYCLES "VS pipe cycles stalled on read after write"
    0x87 0x200b0 EXCEPTIONS_INV_OPERATION "Invalid floating-point operations"
    0x88 0x200b1 EXCEPTIONS_DIV_BY_ZERO "Floating-point divisions by zero"
    0x89 0x200b2 COND_INST_FAIL_VX_PIPE "Conditional VX pipe instructions that failed their test"
    0x8a 0x200b3 COND_INST_FAIL_VS_PIPE "Conditional VS pipe instructions that failed their test"
    0x8b 0x200c0 EXCEPTIONS_OVERFLOW "Floating-point overflows"
    0x8c 0x200c1 EXCEPTIONS_UNDERFLOW "Floating-point underflows"
    0x8d 0x200c3 EXCEPTIONS_DENORM "Denormal floating-point inputs"
};

/// The L2 events of the one-core Scorpion.
pub(crate) static L2_UP: Table = table! {
    0x8e 0x13010 BANK_AB_HIT "L2 hits in banks A and B"
    0x8f 0x13011 BANK_AB_ACCESS "L2 accesses to banks A and B"
    0x90 0x13012 BANK_CD_HIT "L2 hits in banks C and D"
    0x91 0x13013 BANK_CD_ACCESS "L2 accesses to banks C and D"
    0x92 0x13020 BANK_AB_DSIDE_HIT "L2 data hits in banks A and B"
    0x93 0x13021 BANK_AB_DSIDE_ACCESS "L2 data accesses to banks A and B"
    0x94 0x13022 BANK_CD_DSIDE_HIT "L2 data hits in banks C and D"
    0x95 0x13023 BANK_CD_DSIDE_ACCESS "L2 data accesses to banks C and D"
    0x96 0x13030 BANK_AB_ISIDE_HIT "L2 instruction hits in banks A and B"
    0x97 0x13031 BANK_AB_ISIDE_ACCESS "L2 instruction accesses to banks A and B"
    0x98 0x13032 BANK_CD_ISIDE_HIT "L2 instruction hits in banks C and D"
    0x99 0x13033 BANK_CD_ISIDE_ACCESS "L2 instruction accesses to banks C and D"
    0x9a 0x13090 ISIDE_RD_WAIT "Waits for L2 instruction reads"
    0x9b 0x13092 DSIDE_RD_WAIT "Waits for L2 data reads"
    0x9c 0x130a0 BANK_BYPASS_WRITE "Writes that bypassed the L2 banks"
    0x9d 0x130c0 BANK_AB_NON_CASTOUT "Writes from L2 banks A and B other than evictions"
    0x9e 0x130c1 BANK_AB_L2_CASTOUT "Evictions from L2 banks A and B"
    0x9f 0x130c2 BANK_CD_NON_CASTOUT "Writes from L2 banks C and D other than evictions"
    0xa0 0x130c3 BANK_CD_L2_CASTOUT "Evictions from L2 banks C and D"
};

/// The L2 events of ScorpionMP.
pub(crate) static L2_MP: Table = table! {
    0x8e 0x130e1 NUM_BARRIERS "Barriers"
    0x8f 0x130e2 BARRIER_CYCLES "Cycles spent in barriers"
};
