// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The main rows of the table as a bar chart.

use std::fmt::Write;

use anyhow::Result;

use crate::table::Table;

const BARS: [(&str, &str, &str); 3] = [
    ("perf", "perf", "#9a9a9a"),
    ("direct", "Gharial, direct", "#1b6b4a"),
    ("leased", "Gharial, leased", "#5fb38c"),
];
const LEFT: usize = 220;
const LONGEST_BAR: f64 = 380.0;
const GROUP_HEIGHT: usize = 64;

pub fn draw(table: &Table) -> Result<String> {
    let is_main =
        |path: &str| path.ends_with("sample, in the kernel") || path.ends_with("all told");
    let rows: Vec<_> = table.rows.iter().filter(|row| is_main(&row.path)).collect();
    let highest = rows
        .iter()
        .flat_map(|row| row.figures.values())
        .fold(1.0, |high: f64, &it| high.max(it));
    let height = 44 + rows.len() * GROUP_HEIGHT;

    let mut svg = String::new();
    writeln!(
        svg,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{height}" font-family="sans-serif" font-size="12">"#
    )?;
    writeln!(svg, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
    writeln!(
        svg,
        r#"<text x="12" y="22" font-weight="bold">Instructions per sample, under emulation (shorter is better)</text>"#
    )?;
    for (place, row) in rows.iter().enumerate() {
        let top = 40 + place * GROUP_HEIGHT;
        writeln!(
            svg,
            r#"<text x="12" y="{}">{}</text>"#,
            top + 29,
            row.path.replace('`', "")
        )?;
        for (line, (tool, label, colour)) in BARS.iter().enumerate() {
            let Some(figure) = row.figures.get(*tool) else {
                continue;
            };
            let (y, length) = (top + line * 17, (figure / highest * LONGEST_BAR) as usize);
            writeln!(
                svg,
                r#"<rect x="{LEFT}" y="{y}" width="{length}" height="14" fill="{colour}"/>"#
            )?;
            writeln!(
                svg,
                r#"<text x="{}" y="{}">{figure:.0} {label}</text>"#,
                LEFT + length + 6,
                y + 11
            )?;
        }
    }
    Ok(svg + "</svg>\n")
}
