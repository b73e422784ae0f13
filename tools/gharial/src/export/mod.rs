// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `gharial export`: a capture, for other tools.

mod csv;
mod json;
mod output;
mod perfetto;

use std::io::{self, IsTerminal, Read, Write};
use std::path::PathBuf;

use anyhow::{bail, Context, Result};
use gharial_capture::{Ending, Error, Reader, Sink};

use self::output::Output;
use crate::files;

#[derive(clap::Args)]
pub struct Args {
    /// The capture; `-` is standard input
    #[arg(default_value = files::DEFAULT_CAPTURE)]
    file: PathBuf,
    /// What to write [default: by the ending of the output's name, or else csv]
    #[arg(short, long, ignore_case = true)]
    format: Option<Format>,
    /// Where to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// A row for each sample and event
    Csv,
    /// One document, with a record for each sample, marker and loss
    Json,
    /// A trace for the Perfetto viewer
    Perfetto,
}

pub fn run(args: Args) -> Result<()> {
    let ending = args.output.as_ref().and_then(|path| path.extension());
    let ending = ending.unwrap_or_default().to_ascii_lowercase();
    let format = args.format.unwrap_or(match ending.to_str() {
        Some("json") => Format::Json,
        Some("pftrace" | "perfetto-trace" | "perfetto") => Format::Perfetto,
        _ => Format::Csv,
    });
    let reader = files::open(&args.file)?;
    let out = files::create(args.output.as_deref())?;
    if format == Format::Perfetto && out.is_terminal() {
        bail!("a Perfetto trace is not text; give it a file with -o");
    }
    let ending = export(reader, format, out).context("cannot write the export")?;
    files::conclude(&args.file, ending)
}

/// Writes all that can be read. The inner result is the reading's.
pub fn export<W: Write>(
    reader: Reader<impl Read>,
    format: Format,
    out: W,
) -> io::Result<Result<Ending, Error>> {
    let (info, out) = (reader.info(), Output::new(out));
    match format {
        Format::Csv => pump(csv::Csv::new(info, out), reader),
        Format::Json => pump(json::Json::new(info, out), reader),
        Format::Perfetto => pump(perfetto::Perfetto::new(info, out), reader),
    }
}

trait Exporter<W>: Sink {
    fn output(&mut self) -> &mut Output<W>;

    fn finish(&mut self, _caveat: Option<String>) {}
}

fn pump<W: Write>(
    mut exporter: impl Exporter<W>,
    mut reader: Reader<impl Read>,
) -> io::Result<Result<Ending, Error>> {
    let ending = loop {
        match reader.read_block(&mut exporter).transpose() {
            Some(ending) => break ending,
            None => exporter.output().flush()?,
        }
    };
    exporter.finish(files::caveat(&ending));
    exporter.output().flush()?;
    Ok(ending)
}

/// The text in some format of each item of a list that only grows, made once.
#[derive(Default)]
struct Spellings(Vec<String>);

impl Spellings {
    #[inline]
    fn get<T>(&mut self, all: &[T], index: usize, spell: impl Fn(&T) -> String) -> &str {
        if self.0.len() <= index {
            self.0.extend(all[self.0.len()..].iter().map(spell));
        }
        &self.0[index]
    }
}
