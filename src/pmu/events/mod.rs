// SPDX-License-Identifier: GPL-2.0-only

//! The event tables.

/// Makes a table from lines of code, name and description.
macro_rules! events {
    ($($code:literal $name:ident $about:literal)*) => {
        &[$($crate::pmu::event::Named { code: $code, name: stringify!($name), about: $about },)*]
    };
}

pub(super) mod arm;
pub(super) mod krait;
pub(super) mod pj4;
pub(super) mod psycho;
pub(super) mod scorpion;
