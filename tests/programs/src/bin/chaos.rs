// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `chaos SEED STEPS`: several processes use the module at random, well and badly.

#[path = "../device.rs"]
mod device;

use std::fs;
use std::io::Write;

use device::{fork, from_files, wait, Device, Map, FILES, MEDDLE};
use fastrand::Rng;
use gharial_capture::abi::{flags, ioctl, Counter, Follow, Request, Resolve, CYCLE_COUNTER};
use gharial_capture::Walker;
use zerocopy::{FromZeros, IntoBytes};

const PROCESSES: u64 = 4;

/// Each file with good values and bad. One in a counter's folder starts with a slash.
const WRITES: &[(&str, &[&str])] = &[
    ("enable", &["1", "1", "0", "2"]),
    ("enable", &["1", "0"]),
    ("tick", &["0", "1", "500", "200000", "200001"]),
    ("on_switch", &["0", "1"]),
    ("cpus", &["all", "0", "1", "0-1", "9999"]),
    ("buffer_size", &["4096", "65536", "1"]),
    ("reset", &["0", "0", "0", "1"]),
    ("/enabled", &["1", "1", "0"]),
    ("/event", &["0", "0", "0x11", "cycles", "\u{0}\u{ff}"]),
    ("/mode", &["all", "user", "kernel"]),
    ("/count", &["0", "0", "1", "1000", "30000000"]),
];
const READS: &[&str] = &["stats", "error", "enable", "cpus", "/value", "/value"];

struct Process {
    random: Rng,
    counters: Vec<String>,
    device: Option<Device>,
    /// A ring of the present capture, its stream, and how far it has been read.
    ring: Option<(Map, u32, u32, Walker)>,
    captures: u32,
}

impl Process {
    fn pick<T: Copy>(&mut self, among: &[T]) -> T {
        among[self.random.usize(..among.len())]
    }

    fn path(&mut self, file: &str) -> String {
        match file.starts_with('/') {
            true => self.counters[self.random.usize(..3)].clone() + file,
            false => format!("{FILES}/{file}"),
        }
    }

    fn request(&mut self) -> Request {
        let mut request = from_files();
        request.flags = self.random.u32(..) & flags::KNOWN & !flags::FROM_FILES;
        request.tick_ns = self.pick(&[0, 5_000, 1_000_000, u32::MAX]);
        (request.ring_bytes, request.cpus[0]) = (4096, self.pick(&[0, 0, 1, 2]));
        request.counters_len = self.random.u32(1..4);
        for (key, counter) in (1..).zip(&mut request.counters[..3]) {
            *counter = Counter {
                key,
                pmu: 0,
                counter: if key == 2 { CYCLE_COUNTER } else { key },
                event: self.pick(&[0, 0x11]),
                mode: self.pick(&[0, 0, 1, 2]),
                period: self.pick(&[0, 0, 0, 100, 30_000_000]),
            };
        }
        // Now and then, one of the words in use is junk.
        if self.random.u8(..4) == 0 {
            let word = self.pick(&[0, 4, 16, 20, 28, 32, 544, 548, 552, 556, 560, 564]);
            self.random.fill(&mut request.as_mut_bytes()[word..][..4]);
        }
        request
    }

    /// Whatever else happens, a ring holds whole and well-formed records.
    fn drain(&mut self, device: &Device) {
        if let Some((ring, stream, tail, walker)) = &mut self.ring {
            let words = Vec::from_iter((*tail..ring.head()).map(|position| ring.at(position)));
            let mut rest = &words[..];
            while walker.next(&mut rest).unwrap().is_some() {}
            assert!(rest.is_empty());
            *tail += words.len() as u32;
            device.consume(*stream, *tail).unwrap();
        }
    }

    fn use_device(&mut self, device: &Device) -> std::io::Result<()> {
        let mut request = self.request();
        match self.random.u8(..10) {
            0..=2 => {
                let call = self.pick(&[ioctl::START, ioctl::START, ioctl::JOIN]);
                device.call(call, &mut request)?;
                self.captures += 1;
                let stream = self.random.u32(..2);
                let ring = device.ring(stream, &request).ok();
                self.ring = ring.map(|ring| (ring, stream, 0, Walker::default()));
                Ok(())
            }
            3 | 4 => device.call(ioctl::ROTATE, &mut request),
            5 => device.call(self.pick(&[ioctl::FINISH, ioctl::CHECKPOINT]), &mut ()),
            6 => {
                let tid = self.pick(&[std::process::id(), 0, u32::MAX]);
                let on_exec = self.random.u32(..2);
                device.call(ioctl::FOLLOW, &mut Follow { tid, on_exec })
            }
            7 => {
                let mut resolve = Resolve::new_zeroed();
                self.random.fill(&mut resolve.text);
                device.call(ioctl::RESOLVE, &mut resolve)
            }
            _ => {
                self.drain(device);
                Ok(())
            }
        }
    }

    fn step(&mut self) -> std::io::Result<()> {
        if let Some(device) = self.device.take() {
            let result = self.use_device(&device);
            match self.random.u8(..12) {
                0 => self.ring = None,
                _ => self.device = Some(device),
            }
            return result;
        }
        match self.random.u8(..20) {
            0..=8 => {
                let (file, values) = self.pick(WRITES);
                fs::write(self.path(file), self.pick(values))
            }
            9..=11 => {
                let file = self.pick(READS);
                fs::read(self.path(file)).map(drop)
            }
            12 | 13 => Device::open().map(|device| self.device = Some(device)),
            14 => {
                let mut writer = fs::File::options().write(true).open("/dev/gharial")?;
                writer.write_all(&vec![self.random.u8(..); self.random.usize(..300)])
            }
            15 => fs::write(
                "/sys/devices/system/cpu/cpu1/online",
                self.pick(&["0", "1", "1"]),
            ),
            16 => fs::write(format!("{MEDDLE}/idle"), self.pick(&["deep", "denied"])),
            17 => fs::write(
                format!("{MEDDLE}/spoil"),
                self.pick(&["reset", "stop", "retype"]),
            ),
            _ => fs::write(format!("{MEDDLE}/add"), "777"),
        }
    }
}

fn main() {
    let numbers = std::env::args().skip(1).map(|word| word.parse().unwrap());
    let [seed, steps]: [u64; 2] = Vec::from_iter(numbers).try_into().unwrap();
    let folders = fs::read_dir(format!("{FILES}/events")).unwrap();
    let mut counters = Vec::from_iter(folders.map(|it| it.unwrap().path().display().to_string()));
    counters.sort();

    let run = |number| {
        let mut process = Process {
            random: Rng::with_seed(seed * PROCESSES + number),
            counters: counters.clone(),
            device: None,
            ring: None,
            captures: 0,
        };
        let done = (0..steps).filter(|_| process.step().is_ok()).count() as u64;
        assert!(done > steps / 10, "only {done} calls of {steps} succeeded");
        println!(
            "chaos: {done} of {steps} calls succeeded; {} captures",
            process.captures
        );
    };
    for child in Vec::from_iter((0..PROCESSES).map(|number| fork(|| run(number)))) {
        assert_eq!(wait(child), 0);
    }
}
