// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The `gharial` command.

mod counts;
mod doctor;
mod events;
mod export;
mod files;
mod kernel;
mod list;
mod manual;
mod number;
mod options;
mod process;
mod record;
mod report;
mod stat;
mod symbols;
mod top;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

const EXAMPLES: &str = "Examples:
  gharial stat -- ./program                   totals and ratios
  gharial stat -a -I 100 -e instructions      the whole machine, every 100 ms
  gharial record --switch --pc -- ./program   then `gharial report`
  gharial record --irq --last 2s              a flight recorder; SIGUSR2 saves";

/// Count and record ARM performance events, through gharial.ko
#[derive(Parser)]
#[command(name = "gharial", version, after_help = EXAMPLES)]
enum Command {
    /// Count events for a command, a process or the whole machine
    Stat(stat::Args),
    /// Sample the counters of each CPU into a capture file
    Record(record::Args),
    /// Show a capture as tables, or as a page with a timeline
    Report(report::Args),
    /// Convert a capture to CSV, JSON or a Perfetto trace
    Export(export::Args),
    /// Watch each CPU's rates, and the busiest tasks
    Top(top::Args),
    /// Show the events that this machine can count
    List(list::Args),
    /// Put a marker on the timeline of the running capture
    Annotate {
        /// The marker's text, 256 bytes at most
        #[arg(required = true)]
        text: Vec<OsString>,
    },
    /// Say why counting does not work here, and what to do
    Doctor,
    /// Print a shell's completion script
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
    /// Print the man page
    #[command(hide = true)]
    Manual,
}

/// Returns the exit status.
fn run(command: Command) -> Result<u8> {
    match command {
        Command::Stat(args) => return stat::run(args),
        Command::Record(args) => return record::run(args),
        Command::Doctor => return doctor::run(),
        Command::Report(args) => report::run(args)?,
        Command::Export(args) => export::run(args)?,
        Command::Top(args) => top::run(args)?,
        Command::List(args) => list::run(args)?,
        Command::Annotate { text } => {
            kernel::Device::writer()?.mark(text.join(" ".as_ref()).as_encoded_bytes())?;
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "gharial", &mut script);
            io::stdout().write_all(&script)?;
        }
        Command::Manual => manual::write(Command::command(), &mut io::stdout())?,
    }
    Ok(0)
}

/// Tells the user something. A terminal that has gone is no reason to lose a capture.
fn say(text: impl std::fmt::Display) {
    io::stderr()
        .write_all(format!("gharial: {text}\n").as_bytes())
        .ok();
}

fn main() -> ExitCode {
    ExitCode::from(run(Command::parse()).unwrap_or_else(|error| {
        // The reader of our output, such as `head`, has all that it wants.
        let cause = error.downcast_ref::<io::Error>().map(io::Error::kind);
        if cause == Some(io::ErrorKind::BrokenPipe) {
            return 0;
        }
        say(format!("{error:#}"));
        error.downcast_ref().map_or(1, process::NotRun::status)
    }))
}

#[test]
fn the_options_are_consistent() {
    Command::command().debug_assert();
}
