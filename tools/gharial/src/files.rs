// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The input and output of the commands.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::path::Path;

use anyhow::{bail, Context, Result};
use gharial_capture::{printable, Ending, Error, Reader};

pub const DEFAULT_CAPTURE: &str = "gharial.data";

pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// A path, for a message.
pub fn shown(path: &Path) -> String {
    printable(path.as_os_str().as_encoded_bytes())
}

pub fn open(path: &Path) -> Result<Reader<Box<dyn Read>>> {
    let input: Box<dyn Read> = if is_standard(path) {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).with_context(|| format!("cannot open {}", shown(path)))?)
    };
    Reader::new(input).with_context(|| shown(path))
}

/// A standard stream, without the buffer and the search for line ends of Rust's own handle.
pub fn unbuffered(stream: impl AsFd) -> io::Result<File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}

/// Opens an output, which is standard output without a path. It never replaces a capture, not even
/// one that is damaged or too new to read.
pub fn create(path: Option<&Path>) -> Result<File> {
    let Some(path) = path.filter(|path| !is_standard(path)) else {
        return Ok(unbuffered(io::stdout())?);
    };
    let name = shown(path);
    if path.is_file() {
        match File::open(path).map_err(Error::Io).and_then(Reader::new) {
            Err(Error::NotACapture) => {}
            Err(Error::Io(error)) => bail!("cannot tell whether {name} is a capture: {error}"),
            _ => bail!("{name} is a capture; choose another output"),
        }
    }
    File::create(path).with_context(|| format!("cannot create {name}"))
}

/// What a user must be told about the way that a file ended.
pub fn caveat(ending: &Result<Ending, Error>) -> Option<String> {
    match ending {
        Ok(Ending::Whole) => None,
        Ok(Ending::CutOff(bytes)) => Some(format!(
            "the capture was cut off; read up to its last whole block, at byte {bytes}"
        )),
        Err(error) => Some(format!("{error}; read only up to there")),
    }
}

/// Ends a command, once it has written all that could be read.
pub fn conclude(path: &Path, ending: Result<Ending, Error>) -> Result<()> {
    match (caveat(&ending), ending) {
        (Some(caveat), Ok(_)) => crate::say(format!("{}: {caveat}", shown(path))),
        (Some(caveat), Err(_)) => bail!("{}: {caveat}", shown(path)),
        (None, _) => {}
    }
    Ok(())
}
