// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `float-sum SEED FILE` repeats one floating-point sum for as long as FILE exists, and at least
//! once. It prints each result that differs from the one before.

use std::hint::black_box;
use std::path::Path;

/// Keeps several registers live throughout, and forgets no error in any of them.
fn sum(seed: f64) -> f64 {
    let mut terms = [1.0, 2.0, 3.0, 4.0].map(|n| n * seed);
    for step in 1..50_000 {
        terms = terms.map(|term| term + seed / f64::from(step));
    }
    terms.iter().product()
}

fn main() {
    let arguments: Vec<_> = std::env::args().collect();
    let seed: f64 = arguments[1].parse().expect("a seed");
    let mut last = None;
    while last.is_none() || Path::new(&arguments[2]).exists() {
        let result = sum(black_box(seed)).to_bits();
        if last.replace(result) != Some(result) {
            println!("{result:#x}");
        }
    }
}
