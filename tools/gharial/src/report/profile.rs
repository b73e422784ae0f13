// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Samples by function.

use gharial_capture::{Functions, Location, OwnerId};
use rustc_hash::FxHashMap;

use super::tally::Tally;

/// Each look-up waits for memory. Done in a row, their waits overlap.
const BATCH: usize = 128;

/// A function, in the tasks of one name.
#[derive(Default)]
pub struct Hot {
    pub samples: u64,
    /// All that its CPU counted since the program counter before.
    pub tally: Tally,
}

#[derive(Default)]
pub struct Profile {
    pub functions: Functions,
    /// By task and symbol. Up to date after [`Profile::settle`].
    pub hot: FxHashMap<(Option<OwnerId>, usize), Hot>,
    waiting: Vec<(Option<OwnerId>, Location)>,
    /// One for each that waits, and then empty ones.
    tallies: Vec<Tally>,
}

impl Profile {
    /// Takes a sample, and empties its tally.
    #[inline]
    pub fn add(&mut self, task: Option<OwnerId>, location: Location, tally: &mut Tally) {
        self.tallies.resize_with(BATCH, Tally::default);
        std::mem::swap(&mut self.tallies[self.waiting.len()], tally);
        self.waiting.push((task, location));
        if self.waiting.len() == BATCH {
            self.settle();
        }
    }

    pub fn settle(&mut self) {
        let find = |(task, location)| (task, self.functions.find(location));
        let keys: Vec<_> = self.waiting.drain(..).map(find).collect();
        for (key, tally) in keys.into_iter().zip(&mut self.tallies) {
            let hot = self.hot.entry(key).or_default();
            hot.samples += 1;
            hot.tally.absorb(tally);
        }
    }
}
