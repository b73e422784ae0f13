// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The `gharial` command.

use clap::Parser;

#[derive(Parser)]
#[command(version, about)]
struct Cli {}

fn main() {
    Cli::parse();
}
