// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The `gharial` command.

mod symbols;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

/// Count and record ARM performance events, through gharial.ko
#[derive(Parser)]
#[command(name = "gharial", version)]
enum Command {
    /// Print a shell's completion script
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Completions { shell } => {
            let mut out = std::io::stdout();
            clap_complete::generate(shell, &mut Command::command(), "gharial", &mut out);
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    run(Command::parse()).unwrap_or_else(|error| {
        eprintln!("gharial: {error:#}");
        ExitCode::FAILURE
    })
}
