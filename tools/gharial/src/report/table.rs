// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! A table, for a terminal or a page, and the numbers in it.

use std::io::{self, Write};

use serde::Serialize;
use unicode_width::UnicodeWidthStr;

/// All its texts are printable.
#[derive(Serialize)]
pub struct Table {
    title: &'static str,
    note: String,
    headings: Vec<Heading>,
    rows: Vec<Row>,
}

#[derive(Serialize)]
struct Heading {
    name: String,
    numeric: bool,
}

#[derive(Serialize)]
pub struct Row {
    cells: Vec<String>,
    /// The time that a page shows when the row is chosen, as text to keep every digit.
    span: Option<[String; 2]>,
    /// The owner that it picks out.
    pub owner: Option<u32>,
}

impl Row {
    pub fn at(&mut self, start_ns: u64, end_ns: u64) {
        self.span = Some([start_ns, end_ns].map(|ns| ns.to_string()));
    }
}

impl Table {
    pub fn new(title: &'static str) -> Self {
        Self {
            title,
            note: String::new(),
            headings: Vec::new(),
            rows: Vec::new(),
        }
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.note = note.into();
        self
    }

    pub fn texts(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.columns(names, false)
    }

    pub fn numbers(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.columns(names, true)
    }

    fn columns(
        mut self,
        names: impl IntoIterator<Item = impl Into<String>>,
        numeric: bool,
    ) -> Self {
        self.headings.extend(names.into_iter().map(|name| Heading {
            name: name.into(),
            numeric,
        }));
        self
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) -> &mut Row {
        let mut cells: Vec<_> = cells.into_iter().collect();
        cells.resize(self.headings.len(), String::new());
        self.rows.push(Row {
            cells,
            span: None,
            owner: None,
        });
        self.rows.last_mut().expect("it was just added")
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Whether any number has this mark.
    pub fn has_mark(&self, mark: char) -> bool {
        let mut cells = self
            .rows
            .iter()
            .flat_map(|row| row.cells.iter().zip(&self.headings));
        cells.any(|(cell, heading)| heading.numeric && cell.contains(mark))
    }

    pub fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        match self.note.as_str() {
            "" => writeln!(out, "\n{}", self.title)?,
            note => writeln!(out, "\n{} ({note})", self.title)?,
        }
        let names = self.headings.iter().map(|h| h.name.clone()).collect();
        let lines = || {
            [&names]
                .into_iter()
                .chain(self.rows.iter().map(|row| &row.cells))
        };
        let width = |column: usize| {
            lines()
                .map(|cells: &Vec<String>| cells[column].width())
                .max()
        };
        let widths: Vec<usize> = (0..self.headings.len()).filter_map(width).collect();
        for cells in lines() {
            let mut line = String::new();
            for ((cell, heading), width) in cells.iter().zip(&self.headings).zip(&widths) {
                let padding = " ".repeat(width - cell.width());
                line.extend(match heading.numeric {
                    true => ["  ", &padding, cell],
                    false => ["  ", cell, &padding],
                });
            }
            writeln!(out, "{}", line.trim_end())?;
        }
        Ok(())
    }
}

/// A length of time, to about four digits.
pub fn duration(ns: u64) -> String {
    let (scale, unit) = match ns {
        0..1_000 => return format!("{ns} ns"),
        1_000..1_000_000 => (1e3, "us"),
        1_000_000..1_000_000_000 => (1e6, "ms"),
        _ => (1e9, "s"),
    };
    let value = ns as f64 / scale;
    let decimals = 3usize.saturating_sub(value.log10() as usize);
    format!("{value:.decimals$} {unit}")
}

/// A time of `CLOCK_MONOTONIC` in seconds, as ftrace prints it.
pub fn moment(ns: u64) -> String {
    format!("{}.{:06}", ns / 1_000_000_000, ns % 1_000_000_000 / 1000)
}

pub fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}
