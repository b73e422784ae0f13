// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Bad readers of the capture that the control files describe: `reader stalled`, `reader rude`,
//! `reader killed TIMES`, `reader mapped` and `reader peek`.

#[path = "../device.rs"]
mod device;

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::thread::{available_parallelism, sleep};
use std::time::{Duration, Instant};

use device::{fork, from_files, page, text, wait, Device, Map, FILES, MEDDLE};
use gharial_capture::abi::{flags, ioctl, ring, Reason, Request, Status};
use gharial_capture::{Record, Walker};
use libc::{MAP_PRIVATE, MAP_SHARED, PROT_READ, PROT_WRITE};

fn start(mut request: Request) -> (Device, Request, Vec<Map>) {
    let device = Device::open().unwrap();
    device.call(ioctl::START, &mut request).unwrap();
    let cpus = available_parallelism().unwrap().get() as u32;
    let rings = (0..cpus).map(|cpu| device.ring(cpu, &request).unwrap());
    let rings = rings.collect();
    (device, request, rings)
}

fn stat(name: &str) -> u64 {
    let stats = text(&format!("{FILES}/stats"));
    let figure = stats.lines().find_map(|line| line.strip_prefix(name));
    figure.unwrap().trim().parse().unwrap()
}

/// Lets the rings fill several times, and ends with them full. Every sample must be accounted for.
fn stalled() {
    let (device, _, rings) = start(from_files());
    let mut streams = vec![Vec::new(); rings.len()];
    let mut drain = || {
        for (cpu, (ring, words)) in rings.iter().zip(&mut streams).enumerate() {
            let head = ring.head();
            words.extend((words.len() as u32..head).map(|position| ring.at(position)));
            device.consume(cpu as u32, head).unwrap();
        }
    };
    for _ in 0..4 {
        drain();
        let lost = stat("lost");
        while stat("lost") < lost + 200 {
            std::fs::write(format!("{MEDDLE}/add"), "101").unwrap();
            sleep(Duration::from_millis(30));
        }
    }
    device.call(ioctl::FINISH, &mut ()).unwrap();
    drain();

    let (mut kept, mut lost, mut counted) = (0, 0, 0);
    for words in &streams {
        let (mut walker, mut rest, mut last) = (Walker::default(), &words[..], None);
        while let Some(record) = walker.next(&mut rest).unwrap() {
            match record {
                Record::Sample(_) => kept += 1,
                Record::Layout(layout, reason, columns) => {
                    lost += u64::from(layout.lost);
                    assert_eq!({ columns[0].status }, Status::Exact as u16);
                    last = Some((reason, columns[0].total));
                }
                _ => {}
            }
        }
        let (reason, total) = last.unwrap();
        assert_eq!((reason, rest.len()), (Reason::Stop, 0));
        counted += total;
    }
    assert!(kept > 0 && lost >= 800, "kept {kept}, lost {lost}");
    assert_eq!((kept + lost, lost), (stat("samples"), stat("lost")));
    assert_eq!(counted.to_string(), text(&format!("{MEDDLE}/added")));
}

