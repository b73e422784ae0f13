// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Gathers `stat`'s output, and writes it in batches.

use std::fs::File;
use std::io::{self, Write};

use super::pen::{Pen, Phrase};
use super::style::{Json, Separated, Style, Table};
use crate::counts::{Figures, Gap, Line};

/// More than a line needs, beside its label and separators.
const LINE_ROOM: usize = 400;

pub enum Form {
    Table,
    Separated(String),
    Json,
}

/// The parts of a line that never change: its CPU, and what follows its count.
struct Fixed {
    cpu: Option<Phrase>,
    label: Phrase,
}

/// What has been printed.
#[derive(Default)]
struct Page {
    /// Only `..length` is text.
    buffer: Vec<u8>,
    length: usize,
    fixed: Vec<Fixed>,
    row_room: usize,
    /// What each line of the present row begins with.
    stamp: Phrase,
    /// The time counted and its share, which most lines of a row have in common; and the times
    /// that they were written from.
    times: Phrase,
    times_ns: Option<(u64, u64)>,
    gaps: Vec<Gap>,
    estimated: bool,
}

pub struct Output {
    file: File,
    form: Form,
    page: Page,
}

impl Output {
    pub fn new(file: File, form: Form) -> Self {
        Self {
            file,
            form,
            page: Page::default(),
        }
    }

    pub fn set_lines(&mut self, lines: &[Line]) {
        let width = lines
            .iter()
            .map(|line| line.label.len())
            .max()
            .unwrap_or(0)
            .max(16);
        let per_cpu = lines.iter().any(|line| line.cpu.is_some());
        for Line { label, cpu, .. } in lines {
            let place = cpu.map_or("bus".into(), |cpu| format!("CPU{cpu}"));
            let (cpu, label) = match &self.form {
                Form::Table => (format!("{place:6}"), format!("  {label:width$}  # ")),
                Form::Separated(sep) if label.contains(sep.as_str()) || label.contains('"') => (
                    place + sep,
                    format!("{sep}{sep}\"{}\"{sep}", label.replace('"', "\"\"")),
                ),
                Form::Separated(sep) => (place + sep, format!("{sep}{sep}{label}{sep}")),
                Form::Json => (
                    format!(r#""cpu" : "{}", "#, place.trim_start_matches("CPU")),
                    format!(
                        r#"", "unit" : "", "event" : {}, "#,
                        serde_json::json!(label)
                    ),
                ),
            };
            // The label has three separators, and the rest of a line six at most.
            self.page.row_room += LINE_ROOM + 3 * label.len();
            self.page.fixed.push(Fixed {
                cpu: per_cpu.then(|| Phrase::new(&cpu)),
                label: Phrase::new(&label),
            });
        }
    }

    /// Text that only the table has.
    pub fn prose(&mut self, text: &str) {
        if let Form::Table = self.form {
            let Page { buffer, length, .. } = &mut self.page;
            *length = pen(buffer, *length, text.len()).put(text).at;
        }
    }

    /// Prints a row, with its time if it is one of `-I`.
    pub fn row(&mut self, time_ns: Option<u64>, figures: impl Iterator<Item = Figures>) {
        match &self.form {
            Form::Table => self.page.row(Table, time_ns, figures),
            Form::Separated(sep) => match *sep.as_bytes() {
                // A length that the compiler knows saves a call for each field.
                [byte] => self.page.row(Separated([byte]), time_ns, figures),
                _ => self.page.row(Separated(sep), time_ns, figures),
            },
            Form::Json => self.page.row(Json, time_ns, figures),
        }
    }

    /// Explains the marks that were used.
    pub fn notes(&mut self) {
        if self.page.estimated {
            self.prose(
                " ~ is an estimate: the events took turns, each for the share of time shown.\n",
            );
        }
        for gap in self.page.gaps.clone() {
            self.prose(&format!(" {}: {}.\n", gap.name(), gap.explanation()));
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        let length = std::mem::take(&mut self.page.length);
        self.file.write_all(&self.page.buffer[..length])
    }
}

/// A pen at `length`, with `room` after it.
#[inline(always)]
fn pen(buffer: &mut Vec<u8>, length: usize, room: usize) -> Pen<'_> {
    if buffer.len() < length + room + Pen::SLACK {
        buffer.resize(length + room + Pen::SLACK, 0);
    }
    Pen::new(buffer, length)
}

impl Page {
    #[inline(never)]
    fn row(
        &mut self,
        style: impl Style,
        time_ns: Option<u64>,
        figures: impl Iterator<Item = Figures>,
    ) {
        self.stamp
            .write(style.room(), |pen| style.stamp(pen, time_ns));
        let mut pen = pen(&mut self.buffer, self.length, self.row_room);
        for (fixed, figures) in self.fixed.iter().zip(figures) {
            let reading = figures.reading;
            if self.times_ns != Some((reading.counted_ns, reading.time_ns)) {
                self.times_ns = Some((reading.counted_ns, reading.time_ns));
                self.times
                    .write(style.room(), |pen| style.times(pen, &reading));
            }
            match reading.count {
                Ok(_) if reading.is_estimate() => self.estimated = true,
                Err(gap) if !self.gaps.contains(&gap) => self.gaps.push(gap),
                _ => {}
            }
            pen = pen.phrase(&self.stamp);
            if let Some(cpu) = &fixed.cpu {
                pen = pen.phrase(cpu);
            }
            pen = style
                .line(pen, &fixed.label, &self.times, figures)
                .put("\n");
        }
        self.length = pen.at;
    }
}
