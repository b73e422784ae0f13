// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Sets of CPUs.

use std::collections::BTreeSet;
use std::str::FromStr;

use anyhow::{ensure, Context, Error, Result};
use gharial_capture::abi::MAX_CPUS;

type Mask = [u32; MAX_CPUS / 32];

/// A list such as `0-2,5`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CpuList(pub BTreeSet<u32>);

impl CpuList {
    pub fn from_mask(mask: &Mask) -> Self {
        let words = (0..).zip(mask).filter(|(_, &word)| word != 0);
        let cpus = words.flat_map(|(index, word)| {
            let bits = (0..32).filter(move |bit| (word >> bit) & 1 == 1);
            bits.map(move |bit| index * 32 + bit)
        });
        Self(cpus.collect())
    }

    pub fn mask(&self) -> Mask {
        let mut mask = [0; MAX_CPUS / 32];
        for cpu in &self.0 {
            mask[*cpu as usize / 32] |= 1 << (cpu % 32);
        }
        mask
    }
}

impl FromStr for CpuList {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = |text: &str| {
            let cpu = text.trim().parse::<u32>().ok();
            cpu.filter(|&cpu| (cpu as usize) < MAX_CPUS)
                .with_context(|| format!("{text:?} is not a CPU; give a list such as 0-2,5"))
        };
        let mut cpus = BTreeSet::new();
        for part in text.split(',') {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            let (first, last) = (number(first)?, number(last)?);
            ensure!(first <= last, "the range {first}-{last} runs backwards");
            cpus.extend(first..=last);
        }
        Ok(Self(cpus))
    }
}

impl std::fmt::Display for CpuList {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let cpus = Vec::from_iter(&self.0);
        let runs = cpus.chunk_by(|&a, &b| a + 1 == *b).map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
        out.write_str(&Vec::from_iter(runs).join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn survives_text_and_masks() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let top = random.u32(1..=MAX_CPUS as u32);
            let list = CpuList((0..random.u32(1..40)).map(|_| random.u32(..top)).collect());
            let spaced = format!(" {} \r\n", list.to_string().replace(',', " , "));
            assert_eq!(spaced.parse::<CpuList>().unwrap(), list);
            assert_eq!(CpuList::from_mask(&list.mask()), list);
        }
    }

    #[test]
    fn refuses_junk() {
        for text in ["", "1,", "-1", "3-1", "x", "0-99999999999", "4096", "1-2-3"] {
            assert!(text.parse::<CpuList>().is_err(), "{text}");
        }
    }
}