/// Tries every way to write to a ring, or to see beyond it.
fn rude() {
    let early = Device::open().unwrap();
    assert!(early.map(0, page(), PROT_READ, MAP_SHARED).is_err());
    drop(early);
    let (device, _, rings) = start(from_files());
    let (first, bytes) = (&rings[0], rings[0].bytes);

    for sharing in [MAP_SHARED, MAP_PRIVATE] {
        assert!(device
            .map(0, bytes, PROT_READ | PROT_WRITE, sharing)
            .is_err());
        assert!(device.map(0, bytes * 2, PROT_READ, sharing).is_err());
        assert!(device.map(4097, bytes, PROT_READ, sharing).is_err());
        let short = device.map(0, 4, PROT_READ, sharing).unwrap();
        assert!(short.head() > 0);
        let memory = File::options().write(true).open("/proc/self/mem").unwrap();
        assert!(memory.write_at(&[0xff; 4], short.base as u64).is_err());
        // SAFETY: Both calls must fail, and the program ends if one does not.
        unsafe {
            assert_eq!(libc::mprotect(short.base, 4, PROT_READ | PROT_WRITE), -1);
            let grown = libc::mremap(short.base, page(), bytes * 2, libc::MREMAP_MAYMOVE);
            assert_eq!(grown, libc::MAP_FAILED);
        }
    }
    // SAFETY: The child dies of the write, as it should.
    let scribbler = fork(|| unsafe { first.base.cast::<u32>().write_volatile(!0) });
    assert_eq!(libc::WTERMSIG(wait(scribbler)), libc::SIGSEGV);
    for (stream, tail) in [(0, u32::MAX), (0, 1 << 31), (4097, 0), (u32::MAX, 0)] {
        assert!(device.consume(stream, tail).is_err());
    }
    // A child shares the capture, and its exit does not end it.
    assert_eq!(wait(fork(|| device.consume(0, first.head()).unwrap())), 0);
    assert!(device.consume(0, 0).is_err());
    assert_eq!(text(&format!("{FILES}/enable")), "1");
    device.call(ioctl::FINISH, &mut ()).unwrap();

    // All that can be mapped is zero but for the records, and the 512 bytes in which one is made.
    let whole = bytes.next_multiple_of(page());
    let whole = device.map(0, whole, PROT_READ, MAP_SHARED).unwrap();
    let records = ring::DATA / 4..ring::DATA / 4 + first.head() as usize + 128;
    assert!(records.end < bytes / 8, "the ring is too full to tell");
    for index in (1..whole.bytes / 4).filter(|index| !records.contains(index)) {
        assert_eq!(whole.word(index), 0, "word {index}");
    }

    // Old mappings outlive the next capture, and the descriptor.
    let head = first.head();
    device.call(ioctl::START, &mut from_files()).unwrap();
    drop(device);
    assert_eq!(first.head(), head);
}

/// Kills a busy reader at a random moment of its life, over and over.
fn killed(times: u32) {
    let life = || {
        let mut request = from_files();
        request.flags |= flags::ON_IRQ | flags::WITH_PC;
        let (device, mut request, rings) = start(request);
        device.call(ioctl::CHECKPOINT, &mut ()).unwrap();
        device.call(ioctl::ROTATE, &mut request).unwrap();
        device.consume(0, rings[0].head()).unwrap();
    };
    let began = Instant::now();
    life();
    let (span, mut random) = (began.elapsed(), fastrand::Rng::with_seed(1));
    for _ in 0..times {
        let child = fork(|| loop {
            life();
        });
        sleep(span.mul_f32(random.f32() * 1.5));
        // SAFETY: The child is ours.
        unsafe { libc::kill(child, libc::SIGKILL) };
        assert_eq!(wait(child), libc::SIGKILL);
        assert_eq!(text(&format!("{FILES}/enable")), "0");
    }
}

/// Keeps nothing but a mapping, until it is killed.
fn mapped() {
    let (device, _, _rings) = start(from_files());
    drop(device);
    println!("mapped");
    sleep(Duration::MAX);
}

/// Reads the cycle counter from user mode.
fn peek() {
    // SAFETY: Reading the register either traps or changes nothing.
    #[cfg(any(target_arch = "aarch64", target_arch = "arm"))]
    unsafe {
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("mrs {}, pmccntr_el0", out(reg) _);
        #[cfg(target_arch = "arm")]
        std::arch::asm!("mrc p15, 0, {}, c9, c13, 0", out(reg) _);
    }
}

fn main() {
    let words = Vec::from_iter(std::env::args().skip(1));
    match words[0].as_str() {
        "stalled" => stalled(),
        "rude" => rude(),
        "killed" => killed(words[1].parse().unwrap()),
        "mapped" => mapped(),
        "peek" => peek(),
        other => panic!("there is no reader '{other}'"),
    }
}
