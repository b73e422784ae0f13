// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `gharial report`: what a capture says, as tables or as a page with a timeline.

mod html;
mod incidents;
mod profile;
mod summary;
mod table;
mod tables;
mod tally;
mod timeline;

use std::io::{self, BufWriter, IsTerminal, Read, Write};
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{ensure, Context, Result};
use gharial_capture::{Ending, Error, Reader};

use self::summary::Summary;
use self::tables::Report;
use crate::{files, options};

#[derive(clap::Args)]
pub struct Args {
    /// The capture; `-` is standard input [default: gharial.data]
    file: Option<PathBuf>,
    /// Write a self-contained page with a timeline [default: FILE.html, unless the output is
    /// redirected]
    #[arg(long, value_name = "PAGE.html", num_args = 0..=1)]
    html: Option<Option<PathBuf>>,
    /// Where to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The most rows in a table; 0 shows all [default: 20, or 200 in a page]
    #[arg(short = 'n', long, value_name = "N", value_parser = options::number(0..=u32::MAX))]
    rows: Option<u32>,
    /// Leave out what came before this time, in seconds as the report shows them
    #[arg(long, value_name = "SECONDS", value_parser = options::moment)]
    from: Option<u64>,
    /// Leave out what came after this time
    #[arg(long, value_name = "SECONDS", value_parser = options::moment)]
    to: Option<u64>,
}

pub struct Options {
    pub html: bool,
    pub rows: usize,
    pub range: Range<u64>,
}

pub fn run(args: Args) -> Result<()> {
    let html = args.html.is_some();
    let is_page = |path: &PathBuf| {
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        ending == "html" || ending == "htm"
    };
    // In `report --html FILE`, the word after the option is the capture.
    let (file, page) = match (args.file, args.html.flatten()) {
        (None, Some(word)) if !is_page(&word) => (word, None),
        (file, page) => (file.unwrap_or(files::DEFAULT_CAPTURE.into()), page),
    };
    ensure!(
        page.is_none() || args.output.is_none(),
        "both --html and -o name an output; keep one"
    );
    let mut output = page.or(args.output);
    let html = html || output.as_ref().is_some_and(is_page);
    let unnamed = html && output.is_none() && io::stdout().is_terminal();
    if unnamed {
        let mut name = file.clone().into_os_string();
        if name == "-" {
            name = files::DEFAULT_CAPTURE.into();
        }
        name.push(".html");
        output = Some(name.into());
    }
    let options = Options {
        html,
        rows: match args.rows.unwrap_or(if html { 200 } else { 20 }) {
            0 => usize::MAX,
            rows => rows as usize,
        },
        range: args.from.unwrap_or(0)..args.to.unwrap_or(u64::MAX),
    };
    ensure!(!options.range.is_empty(), "--from must come before --to");

    let reader = files::open(&file)?;
    let ending = report(reader, &options, files::create(output.as_deref())?);
    let ending = ending.context("cannot write the report")?;
    if let Some(page) = output.filter(|_| unnamed) {
        crate::say(format!("wrote {}", files::shown(&page)));
    }
    files::conclude(&file, ending)
}

/// Reports on all that can be read. The inner result is the reading's.
pub fn report(
    mut reader: Reader<impl Read>,
    options: &Options,
    out: impl Write,
) -> io::Result<Result<Ending, Error>> {
    let mut summary = Summary::new(reader.info(), options);
    let ending = reader.read(&mut summary);
    summary.profile.settle();
    let report = Report::new(&summary, reader.owners(), options, files::caveat(&ending));
    let mut out = BufWriter::new(out);
    match &summary.timeline {
        Some(timeline) => html::write(&mut out, &report, &summary, timeline, reader.owners())?,
        None => report.write_text(&mut out)?,
    }
    out.flush()?;
    Ok(ending)
}
