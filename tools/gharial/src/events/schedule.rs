// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Gives events counters, in as many turns as it takes.

use anyhow::{bail, Context, Result};
use gharial_capture::abi::{self, Counter, CYCLE_COUNTER};

use super::{Event, Selection, Source};

/// One event on one counter.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// An index into [`Selection::events`].
    pub event: usize,
    pub source: Source,
    pub counter: u32,
}

impl Place {
    pub fn counter(&self, selection: &Selection) -> Counter {
        let pmu = selection.pmus[self.source.pmu].id;
        Counter {
            key: abi::key(pmu, self.counter),
            pmu,
            counter: self.counter,
            event: self.source.code,
            mode: selection.events[self.event].mode as u32,
            period: 0,
        }
    }
}

/// What counts at one time.
pub type Turn = Vec<Place>;

/// Adds events to a turn, using at most `limit` counters of a core.
fn place(selection: &Selection, turn: &Turn, events: &[usize], limit: usize) -> Result<Turn> {
    let mut turn = turn.clone();
    for &event in events {
        let Event { label, sources, .. } = &selection.events[event];
        for &source in sources {
            let pmu = &selection.pmus[source.pmu];
            let taken = || turn.iter().filter(|place| place.source.pmu == source.pmu);
            let rival = taken().find(|place| place.source.resource == source.resource);
            if let Some(rival) = rival.filter(|_| source.resource != 0) {
                let rival = &selection.events[rival.event].label;
                bail!(
                    "{rival} and {label} conflict: {} can count only one of them at a time",
                    pmu.name
                );
            }
            if !pmu.is_bus && taken().count() >= limit {
                bail!(
                    "other users leave only {limit} of {}'s counters free",
                    pmu.name
                );
            }
            let mut counters = source
                .is_cycles
                .then_some(CYCLE_COUNTER)
                .into_iter()
                .chain(0..pmu.counters);
            let Some(counter) =
                counters.find(|&counter| taken().all(|place| place.counter != counter))
            else {
                bail!(
                    "no counter is left for {label}: {} has {} for events",
                    pmu.name,
                    pmu.counters
                );
            };
            turn.push(Place {
                event,
                source,
                counter,
            });
        }
    }
    Ok(turn)
}

/// All the events at once.
pub fn together(selection: &Selection) -> Result<Turn> {
    let events = Vec::from_iter(0..selection.events.len());
    place(selection, &Turn::new(), &events, usize::MAX)
}

/// The bus events, which never rotate, and turns that cover the others.
pub fn in_turns(selection: &Selection, limit: usize) -> Result<(Turn, Vec<Turn>)> {
    let events = &selection.events;
    let (bus, core): (Vec<_>, Vec<_>) =
        (0..events.len()).partition(|&event| selection.is_bus(&events[event]));
    let bus =
        place(selection, &Turn::new(), &bus, limit).context("bus events cannot be rotated")?;

    let groups = Vec::from_iter(core.chunk_by(|&a, &b| events[a].group == events[b].group));
    let mut turns = vec![Turn::new()];
    let add =
        |turn: &mut Turn, group| place(selection, turn, group, limit).map(|more| *turn = more);
    for group in &groups {
        if !turns.iter_mut().any(|turn| add(turn, group).is_ok()) {
            let turn = place(selection, &Turn::new(), group, limit);
            turns.push(turn.context("events in braces must count at the same time")?);
        }
    }
    // A counter left idle would only make some estimate worse.
    for turn in &mut turns {
        for group in &groups {
            if turn.iter().all(|place| place.event != group[0]) {
                add(turn, group).ok();
            }
        }
    }
    Ok((bus, turns))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::Pmu;

    fn random_selection(random: &mut fastrand::Rng) -> Selection {
        let pmus = Vec::from_iter((0..random.u32(1..3)).map(|id| Pmu {
            id,
            counters: random.u32(2..7),
            ..Pmu::default()
        }));
        let mut events = Vec::<Event>::new();
        for group in 0..random.usize(1..14) {
            for member in 0..random.u32(1..3) {
                let is_cycles = random.u8(..6) == 0;
                let resource = if is_cycles || member > 0 {
                    0
                } else {
                    random.u32(..4)
                };
                let sources = (0..pmus.len()).map(|pmu| Source {
                    pmu,
                    code: 1,
                    resource,
                    is_cycles,
                });
                events.push(Event {
                    label: events.len().to_string(),
                    mode: abi::Mode::All,
                    group,
                    sources: sources.collect(),
                    names_pmu: false,
                });
            }
        }
        Selection { pmus, events }
    }

    #[test]
    fn turns_are_legal_and_cover_everything() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..500 {
            let selection = random_selection(&mut random);
            let Selection { pmus, events } = &selection;
            let limit = random.usize(2..9);
            let (_, turns) = in_turns(&selection, limit).unwrap();
            let places =
                |turn: &Turn, event| turn.iter().filter(|place| place.event == event).count();
            for event in 0..events.len() {
                assert!(turns.iter().any(|turn| places(turn, event) > 0));
            }
            for turn in &turns {
                assert!(turn.len() <= limit * pmus.len());
                for (index, a) in turn.iter().enumerate() {
                    assert!(
                        a.counter < pmus[a.source.pmu].counters
                            || a.counter == CYCLE_COUNTER && a.source.is_cycles
                    );
                    for mate in (0..events.len())
                        .filter(|&mate| events[mate].group == events[a.event].group)
                    {
                        assert_eq!(places(turn, mate), pmus.len());
                    }
                    for b in turn[..index]
                        .iter()
                        .filter(|b| b.source.pmu == a.source.pmu)
                    {
                        assert_ne!(a.counter, b.counter);
                        assert!(a.source.resource == 0 || a.source.resource != b.source.resource);
                    }
                }
            }
            if limit > 6 {
                assert_eq!(together(&selection).is_ok(), turns.len() == 1);
            }
        }
    }
}
