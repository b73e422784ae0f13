// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Measures what Gharial costs, beside perf. `Documentation/speed.md` has the method.

mod chart;
mod commands;
mod measure;
mod paths;
mod rings;
mod scaling;
mod session;
mod table;
mod workload;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(about, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: session::Options,
}

#[derive(Subcommand)]
enum Command {
    /// Merge the output of runs with --raw into one table
    Table {
        files: Vec<PathBuf>,
        /// Draw the main rows as SVG instead
        #[arg(long)]
        chart: bool,
    },
    /// Run a workload
    #[command(hide = true)]
    Work { load: workload::Load, size: u64 },
}

fn main() -> Result<()> {
    let cli = Cli::parse();
    match cli.command {
        Some(Command::Work { load, size }) => load.work(size),
        Some(Command::Table { files, chart }) => {
            let mut table = table::Table::default();
            for file in files {
                table.add_lines(&std::fs::read_to_string(file)?)?;
            }
            print!(
                "{}",
                if chart {
                    chart::draw(&table)?
                } else {
                    table.to_string()
                }
            );
            Ok(())
        }
        None => session::run(&cli.run),
    }
}
