// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Sleeps until there is something to do: a full ring, a signal, or the end of a command.

use std::os::fd::{AsFd, BorrowedFd, FromRawFd, OwnedFd};
use std::process::Command;
use std::time::Duration;

use anyhow::{bail, Result};
use nix::errno::Errno;
use nix::poll::{ppoll, PollFd, PollFlags};
use nix::sys::signal::{self, SigHandler, SigSet, SigmaskHow, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};

use super::child::Child;
use super::Priority;
use crate::kernel::Device;

/// Why [`Watch::wait`] returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wake {
    /// Time is up, or a signal needs no answer.
    Work,
    /// This is the last of the inputs that can be read.
    Input(usize),
    /// SIGUSR2.
    Save,
    /// The command or the capture ended, or a signal asks us to.
    End,
}

pub struct Watch {
    signals: SignalFd,
    first_mask: SigSet,
    child: Option<Child>,
    /// The watch ends when the last of these does.
    processes: Vec<OwnedFd>,
    /// A signal has asked us to end.
    pub interrupted: bool,
}

impl Watch {
    /// From here on, signals wait for [`Self::wait`].
    pub fn new() -> Result<Self> {
        use Signal::*;
        let mut mask = SigSet::from_iter([SIGINT, SIGTERM, SIGUSR2, SIGCHLD, SIGWINCH, SIGXFSZ]);
        // SAFETY: No handler is installed, and the command has none that this could replace.
        unsafe {
            // Were it ignored, there would be no exit status to collect.
            signal::signal(SIGCHLD, SigHandler::SigDfl)?;
            // Under nohup it stays ignored.
            if signal::signal(SIGHUP, SigHandler::SigIgn)? != SigHandler::SigIgn {
                signal::signal(SIGHUP, SigHandler::SigDfl)?;
                mask.add(SIGHUP);
            }
        }
        Ok(Self {
            first_mask: mask.thread_swap_mask(SigmaskHow::SIG_BLOCK)?,
            signals: SignalFd::with_flags(&mask, SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK)?,
            child: None,
            processes: Vec::new(),
            interrupted: false,
        })
    }

    /// Runs the user's command, with the signals and the priority that we were started with.
    /// With a device, the module follows it from its first instruction.
    pub fn spawn(
        &mut self,
        command: Command,
        priority: &Priority,
        follow: Option<&Device>,
    ) -> Result<()> {
        self.child = Some(Child::spawn(command, || {
            priority.restore();
            self.first_mask.thread_set_mask()?;
            follow.map_or(Ok(()), Device::follow_self_on_exec)
        })?);
        Ok(())
    }

    /// Ends the watch once this process, and every other given here, has ended.
    pub fn until_exit(&mut self, pid: u32) -> Result<()> {
        // SAFETY: The call takes no pointer.
        match Errno::result(unsafe { libc::syscall(libc::SYS_pidfd_open, pid, 0) }) {
            Ok(fd) => {
                // SAFETY: The descriptor is new, so nothing else owns it.
                let fd = unsafe { OwnedFd::from_raw_fd(fd as _) };
                self.processes.push(fd);
            }
            Err(Errno::ESRCH) => bail!("there is no process {pid}"),
            Err(Errno::EINVAL | Errno::ENOENT) => bail!("{pid} is not the id of a whole process"),
            Err(error) => bail!("cannot watch process {pid}: {error}"),
        }
        Ok(())
    }

    /// Sleeps until one of `inputs` is readable, for `limit` at most. A hang-up on one is the end.
    pub fn wait(&mut self, inputs: &[BorrowedFd], limit: Duration) -> Result<Wake> {
        let ours = [
            Some(self.signals.as_fd()),
            self.processes.last().map(AsFd::as_fd),
        ];
        let all = ours.iter().flatten().chain(inputs);
        let mut fds = Vec::from_iter(all.map(|&fd| PollFd::new(fd, PollFlags::POLLIN)));
        match ppoll(&mut fds, Some(limit.into()), None) {
            Err(Errno::EINTR) => return Ok(Wake::Work),
            result => result?,
        };
        let events = Vec::from_iter(
            fds.iter()
                .map(|fd| fd.revents().unwrap_or(PollFlags::empty())),
        );
        let (ours, inputs) = events.split_at(events.len() - inputs.len());
        if inputs
            .iter()
            .any(|events| events.contains(PollFlags::POLLHUP))
        {
            return Ok(Wake::End);
        }
        if ours.get(1).is_some_and(|events| !events.is_empty()) {
            self.processes.pop();
            if self.processes.is_empty() {
                self.terminate_child();
                return Ok(Wake::End);
            }
        }
        match ours[0].is_empty() {
            true => Ok(inputs
                .iter()
                .rposition(|events| !events.is_empty())
                .map_or(Wake::Work, Wake::Input)),
            false => self.take_signal(),
        }
    }

    fn take_signal(&mut self) -> Result<Wake> {
        let Some(info) = self.signals.read_signal()? else {
            return Ok(Wake::Work);
        };
        Ok(match info.ssi_signo as i32 {
            libc::SIGUSR2 => Wake::Save,
            libc::SIGCHLD if self.status()?.is_some() => Wake::End,
            libc::SIGINT | libc::SIGTERM | libc::SIGHUP => {
                // The terminal sends Ctrl-C to the command too.
                if info.ssi_signo as i32 != libc::SIGINT || info.ssi_code != libc::SI_KERNEL {
                    self.terminate_child();
                }
                self.interrupted = true;
                Wake::End
            }
            _ => Wake::Work,
        })
    }

    /// Does what SIGTERM would.
    pub fn interrupt(&mut self) {
        self.terminate_child();
        self.interrupted = true;
    }

    fn status(&mut self) -> Result<Option<u8>> {
        self.child.as_mut().map_or(Ok(None), Child::status)
    }

    fn terminate_child(&mut self) {
        self.child.iter_mut().for_each(Child::terminate);
    }

    /// Waits for the command and gives its exit status; 0 with none. One more signal ends the wait.
    pub fn exit_status(&mut self) -> Result<u8> {
        self.processes.clear();
        let mut ended = self.child.is_none();
        loop {
            match self.status()? {
                Some(status) => return Ok(status),
                None if ended => {
                    return Ok(self.child.as_ref().map_or(0, |_| 128 + libc::SIGTERM as u8))
                }
                None => ended = self.wait(&[], Duration::from_secs(60))? == Wake::End,
            }
        }
    }
}
