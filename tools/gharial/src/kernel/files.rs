// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Reads `/sys/kernel/gharial`. The command never writes there.

use std::path::Path;
use std::str::FromStr;

use anyhow::{bail, Context, Result};

use super::CpuList;

pub const ROOT: &str = "/sys/kernel/gharial";

pub fn loaded() -> bool {
    Path::new(ROOT).exists()
}

pub fn require_loaded() -> Result<()> {
    if !loaded() {
        bail!("gharial.ko is not loaded; `gharial doctor` says what to do");
    }
    Ok(())
}

/// A file's text, without its line end.
pub fn text(name: &str) -> Result<String> {
    let path = format!("{ROOT}/{name}");
    let bytes = std::fs::read(&path).with_context(|| format!("cannot read {path}"))?;
    Ok(String::from_utf8_lossy(&bytes)
        .trim_end_matches('\n')
        .into())
}

pub fn parse<T: FromStr>(name: &str) -> Result<T> {
    let text = text(name)?;
    let value = text.parse().ok();
    value.with_context(|| format!("{ROOT}/{name} holds {text:?}"))
}

fn folders(name: &str) -> Result<Vec<String>> {
    require_loaded()?;
    std::fs::read_dir(format!("{ROOT}/{name}"))?
        .map(|entry| Ok(entry?.file_name().to_string_lossy().into()))
        .collect()
}

/// The folders of the counters that the user has enabled.
pub fn enabled_counters() -> Result<Vec<String>> {
    let mut enabled = Vec::new();
    for name in folders("events")? {
        if parse::<u32>(&format!("events/{name}/enabled"))? != 0 {
            enabled.push(format!("events/{name}"));
        }
    }
    Ok(enabled)
}

/// Whether a capture is running.
pub fn capturing() -> bool {
    text("enable").is_ok_and(|text| text == "1")
}

/// The `stats` file.
pub struct Stats(String);

impl Stats {
    pub fn read() -> Result<Self> {
        text("stats").map(Self)
    }

    pub fn get(&self, name: &str) -> u64 {
        let mut lines = self.0.lines().filter_map(|line| line.split_once(' '));
        let found = lines.find(|line| line.0 == name);
        found.and_then(|line| line.1.parse().ok()).unwrap_or(0)
    }
}

/// A core type, or a bus PMU.
#[derive(Clone, Debug, Default)]
pub struct Pmu {
    pub name: String,
    pub id: u32,
    pub cpus: CpuList,
    /// Event counters, beside the cycle counter.
    pub counters: u32,
    pub is_bus: bool,
}

/// A line of a PMU's `events` file.
#[derive(Clone, Debug)]
pub struct KnownEvent {
    pub name: String,
    pub code: u32,
    pub generic_names: Vec<String>,
    pub description: String,
}

impl KnownEvent {
    fn parse(line: &str) -> Option<Self> {
        let mut fields = line.split('\t');
        Some(Self {
            name: fields.next()?.into(),
            code: u32::from_str_radix(fields.next()?.trim_start_matches("0x"), 16).ok()?,
            generic_names: (fields.next()?.split(','))
                .filter(|name| !name.is_empty())
                .map(String::from)
                .collect(),
            description: fields.next()?.into(),
        })
    }

    /// The generic names, then its own.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.generic_names.iter().chain([&self.name])
    }
}

impl Pmu {
    /// Every PMU, in the order of their ids.
    pub fn all() -> Result<Vec<Self>> {
        let mut pmus = Vec::new();
        for name in folders("pmus")? {
            let cpus = text(&format!("pmus/{name}/cpus"))?;
            pmus.push(Self {
                id: parse(&format!("pmus/{name}/id"))?,
                cpus: match cpus.as_str() {
                    "" => CpuList::default(),
                    list => list.parse()?,
                },
                counters: parse(&format!("pmus/{name}/counters"))?,
                is_bus: !Path::new(&format!("{ROOT}/events/{name}_ccnt")).exists(),
                name,
            });
        }
        pmus.sort_by_key(|pmu| pmu.id);
        Ok(pmus)
    }

    pub fn file(&self, name: &str) -> Result<String> {
        text(&format!("pmus/{}/{name}", self.name))
    }

    pub fn events(&self) -> Result<Vec<KnownEvent>> {
        let table = self.file("events")?;
        let events = table.lines().map(|line| {
            KnownEvent::parse(line).with_context(|| format!("{} lists {line:?}", self.name))
        });
        events.collect()
    }

    /// Its name, CPUs and counters, on one line.
    pub fn summary(&self) -> String {
        let Self {
            name,
            counters,
            cpus,
            ..
        } = self;
        match self.is_bus {
            true => format!("{name}: a bus PMU with {counters} counters"),
            false => format!("{name}: CPU {cpus}, {counters} event counters and the cycle counter"),
        }
    }
}
