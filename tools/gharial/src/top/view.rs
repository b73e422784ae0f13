// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Draws `top`'s screen.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{RenderDirection, Sparkline};
use ratatui::Frame;

use super::model::{Cpu, Model, Task};
use crate::counts::{Figures, Metric};
use crate::number::short;

/// The width of what comes before the events' columns.
const NAME_WIDTH: usize = 32;
const RATIO_WIDTH: usize = 8;

pub fn draw(frame: &mut Frame, model: &Model) {
    let cpu_rows = (model.cpus.len() as u16 + 1).min(frame.area().height * 2 / 3);
    let rows = [
        Constraint::Length(1),
        Constraint::Length(cpu_rows),
        Constraint::Fill(1),
    ];
    let [title, cpus, tasks] = Layout::vertical(rows).spacing(1).areas(frame.area());
    let columns = Columns::fitting(model, frame.area().width.into());
    frame.render_widget(title_line(model), title);
    if model.period_ns == 0 {
        return;
    }

    let header = columns.header(format!("{:>7} {:16} {:>7}", "CPU", "", "busy"));
    let used = header.width() as u16 + 2;
    let mut rows = cpus.rows();
    if let Some(row) = rows.next() {
        frame.render_widget(header, row);
    }
    let history =
        |cpu: &'_ Cpu| Vec::from_iter(cpu.history.iter().map(|rates| rates[model.chosen]));
    let shown = usize::from(cpus.width.saturating_sub(used));
    let peak = model
        .cpus
        .iter()
        .flat_map(|cpu| history(cpu).into_iter().take(shown))
        .flatten()
        .max();
    for (cpu, row) in model.cpus.iter().zip(rows) {
        frame.render_widget(cpu_line(cpu, &columns), row);
        // One scale for all, so that the CPUs can be compared.
        let sparkline = Sparkline::default()
            .data(history(cpu))
            .max(peak.unwrap_or(0).max(1))
            .direction(RenderDirection::RightToLeft)
            .absent_value_symbol("·")
            .style(Color::Green);
        frame.render_widget(sparkline, Rect { x: used, ..row }.intersection(row));
    }

    let header = columns.header(format!("{:>7} {:16} {:>7}", "TID", "task", "CPU"));
    let lines = model.tasks.iter().map(|task| task_line(task, &columns));
    for (row, line) in tasks.rows().zip([header].into_iter().chain(lines)) {
        frame.render_widget(line, row);
    }
}

fn title_line(model: &Model) -> Line<'static> {
    let figures = || model.cpus.iter().flat_map(|cpu| &cpu.figures).flatten();
    let state = if model.lost {
        "samples lost: tasks are short".red()
    } else if model.paused {
        "paused".yellow()
    } else if figures().any(|figures| figures.reading.is_estimate()) {
        "events a second; ~ estimated".into()
    } else {
        "events a second".into()
    };
    Line::from(vec![
        "gharial top  ".bold(),
        state,
        "   ←→ event  space pause  q quit".dim(),
    ])
}

/// The events that are on screen.
struct Columns<'a> {
    model: &'a Model,
    events: std::ops::Range<usize>,
}

impl<'a> Columns<'a> {
    /// As many as fit beside a sparkline, the chosen one among them.
    fn fitting(model: &'a Model, screen: usize) -> Self {
        let mut columns = Self {
            model,
            events: 0..model.totals.len(),
        };
        while columns.events.len() > 1 && columns.header(String::new()).width() + 10 > screen {
            match columns.events.end > model.chosen + 1 {
                true => columns.events.end -= 1,
                false => columns.events.start += 1,
            }
        }
        columns
    }

    fn width(&self, event: usize) -> usize {
        self.model.totals[event].label.len().max(9) + 2
    }

    /// The heading of the event's ratio, if it has one.
    fn ratio(&self, event: usize) -> Option<&'static str> {
        match self.model.totals[event].metric {
            Metric::Ratio { unit, .. } if unit.starts_with('%') => Some("%"),
            Metric::Ratio { .. } => Some("IPC"),
            _ => None,
        }
    }

    fn header(&self, name: String) -> Line<'static> {
        let mut line = Line::from(format!("{name:NAME_WIDTH$}")).reversed();
        for event in self.events.clone() {
            let label = self.model.totals[event].label.clone();
            line.push_span(" ".repeat(self.width(event) - label.len()));
            line.push_span(match event == self.model.chosen {
                true => Span::styled(label, Style::new().green().bold().underlined()),
                false => label.into(),
            });
            if let Some(ratio) = self.ratio(event) {
                line.push_span(format!("{ratio:>RATIO_WIDTH$}"));
            }
        }
        line
    }

    fn cells<'f>(&self, time_ns: u64, figures: impl Fn(usize) -> Option<&'f Figures>) -> String {
        let cells = self.events.clone().map(|event| {
            let (rate, ratio) = match figures(event).map(|figures| (figures, figures.reading.count))
            {
                None => Default::default(),
                Some((_, Err(_))) => ("missing".into(), String::new()),
                Some((
                    Figures {
                        reading, metric, ..
                    },
                    Ok(count),
                )) => {
                    let mark = if reading.is_estimate() { "~" } else { "" };
                    let ratio = metric.map(|metric| format!("{mark}{:.2}", metric.number));
                    let rate = short(count as f64 * 1e9 / time_ns as f64);
                    (
                        format!("{mark}{}", rate.trim_end()),
                        ratio.unwrap_or_default(),
                    )
                }
            };
            let ratio = self.ratio(event).map(|_| format!("{ratio:>RATIO_WIDTH$}"));
            format!(
                "{rate:>0$}{1}",
                self.width(event),
                ratio.unwrap_or_default()
            )
        });
        cells.collect()
    }
}

fn cpu_line(cpu: &Cpu, columns: &Columns) -> Line<'static> {
    let number = cpu.number.map_or("bus".into(), |number| number.to_string());
    let (bar, busy) = match cpu.busy {
        Some(busy) => (
            "■".repeat((busy * 16.0).round() as usize),
            format!("{:.1}%", busy * 100.0),
        ),
        None if cpu.time_ns == 0 => ("offline".into(), String::new()),
        None => Default::default(),
    };
    let cells = columns.cells(cpu.time_ns, |event| cpu.figures[event].as_ref());
    Line::from(vec![
        format!("{number:>7} ").bold(),
        format!("{bar:16}").cyan(),
        format!(" {busy:>7}{cells}").into(),
    ])
}

fn task_line(task: &Task, columns: &Columns) -> Line<'static> {
    let Task {
        owner,
        time_ns,
        figures,
    } = task;
    let period_ns = columns.model.period_ns;
    let id = format!("{}{}", if owner.is_irq { "irq " } else { "" }, owner.id);
    // By width on the screen, which in some scripts is not the number of characters.
    let mut name = owner.name.clone();
    while Span::raw(&name).width() > 16 {
        name.pop();
    }
    let padding = " ".repeat(16 - Span::raw(&name).width());
    // A task has no part in an event that none of its CPUs counts.
    let cells = columns.cells(period_ns, |event| {
        Some(&figures[event]).filter(|f| f.reading.time_ns != 0)
    });
    let share = *time_ns as f64 * 100.0 / period_ns as f64;
    format!("{id:>7} {name}{padding} {share:6.1}%{cells}").into()
}
