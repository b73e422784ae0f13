// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Where a capture goes. An earlier one is replaced only on request, and as late as possible.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::{anyhow, ensure, Context, Error, Result};

use crate::files;

pub struct Target {
    /// `None` for standard output.
    path: Option<PathBuf>,
    file: File,
    created: bool,
}

impl Target {
    /// Makes sure that it can be written, but leaves what it holds.
    pub fn open(path: &Path, force: bool) -> Result<Self> {
        let target = if files::is_standard(path) {
            let file = files::unbuffered(io::stdout())?;
            Self {
                path: None,
                file,
                created: false,
            }
        } else {
            let created = path.symlink_metadata().is_err();
            let file = Self::options().create(true).truncate(false).open(path);
            let file = file.with_context(|| format!("cannot write {path:?}"))?;
            let kind = file.metadata()?;
            let in_use = kind.len() > 0 || kind.file_type().is_block_device();
            ensure!(
                force || !in_use,
                "{path:?} exists; name another file with -o, or add --force to replace it"
            );
            Self {
                path: Some(path.into()),
                file,
                created,
            }
        };
        ensure!(
            !target.file.is_terminal(),
            "a capture is binary; send it to a file or a pipe, not a terminal"
        );
        Ok(target)
    }

    fn options() -> std::fs::OpenOptions {
        let mut options = File::options();
        // Counts are a side channel, and kernel addresses a secret.
        options.write(true).mode(0o600);
        options
    }

    /// The first of `FILE.1`, `FILE.2` and so on that does not exist.
    pub fn next(&self) -> Result<Self> {
        let first = self
            .path
            .as_ref()
            .context("standard output takes only one capture")?;
        for number in 1_u64.. {
            let mut path = first.clone().into_os_string();
            path.push(format!(".{number}"));
            match Self::options().create_new(true).open(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                file => {
                    let file = file.with_context(|| format!("cannot create {path:?}"))?;
                    return Ok(Self {
                        path: Some(path.into()),
                        file,
                        created: true,
                    });
                }
            }
        }
        unreachable!("no folder holds so many files")
    }

    pub fn is_stdout(&self) -> bool {
        self.path.is_none()
    }

    /// Whether it is a file with a name, beside which more can be made.
    pub fn is_file(&self) -> bool {
        self.path.as_ref().is_some_and(|path| path.is_file())
    }

    /// Empties it, and gives the file to write to.
    pub fn begin(&self) -> io::Result<File> {
        if self.is_file() {
            self.file.set_len(0)?;
        }
        self.file.try_clone()
    }

    /// Waits until it is on the disk.
    pub fn sync(&self) -> io::Result<()> {
        match self.file.sync_all() {
            // Pipes and devices have nothing to wait for.
            Err(error) if matches!(error.raw_os_error(), Some(libc::EINVAL | libc::EROFS)) => {
                Ok(())
            }
            result => result,
        }
    }

    pub fn name(&self) -> String {
        self.path
            .as_deref()
            .map_or("standard output".into(), files::shown)
    }

    /// Says what a failed write means.
    pub fn explain(&self, error: io::Error) -> Error {
        let name = self.name();
        let kept = match self.file.metadata().is_ok_and(|file| file.len() > 0) {
            true => format!(" {name} opens up to its last whole block."),
            false => String::new(),
        };
        match error.raw_os_error() {
            Some(libc::ENOSPC | libc::EDQUOT) => {
                anyhow!("the disk is full, so recording has stopped.{kept}")
            }
            Some(libc::EPIPE) => anyhow!("the pipe's reader has gone, so recording has stopped"),
            _ => anyhow!("cannot write {name}: {error}. Recording has stopped.{kept}"),
        }
    }
}

impl Drop for Target {
    /// A recording that never began leaves nothing behind.
    fn drop(&mut self) {
        let empty = self.file.metadata().is_ok_and(|file| file.len() == 0);
        if let Some(path) = self.path.as_ref().filter(|_| self.created && empty) {
            std::fs::remove_file(path).ok();
        }
    }
}
