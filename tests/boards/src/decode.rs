// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Picks out the instructions that the models care about.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Isa {
    A32,
    A64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Register {
    Control,
    EnableSet,
    EnableClear,
    OverflowClear,
    OverflowSet,
    InterruptSet,
    InterruptClear,
    SoftwareIncrement,
    Selector,
    UserEnable,
    CommonEvents(usize),
    Cycles,
    /// PMXEVTYPER, or with a number, PMEVTYPER<n>.
    Type(Option<usize>),
    /// PMXEVCNTR, or with a number, PMEVCNTR<n>.
    Count(Option<usize>),
    /// Qualcomm's PMXEVCNTCR.
    Trigger,
    ScorpionRegion(usize),
    KraitRegion(usize),
    VenumRegion,
    Midr,
    DebugFeatures,
    Cpacr,
    Fpexc,
    GenericTimer,
    /// In the space of the PMU or of vendors, but on no modelled core.
    Unknown,
}

#[derive(Clone, Copy)]
pub struct Access {
    pub register: Register,
    pub read: bool,
    /// The general register; `None` for the zero register.
    pub operand: Option<usize>,
}

pub enum Decoded {
    Access(Access),
    Isb,
    /// The unallocated hint by which a guest program asks the model something.
    Request,
}

/// The PMU registers have the same numbers in both instruction sets.
fn architected(crn: u32, crm: u32, op2: u32) -> Option<Register> {
    use Register::*;
    let counter = Some((((crm & 3) << 3) | op2) as usize);
    Some(match (crn, crm, op2) {
        (9, 12, 0) => Control,
        (9, 12, 1) => EnableSet,
        (9, 12, 2) => EnableClear,
        (9, 12, 3) => OverflowClear,
        (9, 12, 4) => SoftwareIncrement,
        (9, 12, 5) => Selector,
        (9, 12, _) => CommonEvents(op2 as usize - 6),
        (9, 13, 0) => Cycles,
        (9, 13, 1) => Type(None),
        (9, 13, 2) => Count(None),
        (9, 14, 0) => UserEnable,
        (9, 14, 1) => InterruptSet,
        (9, 14, 2) => InterruptClear,
        (9, 14, 3) => OverflowSet,
        (9, 13..=15, _) => Unknown,
        (14, 8..=11, _) => Count(counter),
        (14, 12..=15, _) => Type(counter),
        _ => return None,
    })
}

fn coprocessor(number: u32, op1: u32, crn: u32, crm: u32, op2: u32) -> Option<Register> {
    use Register::*;
    Some(match (number, op1, crn, crm, op2) {
        (15, 0, 0, 0, 0) => Midr,
        (15, 0, 0, 1, 2) => DebugFeatures,
        (15, 0, 1, 0, 2) => Cpacr,
        (15, 0, 9, 15, 0) => Trigger,
        (15, 1, 9, 15, 0..=2) => KraitRegion(op2 as usize),
        (15, 0..=2, 15, 0, 0) | (15, 3, 15, 2, 0) => ScorpionRegion(op1 as usize),
        (15, _, 14, 0..=3, _) => GenericTimer,
        (15, _, 15, _, _) | (15, 1.., 9, 12.., _) => Unknown,
        (15, 0, ..) => return architected(crn, crm, op2),
        (10, 7, 8, 0, 0) => Fpexc,
        (10, 7, 11, 0, 0) => VenumRegion,
        _ => return None,
    })
}

pub fn decode(isa: Isa, word: u32) -> Option<Decoded> {
    let field = |low: u32, bits: u32| (word >> low) & ((1 << bits) - 1);
    let (register, read, operand) = match (isa, word) {
        (Isa::A32, 0xf57f_f06f) | (Isa::A64, 0xd503_3fdf) => return Some(Decoded::Isb),
        (Isa::A32, 0xe320_f0b7) | (Isa::A64, 0xd503_2eff) => return Some(Decoded::Request),
        // Unconditional MRC and MCR.
        (Isa::A32, _) if word & 0xff00_0010 == 0xee00_0010 => {
            let (op1, crn, crm, op2) = (field(21, 3), field(16, 4), field(0, 4), field(5, 3));
            let register = coprocessor(field(8, 4), op1, crn, crm, op2)?;
            (register, field(20, 1), field(12, 4))
        }
        // MRRC and MCRR, on p15.
        (Isa::A32, _) if word & 0xffe0_0f00 == 0xec40_0f00 => {
            let register = match field(0, 4) {
                14 => Register::GenericTimer,
                9 => Register::Unknown,
                _ => return None,
            };
            (register, field(20, 1), field(12, 4))
        }
        // MRS and MSR.
        (Isa::A64, _) if word & 0xffd8_0000 == 0xd518_0000 => {
            let register = match (field(16, 3), field(12, 4), field(8, 4), field(5, 3)) {
                (0, 0, 0, 0) => Register::Midr,
                (0 | 3, crn, crm, op2) => architected(crn, crm, op2)?,
                _ => return None,
            };
            (register, field(21, 1), field(0, 5))
        }
        _ => return None,
    };
    Some(Decoded::Access(Access {
        register,
        read: read == 1,
        operand: (operand != 31).then_some(operand as usize),
    }))
}
