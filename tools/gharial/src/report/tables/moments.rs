// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The tables whose rows are moments on the timeline.

use super::Source;
use crate::number::grouped;
use crate::report::incidents::Cause;
use crate::report::table::{duration, moment, Table};

/// Handler runs are endless, and only the worst few are of interest.
const RUN_ROWS_DIVISOR: usize = 4;

impl Source<'_> {
    /// The note of a table that has only the first of so many rows.
    fn shortened(&self, rows: usize) -> String {
        match rows > self.rows {
            true => format!("the first {} of {}", self.rows, grouped(rows as u64)),
            false => String::new(),
        }
    }

    pub fn runs(&self) -> Table {
        let mut table = Table::new("Longest interrupt handlers")
            .numbers(["time", "CPU", "duration", "irq"])
            .texts(["name", "task hit"])
            .numbers(["tid"]);
        for run in self
            .summary
            .incidents
            .runs()
            .take(self.rows.div_ceil(RUN_ROWS_DIVISOR))
        {
            let irq = &self.owners[run.irq];
            let hit = match run.hit.map(|id| &self.owners[id]) {
                Some(task) => [task.name.clone(), task.id.to_string()],
                None => ["(unknown)".into(), String::new()],
            };
            let cells = [
                moment(run.start_ns),
                self.stream_name(run.stream),
                duration(run.duration_ns),
                irq.id.to_string(),
                irq.name.clone(),
            ];
            let row = table.row(cells.into_iter().chain(hit));
            row.at(run.start_ns, run.start_ns + run.duration_ns);
        }
        table
    }

    pub fn markers(&self) -> Table {
        let incidents = &self.summary.incidents;
        let mut table = Table::new("Markers")
            .note(self.shortened(incidents.markers.len() + incidents.more_markers))
            .numbers(["time", "CPU", "tid"])
            .texts(["text"]);
        let mut markers: Vec<_> = incidents.markers.iter().collect();
        markers.sort_by_key(|marker| marker.time_ns);
        for marker in markers.into_iter().take(self.rows) {
            let row = table.row([
                moment(marker.time_ns),
                self.stream_name(marker.stream),
                marker.tid.to_string(),
                marker.text.clone(),
            ]);
            row.at(marker.time_ns, marker.time_ns);
        }
        table
    }

    pub fn gaps(&self) -> Table {
        let incidents = &self.summary.incidents;
        let mut table = Table::new("Losses and gaps")
            .note(self.shortened(incidents.gaps.len() + incidents.more_gaps))
            .numbers(["time", "CPU", "duration"])
            .texts(["status", "what happened"]);
        let mut gaps: Vec<_> = incidents.gaps.iter().collect();
        gaps.sort_by_key(|gap| gap.start_ns);
        for gap in gaps.into_iter().take(self.rows) {
            let (status, what) = match gap.cause {
                Cause::Lost => {
                    let lost = grouped(gap.lost);
                    (
                        "lost",
                        format!("the ring was full for {lost} samples; their counts have no owner"),
                    )
                }
                Cause::Missing(why) => {
                    let all = self.summary.events.all();
                    let names: Vec<_> = gap.events.iter().map(|&e| all[e].name.as_str()).collect();
                    (
                        why.name(),
                        format!("{} missing: {}", names.join(", "), why.explanation()),
                    )
                }
            };
            let row = table.row([
                moment(gap.start_ns),
                self.stream_name(gap.stream),
                duration(gap.end_ns - gap.start_ns),
                status.into(),
                what,
            ]);
            row.at(gap.start_ns, gap.end_ns);
        }
        table
    }
}
