// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The work that is measured with and without a profiler.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::process::{Command, Stdio};

use anyhow::{ensure, Result};
use clap::ValueEnum;

/// The context switches in one unit of `Pipe` or `Ping`.
pub const SWITCHES: u64 = 16_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash, ValueEnum)]
pub enum Load {
    /// A loop.
    Spin,
    /// Two processes that pass a byte to and fro.
    Pipe,
    /// One of those two, on standard input and output.
    Ping,
    /// The other.
    Echo,
    StressSwitch,
    StressFork,
    StressMemory,
}

impl Load {
    /// The command line for `size` units of it.
    pub fn command(self, size: u64) -> Result<Vec<String>> {
        let stress = |name: &str, unit: u64| {
            format!(
                "stress-ng -q --sched fifo --sched-prio 1 --seed 1 --{name} 1 --{name}-ops {}",
                unit * size
            )
        };
        let line = match self {
            Self::StressSwitch => stress("switch", 2_000),
            Self::StressFork => stress("fork", 100),
            Self::StressMemory => stress("memcpy", 2),
            _ => {
                let name = self.to_possible_value().expect("no load is hidden");
                let program = std::env::current_exe()?.display().to_string();
                return Ok(vec![
                    program,
                    "work".into(),
                    name.get_name().into(),
                    size.to_string(),
                ]);
            }
        };
        Ok(line.split(' ').map(String::from).collect())
    }

    pub fn work(self, size: u64) -> Result<()> {
        if self != Self::Spin {
            become_real_time()?;
        }
        let unbuffered = |fd: io::Result<OwnedFd>| fd.map(File::from);
        let mut input = unbuffered(io::stdin().as_fd().try_clone_to_owned())?;
        let mut output = unbuffered(io::stdout().as_fd().try_clone_to_owned())?;
        match self {
            Self::Spin => {
                gharial_test_programs::spin(size * 200_000_000);
                Ok(())
            }
            Self::Pipe => {
                let mut echo = start_echo()?;
                let (from, to) = (echo.stdout.take().unwrap(), echo.stdin.take().unwrap());
                ping(from, to, size * SWITCHES)?;
                Ok(echo.wait().map(drop)?)
            }
            Self::Ping => ping(input, output, size * SWITCHES),
            _ => {
                let mut byte = [0];
                while input.read(&mut byte)? == 1 {
                    output.write_all(&byte)?;
                }
                Ok(())
            }
        }
    }
}

pub fn start_echo() -> Result<std::process::Child> {
    let line = Load::Echo.command(0)?;
    Ok(Command::new(&line[0])
        .args(&line[1..])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?)
}

/// An ordinary task that is kept waiting makes every switch some 20 instructions dearer, so such
/// tasks get a turn now and then.
fn ping(mut from: impl Read, mut to: impl Write, switches: u64) -> Result<()> {
    for round in 0..switches / 2 {
        if round % 1000 == 0 {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        to.write_all(&[0])?;
        from.read_exact(&mut [0])?;
    }
    Ok(())
}

/// Under the fair scheduler, the cost of a switch drifts by more than a sample's.
pub fn become_real_time() -> Result<()> {
    let priority = libc::sched_param { sched_priority: 1 };
    // SAFETY: The pointer is valid for the call.
    let result = unsafe { libc::sched_setscheduler(0, libc::SCHED_FIFO, &priority) };
    ensure!(result == 0, "only root can run this");
    Ok(())
}

/// Keeps this thread, and all that it starts, on one CPU.
pub fn pin(cpu: usize) -> Result<()> {
    // SAFETY: All zeros is an empty set, and the pointer is valid for the call.
    let result = unsafe {
        let mut set = std::mem::zeroed();
        libc::CPU_SET(cpu, &mut set);
        libc::sched_setaffinity(0, size_of_val(&set), &set)
    };
    ensure!(result == 0, "cannot run on CPU {cpu}");
    Ok(())
}
