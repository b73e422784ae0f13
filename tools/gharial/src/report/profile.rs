// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Samples by function.

use gharial_capture::{Functions, Location, OwnerId};
use rustc_hash::FxHashMap;

use super::tally::Tally;

/// Each look-up waits for memory. Done in a row, their waits overlap.
const BATCH: usize = 128;

/// A function, in the tasks of one name.
pub struct Hot {
    pub task: Option<OwnerId>,
    pub symbol: usize,
    pub samples: u64,
    /// All that its CPU counted since the program counter before.
    pub tally: Tally,
}

pub struct Profile {
    pub functions: Functions,
    /// Up to date after [`Profile::settle`].
    pub hot: Vec<Hot>,
    /// Each one's place, by task and symbol. It is small, to stay in the cache.
    places: FxHashMap<(u32, u32), u32>,
    /// The samples that wait. There is a tally for each, and then clear ones.
    tasks: Vec<Option<OwnerId>>,
    locations: Vec<Location>,
    tallies: Vec<Tally>,
}

impl Profile {
    pub fn new() -> Self {
        Self {
            functions: Functions::default(),
            hot: Vec::new(),
            places: FxHashMap::default(),
            tasks: Vec::new(),
            locations: Vec::new(),
            tallies: vec![Tally::default(); BATCH],
        }
    }

    /// Takes a sample, and clears its tally.
    #[inline(always)]
    pub fn add(&mut self, task: Option<OwnerId>, location: Location, tally: &mut Tally) {
        std::mem::swap(&mut self.tallies[self.tasks.len()], tally);
        self.tasks.push(task);
        self.locations.push(location);
        if self.tasks.len() == BATCH {
            self.settle();
        }
    }

    /// Each stage is a loop of its own, to keep the waits in it close together.
    pub fn settle(&mut self) {
        let symbols = self.functions.find_all(&self.locations);
        self.locations.clear();
        let places = self.tasks.drain(..).zip(symbols).map(|(task, symbol)| {
            let key = (task.map_or(u32::MAX, |task| task.0), symbol as u32);
            if let Some(&place) = self.places.get(&key) {
                return place as usize;
            }
            self.places.insert(key, self.hot.len() as u32);
            self.hot.push(Hot {
                task,
                symbol,
                samples: 0,
                tally: Tally::default(),
            });
            self.hot.len() - 1
        });
        let places = Vec::from_iter(places);
        for &place in &places {
            self.hot[place].samples += 1;
            self.hot[place].tally.fetch();
        }
        for (&place, tally) in places.iter().zip(&mut self.tallies) {
            self.hot[place].tally.merge(tally);
            tally.clear();
        }
    }
}
