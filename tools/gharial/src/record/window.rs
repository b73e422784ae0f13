// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The flight recorder's memory: the latest part of every stream.

use std::collections::VecDeque;
use std::io::{self, Write};

use anyhow::Result;
use gharial_capture::{cut, Writer};

/// Records that begin at a layout, so that a stream can start with any segment.
struct Segment {
    lane: usize,
    /// None of its records is later than this.
    time_ns: u64,
    words: Vec<u32>,
}

pub struct Window {
    length_ns: u64,
    limit_bytes: usize,
    segments: VecDeque<Segment>,
    /// For each stream, the records from its last layout on.
    open: Vec<Vec<u32>>,
    pub bytes: usize,
    /// The latest time from which the limit made it drop records.
    shortened_ns: u64,
}

impl Window {
    pub fn new(lanes: usize, length_ns: u64, limit_bytes: usize) -> Self {
        Self {
            length_ns,
            limit_bytes,
            segments: VecDeque::new(),
            open: vec![Vec::new(); lanes],
            bytes: 0,
            shortened_ns: 0,
        }
    }

    pub fn start_ns(&self, now_ns: u64) -> u64 {
        now_ns.saturating_sub(self.length_ns)
    }

    /// Whether memory ran out before the window was full.
    pub fn is_short(&self, now_ns: u64) -> bool {
        self.shortened_ns > self.start_ns(now_ns)
    }

    pub fn push(&mut self, lane: usize, parts: [&[u32]; 2], now_ns: u64) -> Result<()> {
        let mut words = [&self.open[lane][..], parts[0], parts[1]].concat();
        self.open[lane] = words.split_off(cut(&words, u64::MAX)?);
        if !words.is_empty() {
            words.shrink_to_fit();
            self.bytes += size_of_val(&words[..]);
            self.segments.push_back(Segment {
                lane,
                time_ns: now_ns,
                words,
            });
        }
        while let Some(oldest) = self.segments.front() {
            if oldest.time_ns >= self.start_ns(now_ns) {
                if self.bytes <= self.limit_bytes {
                    break;
                }
                self.shortened_ns = oldest.time_ns;
            }
            self.bytes -= size_of_val(&oldest.words[..]);
            self.segments.pop_front();
        }
        Ok(())
    }

    /// Writes the window that ends at `now_ns`.
    pub fn write(
        &self,
        writer: &mut Writer<impl Write>,
        streams: &[u32],
        now_ns: u64,
    ) -> io::Result<()> {
        let mut begun = vec![false; streams.len()];
        let closed = self
            .segments
            .iter()
            .map(|segment| (segment.lane, &segment.words));
        for (lane, words) in closed.chain(self.open.iter().enumerate()) {
            let skipped = match std::mem::replace(&mut begun[lane], true) {
                true => 0,
                false => cut(words, self.start_ns(now_ns)).map_err(io::Error::other)?,
            };
            writer.data(streams[lane], [&words[skipped..], &[]])?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use gharial_capture::abi::{Header, Kind, Reason};
    use gharial_capture::{Info, Interval, Owners, Reader, Sink};

    use super::*;

    /// The time between layouts.
    const GUARD: u32 = 100;

    /// What a stream with no columns writes at this time: a sample, and perhaps a layout.
    fn records(time: u32) -> Vec<u32> {
        let sample = [Header::new(Kind::Tick, 0).0, time];
        let layout = [
            Header::new(Kind::Layout, 9).0,
            0,
            time,
            0,
            Reason::Guard as u32,
            0,
            0,
            0,
            0,
        ];
        let sample = sample.into_iter().filter(|_| time != 0);
        sample
            .chain(layout.into_iter().filter(|_| time % GUARD == 0))
            .collect()
    }

    struct Ends(Vec<u64>);

    impl Sink for Ends {
        fn interval(&mut self, interval: &Interval, _: &Owners) {
            self.0.push(interval.end_ns);
        }
    }

    #[test]
    fn keeps_the_window_or_says_that_it_is_short() {
        let mut random = fastrand::Rng::with_seed(9);
        for _ in 0..200 {
            let (length, limit) = (random.u64(50..3000), random.usize(4000..30_000));
            let end = random.u32(1..50) * GUARD;
            let mut window = Window::new(1, length, limit);
            let mut waiting = Vec::new();
            for time in 0..=end {
                waiting.extend(records(time));
                if random.u8(..20) == 0 || time % GUARD == 0 {
                    let (first, second) = waiting.split_at(random.usize(..=waiting.len()));
                    window.push(0, [first, second], time.into()).unwrap();
                    assert!(window.bytes <= limit);
                    waiting.clear();
                }
            }
            let info = Info {
                cpus: vec![0],
                window: true,
                ..Info::default()
            };
            let mut writer = Writer::new(Vec::new(), &info).unwrap();
            let end = u64::from(end);
            window.write(&mut writer, &[0], end).unwrap();
            let (file, mut ends) = (writer.finish().unwrap(), Ends(Vec::new()));
            Reader::new(&file[..]).unwrap().read(&mut ends).unwrap();

            let kept = ends.0.len() as u64;
            assert_eq!(ends.0, Vec::from_iter(end - kept + 1..=end));
            assert!(kept <= length + u64::from(GUARD));
            assert_eq!(kept < length.min(end), window.is_short(end));
        }
    }
}
