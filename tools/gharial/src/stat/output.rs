// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `stat`'s three forms: a table, and perf's `-x` and `-j`.

use std::fs::File;
use std::io::{self, Write};

use crate::counts::{Figures, Gap, Line, Value};
use crate::number::Number;

const NOT_COUNTED: &str = "<not counted>";
const COUNT_WIDTH: usize = 18;

pub enum Form {
    Table,
    Separated(String),
    Json,
}

/// The parts of a line that never change: before its count, and after.
struct Fixed {
    before: Vec<u8>,
    after: Vec<u8>,
}

pub struct Output {
    file: File,
    form: Form,
    text: Vec<u8>,
    fixed: Vec<Fixed>,
    /// What each line of the present row begins with.
    stamp: Vec<u8>,
    gaps: Vec<Gap>,
    estimated: bool,
}

trait Put {
    fn put(&mut self, text: impl AsRef<[u8]>) -> &mut Self;
    fn number(&mut self, number: &Number, width: usize) -> &mut Self;
}

impl Put for Vec<u8> {
    #[inline(always)]
    fn put(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.extend_from_slice(text.as_ref());
        self
    }

    #[inline(always)]
    fn number(&mut self, number: &Number, width: usize) -> &mut Self {
        number.append_to(self, width);
        self
    }
}

#[inline(always)]
fn whole(value: u64) -> Number {
    Number::new::<0, false>(value)
}

#[inline(always)]
fn thousandths(value: f64) -> Number {
    Number::new::<1, false>((value * 1000.0 + 0.5) as u64)
}

/// perf leaves the percent sign out of the forms for programs.
fn bare(unit: &str) -> &str {
    unit.strip_prefix("% ").unwrap_or(unit)
}

