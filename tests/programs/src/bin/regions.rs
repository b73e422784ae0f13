// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `regions CHECK` tries one promise of the user library, and panics if it is broken.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use gharial_region::{Counters, Error, Mode, Region};
use gharial_test_programs::spin;

const SWITCH: &str = "/sys/kernel/gharial/user_access";

fn bind(cpu: usize) {
    // SAFETY: Zeroes are an empty set, which outlives the call.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::CPU_SET(cpu, &mut set);
        assert_eq!(libc::sched_setaffinity(0, size_of_val(&set), &set), 0);
    }
}

fn cycles() -> Counters {
    Counters::open(&["cycles"], Mode::All).unwrap()
}

/// What a region says after `code`, in the first attempt that nothing else has preempted.
fn after(counters: &Counters, mut code: impl FnMut(&Region)) -> Result<u64, Error> {
    let mut attempt = |_| {
        let region = counters.begin()?;
        code(&region);
        region.count(0)
    };
    let mut attempts = (0..50).map(&mut attempt);
    let found = attempts.find(|result| *result != Err(Error::Preempted));
    found.unwrap_or(Err(Error::Preempted))
}

/// Under `--icount`. The longest loop outlasts a guard read.
fn exact() {
    let counters = Counters::open(&[" Instructions ", "0x8"], Mode::User).unwrap();
    let count = |length| counters.measure(|| spin(length)).unwrap();
    let short = count(1000);
    assert!((1000..1200).contains(&short[0]), "{short:?}");
    for more in [2, 1000, 200_000] {
        let long = count(1000 + more);
        assert_eq!([long[0] - short[0], long[1] - short[1]], [more; 2]);
    }
    let extra = count(150_000_000)[0] - 150_000_000;
    assert!(extra < 400, "{extra}");
}

/// QEMU's cycles are nanoseconds, so the low half wraps in 4.3 seconds.
fn wrap() {
    let (counters, length) = (cycles(), Duration::from_millis(4500));
    for _ in 0..5 {
        let before = Instant::now();
        let region = counters.begin().unwrap();
        let began = Instant::now();
        while began.elapsed() < length {}
        match region.count(0) {
            // A lease stands still while it is reloaded.
            Ok(count) => {
                let likely = length.as_nanos() * 96 / 100..=before.elapsed().as_nanos();
                assert!(
                    likely.contains(&count.into()),
                    "{count} is not in {likely:?}"
                );
                return;
            }
            Err(error) => eprintln!("{error}"),
        }
    }
    panic!("never left in peace");
}

fn disturbances() {
    let counters = cycles();
    bind(0);
    assert!(after(&counters, |_| spin(1000)).unwrap() > 0);
    assert_eq!(counters.begin().unwrap().count(1), Err(Error::NoSuchEvent));

    let sleep = || std::thread::sleep(Duration::from_millis(50));
    assert_eq!(after(&counters, |_| sleep()), Err(Error::Preempted));

    let region = counters.begin().unwrap();
    bind(1);
    assert_eq!(region.count(0), Err(Error::Migrated));

    let nested = |outer: &Region| {
        let inner = counters.begin().unwrap();
        spin(1000);
        if let (Ok(inner), Ok(outer)) = (inner.count(0), outer.count(0)) {
            assert!(inner <= outer);
        }
    };
    after(&counters, nested).unwrap();

    // A rival on this CPU can only have run if this thread was preempted.
    let (ran, stop) = (AtomicBool::new(false), AtomicBool::new(false));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !stop.load(Relaxed) {
                ran.store(true, Relaxed);
            }
        });
        let outer = counters.begin().unwrap();
        ran.store(false, Relaxed);
        while !ran.load(Relaxed) {
            std::hint::spin_loop();
        }
        stop.store(true, Relaxed);
        let _inner = counters.begin().unwrap();
        assert_eq!(outer.count(0), Err(Error::Preempted));
    });
}

fn switched_off() {
    let counters = cycles();
    let region = counters.begin().unwrap();
    std::fs::write(SWITCH, "0").unwrap();
    assert_eq!(region.count(0), Err(Error::AccessOff));
    let refusal = Counters::open(&["cycles"], Mode::All).err().unwrap();
    assert_eq!(refusal.errno, libc::EACCES);
    std::fs::write(SWITCH, "1").unwrap();
    assert_eq!(counters.begin().err(), Some(Error::AccessOff));
    cycles().measure(|| spin(1000)).unwrap();
}

fn bad_events() {
    let long = "x".repeat(99);
    for events in [
        &[][..],
        &[""],
        &["a\0b"],
        &[&long],
        &["0x"],
        &["cycles"; 11],
    ] {
        let refusal = Counters::open(events, Mode::All).err().unwrap();
        assert_eq!(refusal.errno, libc::EINVAL, "{events:?}: {refusal}");
    }
    // The second goes on an event counter.
    let both = [cycles(), cycles()];
    assert!(both
        .iter()
        .all(|it| it.measure(|| spin(1000)).unwrap()[0] > 0));
}

/// Measures after each run of a shell line.
fn through(line: &str) {
    let counters = cycles();
    for _ in 0..3 {
        let status = std::process::Command::new("sh").args(["-c", line]).status();
        assert!(status.unwrap().success());
        bind(1);
        let began = Instant::now();
        let count = counters.measure(|| spin(100_000)).unwrap()[0];
        assert!((1..=began.elapsed().as_nanos()).contains(&count.into()));
    }
}

/// Reads the cycle counter as programs do without the library.
fn read_bare() {
    // SAFETY: At worst it faults.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("mrs {}, pmccntr_el0", out(reg) _)
    };
    // SAFETY: As above.
    #[cfg(target_arch = "arm")]
    unsafe {
        std::arch::asm!("mrc p15, 0, {}, c9, c13, 0", out(reg) _)
    };
}

/// Turns the PMU off.
fn write_bare() {
    // SAFETY: At worst it faults.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("msr pmcr_el0, xzr")
    };
    // SAFETY: As above.
    #[cfg(target_arch = "arm")]
    unsafe {
        std::arch::asm!("mcr p15, 0, {}, c9, c12, 0", in(reg) 0)
    };
}

/// On ARMv7 it is noticed. Elsewhere the write faults, and the library must let it kill.
fn tampering() {
    let counters = cycles();
    assert_eq!(after(&counters, |_| write_bare()), Err(Error::Gap));
    assert!(counters.measure(|| spin(1000)).unwrap()[0] > 0);
}

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["exact"] => exact(),
        ["wrap"] => wrap(),
        ["disturbances"] => disturbances(),
        ["switched-off"] => switched_off(),
        ["bad-events"] => bad_events(),
        ["through", line] => through(line),
        ["read-bare"] => read_bare(),
        ["write-bare"] => write_bare(),
        ["tampering"] => tampering(),
        _ => panic!("no such check: {arguments:?}"),
    }
}
