// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Gharial's record stream and capture files.

#[path = "../../../src/abi.rs"]
pub mod abi;
