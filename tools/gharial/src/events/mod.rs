// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! From what the user typed after `-e` to counters.

mod rotation;
pub mod schedule;
mod syntax;

use anyhow::{anyhow, bail, ensure, Error, Result};
use gharial_capture::abi::Mode;

use crate::kernel::{CpuList, Device, Pmu};
pub use rotation::Rotation;
pub use syntax::suffix;
use syntax::Spec;

/// Ample for any core's whole table, and few enough to schedule at once.
const MAX_EVENTS: usize = 512;

/// Events that perf takes from the kernel rather than from a PMU.
const SOFTWARE: &str = "cpu-clock task-clock duration_time page-faults faults minor-faults \
    major-faults context-switches cs cpu-migrations migrations";

/// An event, on every PMU that counts it.
#[derive(Clone, Debug)]
pub struct Event {
    pub label: String,
    pub mode: Mode,
    /// The first event of its group, all of which count at the same time.
    pub group: usize,
    pub sources: Vec<Source>,
    /// The user chose its one PMU.
    pub names_pmu: bool,
}

/// An event on one PMU.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    /// An index into [`Selection::pmus`].
    pub pmu: usize,
    pub code: u32,
    /// Events with the same resource, other than 0, conflict.
    pub resource: u32,
    /// The cycle counter can count it.
    pub is_cycles: bool,
}

/// What to count, and on what.
#[derive(Clone, Debug)]
pub struct Selection {
    pub pmus: Vec<Pmu>,
    pub events: Vec<Event>,
}

impl Selection {
    /// No events yet, on the PMUs of `cpus` and the bus PMUs.
    fn empty(cpus: Option<&CpuList>) -> Result<Self> {
        let mut pmus = Pmu::all()?;
        if let Some(CpuList(cpus)) = cpus {
            let cores: u32 = crate::kernel::files::parse("cpu_cores")?;
            if let Some(cpu) = cpus.iter().find(|&&cpu| cpu >= cores) {
                bail!(
                    "there is no CPU {cpu}: this machine's last is {}",
                    cores - 1
                );
            }
            pmus.retain(|pmu| pmu.is_bus || !pmu.cpus.0.is_disjoint(cpus));
            ensure!(
                pmus.iter().any(|pmu| !pmu.is_bus),
                "none of those CPUs is online"
            );
        }
        Ok(Self {
            pmus,
            events: Vec::new(),
        })
    }

    /// Resolves the texts of the `-e` options. With none, it takes those of `defaults` that every
    /// core has and that fit together.
    pub fn new(
        device: &Device,
        texts: &[String],
        defaults: &[&str],
        cpus: Option<&CpuList>,
    ) -> Result<Self> {
        let mut selection = Self::empty(cpus)?;
        for text in texts {
            selection.add(device, text)?;
        }
        let cores = selection.pmus.iter().filter(|pmu| !pmu.is_bus).count();
        for name in defaults.iter().filter(|_| texts.is_empty()) {
            let mut more = selection.clone();
            if more.add(device, name).is_ok()
                && more.events.iter().all(|event| event.sources.len() == cores)
                && schedule::together(&more).is_ok()
            {
                selection = more;
            }
        }
        ensure!(
            !selection.events.is_empty(),
            "choose events with -e; `gharial list` shows them"
        );
        Ok(selection)
    }

    fn add(&mut self, device: &Device, text: &str) -> Result<()> {
        for specs in syntax::parse(text)? {
            let group = self.events.len();
            for spec in specs {
                ensure!(
                    self.events.len() < MAX_EVENTS,
                    "at most {MAX_EVENTS} events at a time"
                );
                let sources = self.resolve(device, &spec)?;
                let names_pmu = spec.pmu.is_some() && sources.len() == 1;
                let Spec { label, mode, .. } = spec;
                self.events.push(Event {
                    label,
                    mode,
                    group,
                    sources,
                    names_pmu,
                });
            }
        }
        Ok(())
    }

    pub fn is_bus(&self, event: &Event) -> bool {
        self.pmus[event.sources[0].pmu].is_bus
    }

