// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `gharial list`: the events that this machine counts.

use std::io::Write;

use anyhow::{bail, Result};

use crate::events::{fold, suggestion};
use crate::kernel::{KnownEvent, Pmu};

#[derive(clap::Args)]
pub struct Args {
    /// Show only the events whose name, code, description or PMU has this word
    word: Option<String>,
}

pub fn run(args: Args) -> Result<()> {
    let word = fold(args.word.as_deref().unwrap_or(""));
    let pmus = Pmu::all()?;
    let mut sections = Vec::new();
    for pmu in &pmus {
        let mut events = pmu.events()?;
        events.retain(|event| {
            let others = [
                &event.description,
                &pmu.name,
                &format!("{:#04x}", event.code),
            ];
            let mut texts = event.names().chain(others);
            let codes = ["0x", "r", "r0"].map(|prefix| format!("{prefix}{:x}", event.code));
            texts.any(|text| fold(text).contains(&word)) || codes.contains(&word)
        });
        if let Some(width) = events.iter().map(|event| event.name.len()).max() {
            let lines: String = events.iter().map(|event| line(event, width)).collect();
            sections.push(format!("{}\n{lines}", pmu.summary()));
        }
    }
    if sections.is_empty() {
        match suggestion(&pmus, &word) {
            Some(name) => bail!("no event here matches {word:?}. Did you mean {name}?"),
            None => bail!("no event here matches {word:?}"),
        }
    }
    Ok(std::io::stdout().write_all(sections.join("\n").as_bytes())?)
}

fn line(event: &KnownEvent, width: usize) -> String {
    let KnownEvent {
        name,
        code,
        description,
        generic_names,
    } = event;
    let also = match generic_names.is_empty() {
        true => String::new(),
        false => format!(" [{}]", generic_names.join(", ")),
    };
    format!(
        "  {name:width$}  {:<7} {description}{also}\n",
        format!("{code:#04x}")
    )
}
