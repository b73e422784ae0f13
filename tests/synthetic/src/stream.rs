// SPDX-License-Identifier: GPL-2.0-only OR MIT

use gharial_capture::abi::{Column, Header, Kind, Layout, Marker, Name, Reason, Status};
use zerocopy::IntoBytes;

/// A task or an interrupt.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Who<'a> {
    /// An id, and any flags of a [`Header`].
    pub id: u32,
    pub name: &'a [u8],
}

impl<'a> Who<'a> {
    pub const IDLE: Self = Self::task(0, b"swapper");

    pub const fn task(id: u32, name: &'a [u8]) -> Self {
        Self { id, name }
    }

    pub const fn irq(number: u32, name: &'a [u8]) -> Self {
        Self::task(number | Header::IRQ, name)
    }
}

/// Writes records as the module does.
#[derive(Clone, Default)]
pub struct Stream {
    pub words: Vec<u32>,
    pub now_ns: u64,
    pub columns: Vec<Column>,
    pub generation: u16,
    /// For the next layout.
    pub lost: u32,
    named: Vec<u32>,
}

impl Stream {
    /// Has the keys 1 to `columns`, and no record yet.
    pub fn new(columns: u16) -> Self {
        let mut stream = Self {
            now_ns: crate::START_NS,
            ..Self::default()
        };
        stream.set_keys(1..=columns);
        stream
    }

    pub fn started(columns: u16) -> Self {
        let mut stream = Self::new(columns);
        stream.layout(Reason::Start, Who::IDLE);
        stream
    }

    pub fn set_keys(&mut self, keys: impl IntoIterator<Item = u16>) -> &mut Self {
        let column = |key| Column {
            key,
            status: 0,
            total: 0,
        };
        self.columns = keys.into_iter().map(column).collect();
        self
    }

    /// Lets time pass. Key `n` counts `counts[n - 1]`.
    pub fn run(&mut self, ns: u64, counts: &[u64]) -> &mut Self {
        self.now_ns += ns;
        for column in &mut self.columns {
            column.total += counts[usize::from(column.key) - 1];
        }
        self
    }

    /// Has the next layout report a gap.
    pub fn spoil(&mut self, key: u16, status: Status) -> &mut Self {
        let column = self.columns.iter_mut().find(|column| column.key == key);
        column.unwrap().status = status as u16;
        self
    }

    pub fn lose(&mut self, samples: u32) -> &mut Self {
        self.lost += samples;
        self
    }

    pub fn sample(&mut self, kind: Kind, who: Who<'_>) -> &mut Self {
        self.name(who);
        self.words
            .extend([Header::new(kind, who.id).0, self.now_ns as u32]);
        self.words
            .extend(self.columns.iter().map(|column| column.total as u32));
        self
    }

    /// The top half of the address space is the kernel's.
    pub fn tick_at(&mut self, mut who: Who<'_>, pc: u64) -> &mut Self {
        who.id |= Header::HAS_PC | if pc >> 63 == 0 { Header::USER_PC } else { 0 };
        self.sample(Kind::Tick, who);
        self.words.extend([pc as u32, (pc >> 32) as u32]);
        self
    }

    pub fn layout(&mut self, reason: Reason, who: Who<'_>) -> &mut Self {
        self.named.clear();
        self.name(who);
        let layout = Layout {
            header: Header(0),
            owner: Header(who.id),
            time_ns: self.now_ns,
            reason: reason as u16,
            generation: self.generation,
            tick_ns: 0,
            lost: std::mem::take(&mut self.lost),
            skipped: 0,
            throttled: 0,
        };
        let columns = self.columns.clone();
        self.columns.iter_mut().for_each(|column| column.status = 0);
        self.record(Kind::Layout, layout.as_bytes(), columns.as_bytes())
    }

    pub fn marker(&mut self, tid: u32, text: &[u8]) -> &mut Self {
        let marker = Marker {
            header: Header(0),
            tid,
            time_ns: self.now_ns,
        };
        self.record(Kind::Marker, marker.as_bytes(), text)
    }

    /// Has the next sample of any task name it again.
    pub fn rename(&mut self) -> &mut Self {
        self.named.clear();
        self
    }

    fn name(&mut self, who: Who<'_>) {
        let id = who.id & (Header::ID | Header::IRQ);
        if !self.named.contains(&id) {
            self.named.push(id);
            let name = Name {
                header: Header(0),
                owner: Header(id),
                pid: id & Header::ID,
            };
            self.record(Kind::Name, name.as_bytes(), who.name);
        }
    }

    fn record(&mut self, kind: Kind, fixed: &[u8], rest: &[u8]) -> &mut Self {
        let (bytes, start) = ([fixed, rest].concat(), self.words.len());
        let length = bytes.len().div_ceil(4);
        self.words.resize(start + length, 0);
        self.words[start..].as_mut_bytes()[..bytes.len()].copy_from_slice(&bytes);
        self.words[start] = Header::new(kind, length as u32).0;
        self
    }
}
