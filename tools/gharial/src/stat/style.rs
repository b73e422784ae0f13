// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! A line in each of `stat`'s forms: the table, and perf's `-x` and `-j`.

use super::pen::{digits, Pen, Phrase};
use crate::counts::{Figures, Reading, Value};

const NOT_COUNTED: &str = "<not counted>";
const COUNT_WIDTH: usize = 18;
const UNIT_WIDTH: usize = 20;

pub trait Style {
    /// The most bytes in a stamp, or in the times.
    fn room(&self) -> usize {
        90
    }

    /// What a line begins with.
    fn stamp<'a>(&self, pen: Pen<'a>, time_ns: Option<u64>) -> Pen<'a>;

    /// The time counted, and its share.
    fn times<'a>(&self, pen: Pen<'a>, reading: &Reading) -> Pen<'a>;

    /// From the count on.
    fn line<'a>(&self, pen: Pen<'a>, label: &Phrase, times: &Phrase, figures: Figures) -> Pen<'a>;
}

#[inline(always)]
fn share<'a>(pen: Pen<'a>, reading: &Reading) -> Pen<'a> {
    match reading.is_estimate() {
        true => pen.hundredths(reading.share()),
        false => pen.put("100.00"),
    }
}

/// perf leaves the percent sign out of the forms for programs.
#[inline(always)]
fn bare(unit: &str) -> &str {
    unit.strip_prefix("% ").unwrap_or(unit)
}

pub struct Table;

impl Style for Table {
    #[inline(always)]
    fn stamp<'a>(&self, pen: Pen<'a>, time_ns: Option<u64>) -> Pen<'a> {
        match time_ns {
            Some(ns) => pen.seconds(ns, 6).put(" "),
            None => pen,
        }
    }

    #[inline(always)]
    fn times<'a>(&self, pen: Pen<'a>, reading: &Reading) -> Pen<'a> {
        match reading.is_estimate() {
            true => share(pen.put("  ("), reading).put("%)"),
            false => pen,
        }
    }

    #[inline(always)]
    fn line<'a>(
        &self,
        mut pen: Pen<'a>,
        label: &Phrase,
        times: &Phrase,
        figures: Figures,
    ) -> Pen<'a> {
        let Figures {
            reading,
            metric,
            spread,
        } = figures;
        let count = match reading.count {
            Ok(count) => count,
            Err(gap) => {
                let pen = pen.spaces(COUNT_WIDTH - NOT_COUNTED.len()).put(NOT_COUNTED);
                return pen.phrase(label).put("missing: ").put(gap.name());
            }
        };
        let padding = COUNT_WIDTH.saturating_sub(digits(count) + (digits(count) - 1) / 3);
        pen = match reading.is_estimate() {
            true => pen.spaces(padding.saturating_sub(1)).put("~"),
            false => pen.spaces(padding),
        };
        pen = pen.number::<true>(count).phrase(label);
        let unit = metric.map_or("", |metric| metric.unit);
        pen = match metric {
            Some(metric) => pen.decimal(metric.number, 4).put(" ").put(unit),
            None => pen.put("       - "),
        };
        if spread.is_some() || reading.is_estimate() {
            pen = pen.spaces(UNIT_WIDTH.saturating_sub(unit.len()));
            if let Some(spread) = spread {
                pen = pen.put(format!("  ( +-{spread:6.2}% )"));
            }
            pen = pen.phrase(times);
        }
        pen
    }
}

pub struct Separated<S>(pub S);

impl<S: AsRef<[u8]> + Copy> Style for Separated<S> {
    fn room(&self) -> usize {
        30 + 2 * self.0.as_ref().len()
    }

    #[inline(always)]
    fn stamp<'a>(&self, pen: Pen<'a>, time_ns: Option<u64>) -> Pen<'a> {
        match time_ns {
            Some(ns) => pen.seconds(ns, 0).put(self.0),
            None => pen,
        }
    }

    #[inline(always)]
    fn times<'a>(&self, pen: Pen<'a>, reading: &Reading) -> Pen<'a> {
        share(pen.number::<false>(reading.counted_ns).put(self.0), reading).put(self.0)
    }

    #[inline(always)]
    fn line<'a>(
        &self,
        mut pen: Pen<'a>,
        label: &Phrase,
        times: &Phrase,
        figures: Figures,
    ) -> Pen<'a> {
        pen = match figures.reading.count {
            Ok(count) => pen.number::<false>(count),
            Err(_) => pen.put(NOT_COUNTED),
        };
        pen = pen.phrase(label);
        if let Some(spread) = figures.spread {
            pen = pen.put(format!("{spread:.2}%")).put(self.0);
        }
        pen = pen.phrase(times);
        match (figures.metric, figures.reading.count) {
            (Some(Value { number, unit }), _) => pen.decimal(number, 0).put(self.0).put(bare(unit)),
            (None, Err(gap)) => pen.put(self.0).put(gap.name()),
            (None, Ok(_)) => pen.put(self.0),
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

    #[inline(always)]
    fn times<'a>(&self, pen: Pen<'a>, reading: &Reading) -> Pen<'a> {
        let pen = pen
            .put(r#""event-runtime" : "#)
            .number::<false>(reading.counted_ns);
        share(pen.put(r#", "pcnt-running" : "#), reading)
    }

    #[inline(always)]
    fn line<'a>(
        &self,
        mut pen: Pen<'a>,
        label: &Phrase,
        times: &Phrase,
        figures: Figures,
    ) -> Pen<'a> {
        let Figures {
            reading,
            metric,
            spread,
        } = figures;
        pen = pen.put(r#""counter-value" : ""#);
        pen = match reading.count {
            Ok(count) => pen.number::<false>(count).put(".000000"),
            Err(_) => pen.put(NOT_COUNTED),
        };
        pen = pen.phrase(label);
        if let Some(spread) = spread {
            pen = pen.put(format!(r#""variance" : {spread:.2}, "#));
        }
        pen = pen.phrase(times);
        if let Some(Value { number, unit }) = metric {
            pen = pen.put(r#", "metric-value" : ""#).decimal(number, 0);
            pen = pen.put(r#"", "metric-unit" : ""#).put(bare(unit)).put("\"");
        }
        let status = match reading.count {
            Ok(_) if reading.is_estimate() => "estimate",
            Ok(_) => "ok",
            Err(gap) => gap.name(),
        };
        pen.put(r#", "status" : ""#).put(status).put("\"}")
    }
}
