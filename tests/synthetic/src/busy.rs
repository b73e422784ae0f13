// SPDX-License-Identifier: GPL-2.0-only OR MIT

use std::io::{self, Write};

use gharial_capture::abi::{flags, Kind, Reason, GUARD_NS};
use gharial_capture::Writer;

use crate::eventful::function;
use crate::{Stream, Who};

pub const BUSY_EVENTS: [&str; 7] = [
    "cycles",
    "instructions",
    "L1D_CACHE",
    "L1D_CACHE_REFILL",
    "BR_PRED",
    "BR_MIS_PRED",
    "L2D_CACHE_REFILL",
];
const CPUS: u32 = 4;
const TASKS: u32 = 200;
const FUNCTIONS: u64 = 500;

/// What a busy machine is recorded with.
#[derive(Clone, Copy, PartialEq)]
pub enum Load {
    /// Ticks, switches and interrupts.
    Switches,
    /// Those, and a program counter in each tick.
    Functions,
}

/// Writes about so many samples of seven counters, from 4 CPUs that share 200 tasks.
pub fn busy(out: impl Write, samples: u64, load: Load) -> io::Result<()> {
    let with_pc = if load == Load::Functions {
        flags::WITH_PC
    } else {
        0
    };
    let info = crate::info(
        CPUS,
        flags::ON_SWITCH | flags::ON_IRQ | with_pc,
        &BUSY_EVENTS,
    );
    let mut writer = Writer::new(out, &info)?;
    let names: Vec<_> = (0..TASKS).map(|n| format!("worker-{}", n % 20)).collect();
    let task = |n: u32| match n {
        0..20 => Who::IDLE,
        _ => Who::task(1000 + n, names[n as usize].as_bytes()),
    };
    for n in (20..TASKS).filter(|_| with_pc != 0) {
        let process = Some((1000 + n, names[n as usize].as_str()));
        let one = |f| function(process, f << 8, &format!("function_{f}"), "/bin/worker");
        writer.symbols(&(0..FUNCTIONS).map(one).collect::<Vec<_>>())?;
    }

    let mut random = fastrand::Rng::with_seed(1);
    let mut streams = vec![Stream::started(BUSY_EVENTS.len() as u16); CPUS as usize];
    let mut taken = 0;
    while taken < samples {
        for (cpu, stream) in (0..).zip(&mut streams) {
            let guard_ns = stream.now_ns + GUARD_NS;
            let mut who = task(random.u32(..TASKS));
            while stream.now_ns < guard_ns {
                // Each task has a pace of its own, which drifts over the seconds.
                let pace = u64::from(who.id % 7) + (stream.now_ns >> 30) % 4;
                let ns = random.u64(2_000..100_000);
                let counts =
                    [1, 2, 5, 90, 11, 200, 900].map(|n| ns * 12 / (10 * n + pace * (n - 1)));
                stream.run(ns, &counts);
                taken += 1;
                match random.u32(..10) {
                    0..5 if with_pc != 0 => {
                        // A few functions are hot, and most are not.
                        let most = random.u64(1..=FUNCTIONS << 8);
                        stream.tick_at(who, random.u64(..most))
                    }
                    0..5 => stream.sample(Kind::Tick, who),
                    5 => {
                        taken += 1;
                        stream.sample(Kind::Interrupted, who);
                        stream.run(random.u64(1000..3000), &[2400, 900, 300, 20, 100, 10, 2]);
                        stream.sample(Kind::Handled, Who::irq(27, b"eth0"))
                    }
                    number => {
                        let kind = if number < 8 {
                            Kind::Blocked
                        } else {
                            Kind::Preempted
                        };
                        stream.sample(kind, std::mem::replace(&mut who, task(random.u32(..TASKS))))
                    }
                };
            }
            stream.layout(Reason::Guard, who);
            writer.data(cpu, [&std::mem::take(&mut stream.words), &[]])?;
        }
    }
    writer.finish().map(drop)
}
