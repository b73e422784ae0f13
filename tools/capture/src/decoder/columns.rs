// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The arithmetic on a stream's columns.

use crate::abi::{Column, MAX_COLUMNS};
use crate::Missing;

pub type Row<T> = [T; MAX_COLUMNS];

/// Visits a sample's columns. There are so few that setting up one loop for any number of them
/// would cost as much as the work.
#[inline(always)]
fn each(words: &[u32], mut visit: impl FnMut(usize, u32)) {
    const UNROLLED: usize = 8;
    for index in 0..UNROLLED {
        let Some(&word) = words.get(index) else {
            return;
        };
        visit(index, word);
    }
    for (index, &word) in (UNROLLED..MAX_COLUMNS).zip(&words[UNROLLED..]) {
        visit(index, word);
    }
}

/// Each column's total as the samples so far have it.
#[derive(Default)]
pub struct Sums {
    lows: Row<u32>,
    highs: Row<u32>,
    pub any_sample: bool,
}

impl Sums {
    pub fn after(columns: &[Column]) -> Self {
        let mut sums = Self::default();
        for (index, &Column { total, .. }) in columns.iter().enumerate() {
            (sums.highs[index], sums.lows[index]) = ((total >> 32) as u32, total as u32);
        }
        sums
    }

    #[inline(always)]
    pub fn add(&mut self, lows: &[u32]) {
        self.any_sample = true;
        each(lows, |index, low| {
            let wrapped = low < std::mem::replace(&mut self.lows[index], low);
            self.highs[index] = self.highs[index].wrapping_add(wrapped.into());
        });
    }

    pub fn total(&self, index: usize) -> u64 {
        (u64::from(self.highs[index]) << 32) | u64::from(self.lows[index])
    }
}

/// The counts of the interval that is open.
#[derive(Default)]
pub struct Counts {
    width: usize,
    keys: Row<u16>,
    lows: Row<u32>,
    missing: Row<Option<Missing>>,
    any_missing: bool,
    /// What the interval counted before the last layout. Most begin after it.
    carried: Row<u64>,
    any_carried: bool,
    deltas: Row<u64>,
}

impl Counts {
    #[inline]
    pub fn keys(&self) -> &[u16] {
        &self.keys[..self.width]
    }

    /// Those of the interval that ended last.
    #[inline]
    pub fn deltas(&self) -> &[u64] {
        &self.deltas[..self.width]
    }

    #[inline]
    pub fn missing(&self) -> &[Option<Missing>] {
        &self.missing[..self.width]
    }

    #[inline]
    pub fn is_complete(&self) -> bool {
        !self.any_missing
    }

    pub fn is_zero(&self) -> bool {
        self.carried[..self.width].iter().all(|&count| count == 0)
    }

    pub fn set_missing(&mut self, missing: Row<Option<Missing>>) {
        self.missing = missing;
        self.any_missing = self.missing().iter().any(Option::is_some);
    }

    /// Takes a layout's columns, and carries the interval over to their order.
    pub fn set_columns(&mut self, columns: &[Column]) {
        let (keys, carried) = (self.keys, std::mem::take(&mut self.carried));
        for (index, column) in columns.iter().enumerate() {
            let before = keys[..self.width].iter().position(|&key| key == column.key);
            self.carried[index] = before.map_or(0, |before| carried[before]);
            self.keys[index] = column.key;
            self.lows[index] = column.total as u32;
        }
        self.width = columns.len();
        self.set_missing(Row::default());
    }

    /// Adds what was counted between the last sample and a layout.
    pub fn carry(&mut self, tails: Row<u64>) {
        self.any_carried = true;
        for (count, tail) in self.carried.iter_mut().zip(tails) {
            *count = count.wrapping_add(tail);
        }
    }

    #[inline(always)]
    pub fn end_at_sample(&mut self, totals: &[u32]) {
        each(totals, |index, total| {
            let low = std::mem::replace(&mut self.lows[index], total);
            self.deltas[index] = total.wrapping_sub(low).into();
        });
        if self.any_carried | self.any_missing {
            self.settle();
        }
    }

    pub fn end_at_layout(&mut self) {
        self.deltas = Row::default();
        self.settle();
    }

    #[cold]
    fn settle(&mut self) {
        self.any_carried = false;
        let carried = std::mem::take(&mut self.carried);
        for ((delta, carried), missing) in self.deltas.iter_mut().zip(carried).zip(self.missing) {
            *delta = missing.map_or(delta.wrapping_add(carried), |_| 0);
        }
    }
}
