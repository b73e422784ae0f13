// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! A line in each of `stat`'s forms: the table, and perf's `-x` and `-j`.

use super::pen::{digits, Cached, Pen, Phrase};
use crate::counts::{Figures, Line, Reading, Value};

const NOT_COUNTED: &str = "<not counted>";
const COUNT_WIDTH: usize = 18;
const UNIT_WIDTH: usize = 20;

/// A line is its row's stamp, and then a head, a count, a label and the rest.
pub trait Style {
    /// The most bytes in a stamp, in the times or in a unit.
    fn room(&self) -> usize {
        90
    }

    fn stamp<'a>(&self, pen: Pen<'a>, time_ns: Option<u64>) -> Pen<'a>;

    /// `place` is a CPU or the bus, where lines are for one each.
    fn head(&self, place: Option<String>) -> Option<String>;

    fn count<'a>(&self, pen: Pen<'a>, reading: &Reading) -> Pen<'a>;

    fn label(&self, label: &str) -> String;

    /// The time counted, and its share.
    fn times<'a>(&self, pen: Pen<'a>, reading: &Reading) -> Pen<'a>;

    /// What follows a metric's number.
    fn unit<'a>(&self, pen: Pen<'a>, unit: &str) -> Pen<'a>;

    fn rest<'a>(&self, pen: Pen<'a>, figures: &Figures, times: &Phrase, unit: &mut Unit)
        -> Pen<'a>;
}

/// A line's last unit. Units are static, so their addresses tell them apart.
pub struct Unit(Cached<*const str>);

impl Unit {
    pub fn new() -> Self {
        Self(Cached::new(""))
    }

    /// Writes a metric's number, and then its unit.
    #[inline(always)]
    fn write<'a>(
        &mut self,
        pen: Pen<'a>,
        style: &impl Style,
        value: Value,
        width: usize,
    ) -> Pen<'a> {
        let pen = pen.decimal(value.number, width);
        pen.phrase(
            self.0
                .get(value.unit, style.room(), |pen| style.unit(pen, value.unit)),
        )
    }
}

#[inline(always)]
fn plain_count<'a>(pen: Pen<'a>, reading: &Reading, decimals: &str) -> Pen<'a> {
    match reading.count {
        Ok(count) => pen.number::<false>(count).put(decimals),
        Err(_) => pen.put(NOT_COUNTED),
    }
}

#[inline(always)]
fn share<'a>(pen: Pen<'a>, reading: &Reading) -> Pen<'a> {
    match reading.is_estimate() {
        true => pen.hundredths(reading.share()),
        false => pen.put("100.00"),
    }
}

/// perf leaves the percent sign out of the forms for programs.
fn bare(unit: &str) -> &str {
    unit.strip_prefix("% ").unwrap_or(unit)
}

pub struct Table {
    label_width: usize,
}

impl Table {
    pub fn new(lines: &[Line]) -> Self {
        let widths = lines.iter().map(|line| line.label.len());
        Self {
            label_width: widths.fold(16, usize::max),
        }
    }
}

impl Style for Table {
    #[inline(always)]
    fn stamp<'a>(&self, pen: Pen<'a>, time_ns: Option<u64>) -> Pen<'a> {
        match time_ns {
            Some(ns) => pen.seconds(ns, 6).put(" "),
            None => pen,
        }
    }

    fn head(&self, place: Option<String>) -> Option<String> {
        place.map(|place| format!("{place:6}"))
    }

    #[inline(always)]
    fn count<'a>(&self, pen: Pen<'a>, reading: &Reading) -> Pen<'a> {
        let Ok(count) = reading.count else {
            return pen.spaces(COUNT_WIDTH - NOT_COUNTED.len()).put(NOT_COUNTED);
        };
        let padding = COUNT_WIDTH.saturating_sub(digits(count) + (digits(count) - 1) / 3);
        match reading.is_estimate() {
            true => pen.spaces(padding.saturating_sub(1)).put("~"),
            false => pen.spaces(padding),
        }
        .number::<true>(count)
    }

    fn label(&self, label: &str) -> String {
        let padding = " ".repeat(self.label_width - label.len());
        format!("  {label}{padding}  # ")
    }

    #[inline(always)]
    fn times<'a>(&self, pen: Pen<'a>, reading: &Reading) -> Pen<'a> {
        match reading.is_estimate() {
            true => share(pen.put("  ("), reading).put("%)"),
            false => pen,
        }
    }

    fn unit<'a>(&self, pen: Pen<'a>, unit: &str) -> Pen<'a> {
        pen.put(" ").put(unit)
    }

    #[inline(always)]
    fn rest<'a>(
        &self,
        pen: Pen<'a>,
        figures: &Figures,
        times: &Phrase,
        unit: &mut Unit,
    ) -> Pen<'a> {
        let mut pen = match (figures.reading.count, figures.metric) {
            (Err(gap), _) => return pen.put("missing: ").put(gap.name()),
            (_, Some(value)) => unit.write(pen, self, value, 4),
            (_, None) => pen.put("       - "),
        };
        if figures.spread.is_some() || figures.reading.is_estimate() {
            let used = figures.metric.map_or(0, |value| value.unit.len());
            pen = pen.spaces(UNIT_WIDTH.saturating_sub(used));
            if let Some(spread) = figures.spread {
                pen = pen.put(format!("  ( +-{spread:6.2}% )"));
            }
            pen = pen.phrase(times);
        }
        pen
    }
}

