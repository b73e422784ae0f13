// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The figures, by path and tool.

use std::collections::HashMap;
use std::fmt;

use anyhow::{Context, Result};

pub struct Row {
    pub path: String,
    pub figures: HashMap<String, f64>,
}

#[derive(Default)]
pub struct Table {
    pub rows: Vec<Row>,
}

impl Table {
    pub fn add(&mut self, path: &str, tool: &str, figure: f64) {
        let place = self
            .rows
            .iter()
            .position(|row| row.path == path)
            .unwrap_or_else(|| {
                self.rows.push(Row {
                    path: path.into(),
                    figures: HashMap::new(),
                });
                self.rows.len() - 1
            });
        self.rows[place].figures.insert(tool.into(), figure);
    }

    /// A line for each figure: path, tool and number between tabs.
    pub fn lines(&self) -> String {
        let mut lines = String::new();
        for row in &self.rows {
            for (tool, figure) in &row.figures {
                lines += &format!("{}\t{tool}\t{figure}\n", row.path);
            }
        }
        lines
    }

    pub fn add_lines(&mut self, lines: &str) -> Result<()> {
        for line in lines.lines() {
            let mut fields = line.split('\t');
            let mut next = || {
                fields
                    .next()
                    .with_context(|| format!("not a figure: {line}"))
            };
            self.add(next()?, next()?, next()?.parse()?);
        }
        Ok(())
    }
}

/// As Markdown. Beside each of Gharial's costs is how many times it goes into perf's.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width = self
            .rows
            .iter()
            .map(|row| row.path.len())
            .max()
            .unwrap_or(0);
        writeln!(
            f,
            "| {:width$} | {:>7} | {:>15} | {:>15} | Floor |",
            "Path", "perf", "Gharial, direct", "Gharial, leased"
        )?;
        writeln!(
            f,
            "|-{:-<width$}-|--------:|----------------:|----------------:|------:|",
            ""
        )?;
        for Row { path, figures } in &self.rows {
            let cell = |tool: &str| match (figures.get(tool), figures.get("perf")) {
                (Some(ours), Some(perf))
                    if matches!(tool, "direct" | "leased")
                        && *ours >= 1.0
                        && !path.contains("kHz") =>
                {
                    format!("{ours:.0} (1/{:.2})", perf / ours)
                }
                (figure, _) => {
                    figure.map_or(String::new(), |figure| format!("{}", figure.round() as i64))
                }
            };
            let [perf, direct, leased, floor] = ["perf", "direct", "leased", "floor"].map(cell);
            writeln!(
                f,
                "| {path:width$} | {perf:>7} | {direct:>15} | {leased:>15} | {floor:>5} |"
            )?;
        }
        Ok(())
    }
}
