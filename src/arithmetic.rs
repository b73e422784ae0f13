// SPDX-License-Identifier: GPL-2.0-only

//! 64-bit division, which panics in Rust on 32-bit ARM kernels. Printing a `u64` divides too.

use core::fmt;

/// The quotient and remainder. Dividing by zero gives zero and the dividend.
pub(crate) fn divide(dividend: u64, divisor: u32) -> (u64, u64) {
    let divisor = u64::from(divisor);
    let (mut quotient, mut remainder) = (0, dividend);
    if divisor == 0 || dividend < divisor {
        return (quotient, remainder);
    }
    for bit in (0..=divisor.leading_zeros() - dividend.leading_zeros()).rev() {
        if remainder >= divisor << bit {
            remainder -= divisor << bit;
            quotient |= 1 << bit;
        }
    }
    (quotient, remainder)
}

/// Prints in decimal.
pub(crate) struct Decimal(pub(crate) u64);

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match divide(self.0, 1_000_000_000) {
            (0, low) => write!(f, "{}", low as u32),
            (high, low) => write!(f, "{}{:09}", Self(high), low as u32),
        }
    }
}
