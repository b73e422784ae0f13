// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The user's command.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};

use anyhow::Result;
use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::sys::signal::{kill, Signal};
use nix::unistd::{fork, pipe2, ForkResult, Pid};

/// The command that follows `--`, if there is one.
pub fn command(words: &[OsString]) -> Option<Command> {
    let (program, arguments) = words.split_first()?;
    let mut command = Command::new(program);
    command.args(arguments);
    Some(command)
}

/// A command could not be run.
#[derive(Debug)]
pub struct NotRun(OsString, io::Error);

impl NotRun {
    /// What a shell would exit with.
    pub fn status(&self) -> u8 {
        match self.1.kind() {
            io::ErrorKind::NotFound => 127,
            _ => 126,
        }
    }
}

impl std::fmt::Display for NotRun {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "cannot run {:?}: {}", self.0, self.1)
    }
}

impl std::error::Error for NotRun {}

/// Dropping it ends the command, which after an error must not run on unmeasured and unnoticed.
pub struct Child {
    pid: Pid,
    status: Option<u8>,
}

impl Child {
    /// Runs `prepare` in a new process, and then the command. `Command::spawn` would need a Unix
    /// socket for that, and small kernels have none.
    pub fn spawn(mut command: Command, prepare: impl FnOnce() -> io::Result<()>) -> Result<Self> {
        let (reader, writer) = pipe2(OFlag::O_CLOEXEC)?;
        // SAFETY: This program has one thread, so the child inherits no held lock.
        let ForkResult::Parent { child: pid } = (unsafe { fork() })? else {
            let error = prepare().err().unwrap_or_else(|| command.exec());
            let errno = error.raw_os_error().unwrap_or(libc::EINVAL);
            File::from(writer).write_all(&errno.to_ne_bytes()).ok();
            // SAFETY: The call has no preconditions. The parent's destructors must not run here.
            unsafe { libc::_exit(127) }
        };
        drop(writer);
        let mut errno = [0; 4];
        match File::from(reader).read_exact(&mut errno) {
            // A successful `execve` closes the pipe.
            Err(_) => Ok(Self { pid, status: None }),
            Ok(()) => {
                let error = io::Error::from_raw_os_error(i32::from_ne_bytes(errno));
                Err(NotRun(command.get_program().into(), error).into())
            }
        }
    }

    /// Its exit status as a shell gives it, once it has ended.
    pub fn status(&mut self) -> Result<Option<u8>> {
        // nix refuses the status of a command that a real-time signal ended.
        let mut raw = 0;
        // SAFETY: `raw` is valid for writing.
        let mut ended = || unsafe { libc::waitpid(self.pid.as_raw(), &mut raw, libc::WNOHANG) };
        if self.status.is_none() && Errno::result(ended())? != 0 {
            let status = ExitStatus::from_raw(raw);
            self.status = status
                .code()
                .or(status.signal().map(|signal| 128 + signal))
                .map(|code| code as u8);
        }
        Ok(self.status)
    }

    pub fn terminate(&mut self) {
        if let Ok(None) = self.status() {
            kill(self.pid, Signal::SIGTERM).ok();
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.terminate();
    }
}