impl Output {
    pub fn new(file: File, form: Form) -> Self {
        Self {
            file,
            form,
            text: Vec::new(),
            fixed: Vec::new(),
            stamp: Vec::new(),
            gaps: Vec::new(),
            estimated: false,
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
        let fixed = lines.iter().map(|Line { label, cpu, .. }| {
            let place = cpu.map_or("bus".into(), |cpu| format!("CPU{cpu}"));
            let (before, after) = match &self.form {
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
            let before = if per_cpu { before.into() } else { Vec::new() };
            Fixed {
                before,
                after: after.into(),
            }
        });
        self.fixed = fixed.collect();
    }

    /// Text that only the table has.
    pub fn prose(&mut self, text: &str) {
        if let Form::Table = self.form {
            self.text.put(text);
        }
    }

    /// Prints a row, with its time if it is one of `-I`.
    #[inline]
    pub fn row(&mut self, time_ns: Option<u64>, figures: impl Iterator<Item = Figures>) {
        self.stamp.clear();
        let stamp = &mut self.stamp;
        match (&self.form, time_ns.map(Number::new::<3, false>)) {
            (Form::Table, Some(time)) => stamp.number(&time, 16).put(" "),
            (Form::Separated(sep), Some(time)) => stamp.number(&time, 0).put(sep),
            (Form::Json, Some(time)) => stamp.put(r#"{"interval" : "#).number(&time, 0).put(", "),
            (Form::Json, None) => stamp.put("{"),
            (_, None) => stamp,
        };
        for (fixed, figures) in self.fixed.iter().zip(figures) {
            match figures.reading.count {
                Ok(_) => self.estimated |= figures.reading.is_estimate(),
                Err(gap) if !self.gaps.contains(&gap) => self.gaps.push(gap),
                Err(_) => {}
            }
            let text = self.text.put(&self.stamp);
            if !fixed.before.is_empty() {
                text.put(&fixed.before);
            }
            match &self.form {
                Form::Table => table(text, &fixed.after, &figures),
                Form::Separated(sep) => match *sep.as_bytes() {
                    // A length that the compiler knows saves a call for each field.
                    [byte] => separated(text, &fixed.after, &figures, [byte]),
                    _ => separated(text, &fixed.after, &figures, sep),
                },
                Form::Json => json(text, &fixed.after, &figures),
            }
            text.push(b'\n');
        }
    }

    /// Explains the marks that were used.
    pub fn notes(&mut self) {
        if self.estimated {
            self.prose(
                " ~ is an estimate: the events took turns, each for the share of time shown.\n",
            );
        }
        for gap in self.gaps.clone() {
            self.prose(&format!(" {}: {}.\n", gap.name(), gap.explanation()));
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.file.write_all(&self.text)?;
        self.text.clear();
        Ok(())
    }
}

#[inline(always)]
fn table(text: &mut Vec<u8>, label: &[u8], figures: &Figures) {
    let Figures {
        reading,
        metric,
        spread,
    } = figures;
    let mut count = match reading.count {
        Ok(count) => Number::new::<0, true>(count),
        Err(gap) => {
            text.put(format!("{NOT_COUNTED:>COUNT_WIDTH$}"))
                .put(label)
                .put("missing: ")
                .put(gap.name());
            return;
        }
    };
    if reading.is_estimate() {
        count.prefix(b'~');
    }
    text.number(&count, COUNT_WIDTH);
    let mut unit_width = 0;
    if let Some(Value { number, unit }) = metric {
        text.put(label)
            .number(&thousandths(*number), 8)
            .put(" ")
            .put(unit);
        unit_width = 13 + unit.len();
    } else {
        text.put(&label[..label.len() - "  # ".len()]);
    }
    if spread.is_some() || reading.is_estimate() {
        text.resize(text.len() + 32_usize.saturating_sub(unit_width), b' ');
    }
    if let Some(spread) = spread {
        text.put("  ( +-").put(format!("{spread:6.2}")).put("% )");
    }
    if reading.is_estimate() {
        put_share(text.put("  ("), figures).put("%)");
    }
}

#[inline(always)]
fn separated(text: &mut Vec<u8>, label: &[u8], figures: &Figures, sep: impl AsRef<[u8]> + Copy) {
    let Figures {
        reading,
        metric,
        spread,
    } = figures;
    match reading.count {
        Ok(count) => text.number(&whole(count), 0),
        Err(_) => text.put(NOT_COUNTED),
    };
    text.put(label);
    if let Some(spread) = spread {
        text.put(format!("{spread:.2}")).put("%").put(sep);
    }
    text.number(&whole(reading.counted_ns), 0).put(sep);
    put_share(text, figures).put(sep);
    match (metric, reading.count) {
        (Some(Value { number, unit }), _) => text
            .number(&thousandths(*number), 0)
            .put(sep)
            .put(bare(unit)),
        (None, Err(gap)) => text.put(sep).put(gap.name()),
        (None, Ok(_)) => text.put(sep),
    };
}

#[inline(always)]
fn json(text: &mut Vec<u8>, label: &[u8], figures: &Figures) {
    let Figures {
        reading,
        metric,
        spread,
    } = figures;
    text.put(r#""counter-value" : ""#);
    match reading.count {
        Ok(count) => text.number(&whole(count), 0).put(".000000"),
        Err(_) => text.put(NOT_COUNTED),
    };
    text.put(label);
    if let Some(spread) = spread {
        text.put(r#""variance" : "#)
            .put(format!("{spread:.2}"))
            .put(", ");
    }
    text.put(r#""event-runtime" : "#)
        .number(&whole(reading.counted_ns), 0);
    put_share(text.put(r#", "pcnt-running" : "#), figures);
    if let Some(Value { number, unit }) = metric {
        text.put(r#", "metric-value" : ""#)
            .number(&thousandths(*number), 0);
        text.put(r#"", "metric-unit" : ""#)
            .put(bare(unit))
            .put("\"");
    }
    text.put(r#", "status" : ""#).put(match reading.count {
        Ok(_) if reading.is_estimate() => "estimate",
        Ok(_) => "ok",
        Err(gap) => gap.name(),
    });
    text.put("\"}");
}

#[inline(always)]
fn put_share<'a>(text: &'a mut Vec<u8>, figures: &Figures) -> &'a mut Vec<u8> {
    match figures.reading.is_estimate() {
        true => {
            // It is in hundredths, so the last of three decimals goes.
            text.number(&Number::new::<1, false>(figures.reading.share() * 10), 0)
                .pop();
            text
        }
        false => text.put("100.00"),
    }
}
