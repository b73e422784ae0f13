// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Times `report` and `export` on made-up captures of one and ten million samples.
//!
//! `cargo run --release -p gharial --example host-bench`

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{ensure, Result};
use gharial_synthetic::{busy, Load, BUSY_EVENTS};

const RUNS: usize = 3;
const JOBS: [(&str, Load); 6] = [
    ("report", Load::Switches),
    ("report --html", Load::Switches),
    ("export --format csv", Load::Switches),
    ("export --format json", Load::Switches),
    ("export --format perfetto", Load::Switches),
    ("report", Load::Functions),
];

/// The command's CPU seconds, the kernel's included, and its peak megabytes.
fn measure(gharial: &Path, job: &str, capture: &Path) -> Result<(f64, f64)> {
    let mut command = Command::new(gharial);
    command
        .args(job.split(' '))
        .arg(capture)
        .stdout(Stdio::null());
    let pid = command.spawn()?.id() as libc::pid_t;
    // SAFETY: `rusage` is plain numbers.
    let (mut status, mut usage) = (-1, unsafe { std::mem::zeroed::<libc::rusage>() });
    // SAFETY: Both pointers are to live values of the right types.
    unsafe { libc::wait4(pid, &mut status, 0, &mut usage) };
    ensure!(status == 0, "gharial {job} failed");
    let seconds =
        [usage.ru_utime, usage.ru_stime].map(|t| t.tv_sec as f64 + t.tv_usec as f64 / 1e6);
    Ok((
        seconds[0] + seconds[1],
        usage.ru_maxrss as f64 * 1024.0 / 1e6,
    ))
}

fn main() -> Result<()> {
    let build = ["build", "--quiet", "--release", "-p", "gharial"];
    ensure!(Command::new(env!("CARGO")).args(build).status()?.success());
    let gharial = std::env::current_exe()?.with_file_name("../gharial");
    let folder = tempfile::tempdir()?;

    println!("CPU time, best of {RUNS}, from the page cache to /dev/null; 7 counters a sample");
    println!(
        "{:<30} {:>8} {:>8} {:>8} {:>12} {:>10}",
        "", "1M: s", "10M: s", "10M: MB", "M samples/s", "M rows/s"
    );
    let mut made = None;
    for (job, load) in JOBS {
        let mut best = [(f64::MAX, 0.0); 2];
        for (best, samples) in best.iter_mut().zip([1_000_000, 10_000_000]) {
            let capture = folder.path().join(samples.to_string());
            if made != Some(load) {
                busy(File::create(&capture)?, samples, load)?;
            }
            for _ in 0..RUNS {
                let (seconds, megabytes) = measure(&gharial, job, &capture)?;
                *best = (seconds.min(best.0), megabytes.max(best.1));
            }
        }
        made = Some(load);
        let [(small, _), (large, megabytes)] = best;
        let name = format!(
            "{job}{}",
            if load == Load::Functions {
                ", with functions"
            } else {
                ""
            }
        );
        print!(
            "{name:<30} {small:>8.3} {large:>8.3} {megabytes:>8.1} {:>12.1}",
            10.0 / large
        );
        if job.ends_with("csv") {
            print!(" {:>10.1}", 10.0 * BUSY_EVENTS.len() as f64 / large);
        }
        println!();
    }
    Ok(())
}
