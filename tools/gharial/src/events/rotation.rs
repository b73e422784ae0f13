// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Starts a capture with as many events as fit, and swaps the rest in by turns.

use std::time::{Duration, Instant};

use anyhow::{Error, Result};
use gharial_capture::abi::{flags, Counter, Request};

use super::schedule::{self, Place, Turn};
use super::Selection;
use crate::kernel::{self, errno, Capture, Device};

/// Turns start short, so that a brief command meets every event, and grow, so that a long one
/// pays little for the swaps.
const SHORTEST_TURN: Duration = Duration::from_millis(2);
const LONGEST_TURN: Duration = Duration::from_millis(50);
/// A swap displaces the work on one CPU, and scaling cannot tell. Counts of the whole machine
/// therefore get turns that are this many times as long as a swap.
const SWAPS_PER_TURN: u32 = 200;

pub struct Rotation<'a> {
    selection: &'a Selection,
    bus: Turn,
    turns: Vec<Turn>,
    /// For each key, its event.
    events: Vec<Option<usize>>,
    current: usize,
    began: Instant,
    due: Instant,
    turn_time: Duration,
    /// Every event should get a turn within this time.
    round_time: Duration,
    whole_machine: bool,
    /// The quickest swap so far.
    swap_time: Option<Duration>,
}

impl<'a> Rotation<'a> {
    /// Starts a capture. `configure` sets all of the request but the counters.
    pub fn start(
        device: &Device,
        selection: &'a Selection,
        round_time: Duration,
        configure: impl Fn(&mut Request),
    ) -> Result<(Self, Capture)> {
        let (bus, turns) = schedule::in_turns(selection, usize::MAX)?;
        let mut rotation = Self {
            selection,
            bus,
            turns,
            events: Vec::new(),
            current: 0,
            began: Instant::now(),
            due: Instant::now(),
            turn_time: SHORTEST_TURN,
            round_time,
            whole_machine: true,
            swap_time: None,
        };
        loop {
            rotation.events.clear();
            let mut request = rotation.request(true)?;
            configure(&mut request);
            match Capture::start(device, request) {
                Ok(capture) => {
                    rotation.whole_machine = capture.request.flags & flags::FOLLOW == 0;
                    rotation.begin_turn();
                    return Ok((rotation, capture));
                }
                Err(error) => rotation.shrink(error)?,
            }
        }
    }

    fn rotates(&self) -> bool {
        self.turns.len() > 1
    }

    /// Gives the event that a column's key stands for.
    #[inline]
    pub fn events(&self) -> impl Fn(u16) -> Option<usize> + Copy + '_ {
        let events = &self.events[..];
        move |key| *events.get(usize::from(key))?
    }

    /// How long the caller may sleep before [`Self::advance`].
    pub fn time_left(&self) -> Duration {
        match self.rotates() {
            true => self.due.saturating_duration_since(Instant::now()),
            false => Duration::MAX,
        }
    }

    /// Moves on to the next turn, if it is time.
    pub fn advance(&mut self, device: &Device) -> Result<()> {
        if self.time_left().is_zero() {
            self.current = (self.current + 1) % self.turns.len();
            let swap = Instant::now();
            while let Err(error) = device.rotate(&mut self.request(false)?) {
                self.shrink(error)?;
            }
            self.swap_time = self.swap_time.into_iter().chain([swap.elapsed()]).min();
            self.begin_turn();
        }
        Ok(())
    }

    fn begin_turn(&mut self) {
        // All turns of a round are equal, so that no event is favoured.
        if self.current == 0 {
            let turns = self.turns.len() as u32;
            let swap_time = self
                .swap_time
                .filter(|_| self.whole_machine)
                .unwrap_or_default();
            let turn = (self.began.elapsed() / 20 / turns).max(swap_time * SWAPS_PER_TURN);
            self.turn_time = turn
                .min(self.round_time / 2 / turns)
                .clamp(SHORTEST_TURN, LONGEST_TURN);
        }
        self.due = Instant::now() + self.turn_time;
    }

    /// Plans smaller turns if someone else holds counters; otherwise passes the refusal on.
    fn shrink(&mut self, refusal: Error) -> Result<()> {
        let turn = &self.turns[self.current];
        let on_pmu = |pmu| turn.iter().filter(|place| place.source.pmu == pmu).count();
        let most = (0..self.selection.pmus.len())
            .map(on_pmu)
            .max()
            .unwrap_or(0);
        if errno(&refusal) != Some(libc::EBUSY) || most <= 1 {
            return Err(refusal);
        }
        self.turns = schedule::in_turns(self.selection, most - 1)
            .or(Err(refusal))?
            .1;
        self.current = 0;
        Ok(())
    }

    fn request(&mut self, with_bus: bool) -> Result<Request> {
        let bus = self.bus.iter().filter(|_| with_bus);
        let places = Vec::from_iter(self.turns[self.current].iter().chain(bus).copied());
        kernel::request(&Vec::from_iter(
            places.iter().map(|place| self.counter(place)),
        ))
    }

    fn counter(&mut self, place: &Place) -> Counter {
        let mut counter = place.counter(self.selection);
        // A counter has many events in a rotation, so there a key has to name the event.
        if self.rotates() {
            counter.key = (place.event * self.selection.pmus.len() + place.source.pmu + 1) as u32;
        }
        let key = counter.key as usize;
        self.events.resize(self.events.len().max(key + 1), None);
        self.events[key] = Some(place.event);
        counter
    }
}
