// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! What `record` tells the user while it runs, and at its end.

use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::kernel::files::{Stats, ROOT};
use crate::number::{grouped, short};

const REFRESH: Duration = Duration::from_millis(450);

pub struct Progress {
    /// A capture that was joined has counted before.
    before: Option<Stats>,
    /// When to redraw the live line, if there is one.
    due: Option<Instant>,
    on_screen: bool,
}

impl Progress {
    pub fn new(live: bool, joined: bool) -> Result<Self> {
        Ok(Self {
            before: joined.then(Stats::read).transpose()?,
            due: live.then(|| Instant::now() + REFRESH),
            on_screen: false,
        })
    }

    fn counts<const N: usize>(&self, names: [&str; N]) -> Result<[u64; N]> {
        let now = Stats::read()?;
        let before = |name| self.before.as_ref().map_or(0, |stats| stats.get(name));
        Ok(names.map(|name| now.get(name).saturating_sub(before(name))))
    }

    /// Samples, bytes and losses.
    pub fn line(&self, bytes: u64) -> Result<String> {
        let [samples, lost] = self.counts(["samples", "lost"])?.map(grouped);
        Ok(format!(
            "{samples} samples, {}B, {lost} lost",
            short(bytes as f64)
        ))
    }

    pub fn update(&mut self, bytes: u64) -> Result<()> {
        if self.due.is_some_and(|due| due <= Instant::now()) {
            draw(&format!("gharial: {}", self.line(bytes)?));
            (self.due, self.on_screen) = (Some(Instant::now() + REFRESH), true);
        }
        Ok(())
    }

    pub fn erase(&mut self) {
        if std::mem::take(&mut self.on_screen) {
            draw("");
        }
    }

    /// Says what went wrong during the capture, if anything did.
    pub fn warn(&self) -> Result<()> {
        let [lost, skipped, throttled, gaps] =
            self.counts(["lost", "skipped", "throttled", "gaps"])?;
        let warnings = [
            (
                lost,
                format!(
                    "samples lost to a full ring (totals stay exact; raise {ROOT}/buffer_size)"
                ),
            ),
            (
                skipped,
                "ticks skipped (the timer was late, or the rate too high)".into(),
            ),
            (
                throttled,
                "overflows not sampled (raise -c; if that does not help, check the interrupt)"
                    .into(),
            ),
            (
                gaps,
                "gaps in the counts (`gharial report` says why)".into(),
            ),
        ];
        for (count, what) in warnings.into_iter().filter(|warning| warning.0 != 0) {
            crate::say(format!("{what}: {}", grouped(count)));
        }
        Ok(())
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.erase();
    }
}

/// Leaves the cursor at the left, so that the command's own output overwrites the line.
fn draw(line: &str) {
    std::io::stderr()
        .write_all(format!("\r{line}\x1b[K\r").as_bytes())
        .ok();
}