pub struct Separated {
    text: String,
    separator: Phrase,
}

impl Separated {
    pub fn new(separator: &str) -> Self {
        Self {
            text: separator.into(),
            separator: Phrase::new(separator),
        }
    }
}

impl Style for Separated {
    #[inline(always)]
    fn room(&self) -> usize {
        40 + 2 * self.text.len()
    }

    #[inline(always)]
    fn stamp<'a>(&self, pen: Pen<'a>, time_ns: Option<u64>) -> Pen<'a> {
        match time_ns {
            Some(ns) => pen.seconds(ns, 0).phrase(&self.separator),
            None => pen,
        }
    }

    fn head(&self, place: Option<String>) -> Option<String> {
        place.map(|place| place + &self.text)
    }

    #[inline(always)]
    fn count<'a>(&self, pen: Pen<'a>, reading: &Reading) -> Pen<'a> {
        plain_count(pen, reading, "")
    }

    fn label(&self, label: &str) -> String {
        let sep = &self.text;
        match label.contains(sep) || label.contains('"') {
            true => format!("{sep}{sep}\"{}\"{sep}", label.replace('"', "\"\"")),
            false => format!("{sep}{sep}{label}{sep}"),
        }
    }

    #[inline(always)]
    fn times<'a>(&self, pen: Pen<'a>, reading: &Reading) -> Pen<'a> {
        let pen = pen.number::<false>(reading.counted_ns);
        share(pen.phrase(&self.separator), reading).phrase(&self.separator)
    }

    fn unit<'a>(&self, pen: Pen<'a>, unit: &str) -> Pen<'a> {
        pen.put(&self.text).put(bare(unit))
    }

    #[inline(always)]
    fn rest<'a>(
        &self,
        mut pen: Pen<'a>,
        figures: &Figures,
        times: &Phrase,
        unit: &mut Unit,
    ) -> Pen<'a> {
        if let Some(spread) = figures.spread {
            pen = pen.put(format!("{spread:.2}%")).phrase(&self.separator);
        }
        pen = pen.phrase(times);
        match (figures.metric, figures.reading.count) {
            (Some(value), _) => unit.write(pen, self, value, 0),
            (None, Err(gap)) => pen.phrase(&self.separator).put(gap.name()),
            (None, Ok(_)) => pen.phrase(&self.separator),
        }
    }
}

pub struct Json;

impl Style for Json {
    #[inline(always)]
    fn stamp<'a>(&self, pen: Pen<'a>, time_ns: Option<u64>) -> Pen<'a> {
        match time_ns {
            Some(ns) => pen.put(r#"{"interval" : "#).seconds(ns, 0).put(", "),
            None => pen.put("{"),
        }
    }

    fn head(&self, place: Option<String>) -> Option<String> {
        let cpu = place.map(|place| format!(r#""cpu" : "{}", "#, place.trim_start_matches("CPU")));
        Some(cpu.unwrap_or_default() + r#""counter-value" : ""#)
    }

    #[inline(always)]
    fn count<'a>(&self, pen: Pen<'a>, reading: &Reading) -> Pen<'a> {
        plain_count(pen, reading, ".000000")
    }

    fn label(&self, label: &str) -> String {
        format!(
            r#"", "unit" : "", "event" : {}, "#,
            serde_json::json!(label)
        )
    }

    #[inline(always)]
    fn times<'a>(&self, pen: Pen<'a>, reading: &Reading) -> Pen<'a> {
        let pen = pen
            .put(r#""event-runtime" : "#)
            .number::<false>(reading.counted_ns);
        share(pen.put(r#", "pcnt-running" : "#), reading)
    }

    fn unit<'a>(&self, pen: Pen<'a>, unit: &str) -> Pen<'a> {
        pen.put(r#"", "metric-unit" : ""#).put(bare(unit)).put("\"")
    }

    #[inline(always)]
    fn rest<'a>(
        &self,
        mut pen: Pen<'a>,
        figures: &Figures,
        times: &Phrase,
        unit: &mut Unit,
    ) -> Pen<'a> {
        if let Some(spread) = figures.spread {
            pen = pen.put(format!(r#""variance" : {spread:.2}, "#));
        }
        pen = pen.phrase(times);
        if let Some(value) = figures.metric {
            pen = unit.write(pen.put(r#", "metric-value" : ""#), self, value, 0);
        }
        pen = pen.put(r#", "status" : ""#);
        match figures.reading.count {
            Ok(_) if figures.reading.is_estimate() => pen.put("estimate"),
            Ok(_) => pen.put("ok"),
            Err(gap) => pen.put(gap.name()),
        }
        .put("\"}")
    }
}