    /// The PMUs that a `pmu/` prefix means.
    fn named(&self, prefix: Option<&str>) -> Result<Vec<usize>> {
        let all = 0..self.pmus.len();
        let name = prefix.unwrap_or("cpu").to_lowercase();
        // perf's names for whatever core is there.
        if name == "cpu" || name == "armv8_pmuv3" || name == "armv8_pmuv3_0" {
            return Ok(all.filter(|&pmu| !self.pmus[pmu].is_bus).collect());
        }
        match self
            .pmus
            .iter()
            .position(|pmu| pmu.name.eq_ignore_ascii_case(&name))
        {
            Some(pmu) => Ok(vec![pmu]),
            None => bail!(
                "there is no PMU {name:?} here, only {}",
                self.names(all, "")
            ),
        }
    }

    fn names(&self, pmus: impl IntoIterator<Item = usize>, suffix: &str) -> String {
        let names = pmus
            .into_iter()
            .map(|pmu| format!("{}{suffix}", self.pmus[pmu].name));
        Vec::from_iter(names).join(" or ")
    }

    fn resolve(&self, device: &Device, spec: &Spec) -> Result<Vec<Source>> {
        let is_number = spec.name.starts_with(|c: char| c.is_ascii_digit());
        let is_cycles = ["cycles", "cpu-cycles"].contains(&spec.name.to_lowercase().as_str());
        let on = |pmu: usize| {
            device
                .resolve(self.pmus[pmu].id, &spec.name)
                .map(|found| Source {
                    pmu,
                    code: found.event,
                    resource: found.resource,
                    is_cycles: is_cycles && !self.pmus[pmu].is_bus,
                })
        };
        let pmus = self.named(spec.pmu.as_deref())?;
        let (mut sources, mut refusal) = (Vec::new(), None);
        for &pmu in &pmus {
            match on(pmu) {
                Ok(source) => sources.push(source),
                Err(error) => refusal = refusal.or(Some(error)),
            }
        }
        if let Some(source) = sources.iter().find(|source| !is_common(source.code)) {
            ensure!(
                !is_number || pmus.len() == 1,
                "{} means different things on different core types; write {}",
                spec.label,
                self.names(pmus, &format!("/r{:x}/", source.code))
            );
        }
        if sources.is_empty() && spec.pmu.is_none() && !is_number {
            let buses = (0..self.pmus.len()).filter(|&pmu| self.pmus[pmu].is_bus);
            sources.extend(buses.filter_map(|pmu| on(pmu).ok()).take(1));
        }
        match refusal {
            Some(refusal) if sources.is_empty() => Err(self.explain(spec, refusal)),
            _ => Ok(sources),
        }
    }

    fn explain(&self, spec: &Spec, refusal: Error) -> Error {
        if SOFTWARE
            .split(' ')
            .any(|name| name.eq_ignore_ascii_case(&spec.name))
        {
            return anyhow!(
                "{} is one of perf's software events, and Gharial counts hardware ones; `stat` \
                 always shows the time, and `record --switch` the context switches",
                spec.name
            );
        }
        // A real event that this core lacks is no misspelling.
        let lacking = crate::kernel::errno(&refusal) == Some(libc::EOPNOTSUPP);
        match suggestion(&self.pmus, &spec.name).filter(|_| !lacking) {
            Some(name) => anyhow!("{refusal}\nDid you mean {name}?"),
            None => anyhow!("{refusal}\n`gharial list` shows the events here."),
        }
    }
}

/// Whether the architecture gives this number one meaning on every core.
fn is_common(code: u32) -> bool {
    matches!(code, 0..=0x3f | 0x4000..=0x403f | 0x8000..=0x81ff)
}

/// Lower case, and one kind of dash.
pub fn fold(name: &str) -> String {
    name.trim().to_lowercase().replace('_', "-")
}

/// The known name that is nearest to a misspelt one.
pub fn suggestion(pmus: &[Pmu], typed: &str) -> Option<String> {
    let typed = fold(typed.get(..64).unwrap_or(typed));
    let events = pmus.iter().flat_map(|pmu| pmu.events().unwrap_or_default());
    let names = events.flat_map(|event| Vec::from_iter(event.names().cloned()));
    let scored = names.map(|name| (strsim::jaro(&typed, &fold(&name)), name));
    let best = scored.max_by(|a, b| a.0.total_cmp(&b.0));
    best.filter(|best| best.0 > 0.75).map(|best| best.1)
}
