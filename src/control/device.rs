// SPDX-License-Identifier: GPL-2.0-only

//! `/dev/gharial`.

use kernel::{
    bindings,
    mm::virt::VmaNew,
    prelude::*,
    sync::{
        global_lock,
        Arc, //
    },
    uaccess::{
        UserSlice,
        UserSliceReader, //
    }, //
};
use zerocopy::{
    FromBytes,
    IntoBytes, //
};

use super::{
    input::Input,
    state::{
        report,
        Reader,
        State,
        STATE, //
    }, //
};
use crate::{
    abi::{
        ioctl,
        Consume,
        Follow,
        Reason,
        Request,
        Resolve,
        MAX_MARKER, //
    },
    capture::{
        plan,
        ring::Rings,
        session::Session, //
    },
    os::{
        chardev::Device,
        task,
        wait::Poller, //
    },
    refusal::{
        refusal,
        Outcome, //
    }, //
};

global_lock! {
    /// The reader's rings, which outlast its capture. `mmap` may not wait for `STATE`, and so
    /// nothing is taken under this.
    // SAFETY: `init` initialises it before any use.
    unsafe(uninit) static RINGS: Mutex<Option<Arc<Rings>>> = None;
}

/// # Safety
///
/// Call this once, before the device exists.
pub(super) unsafe fn init() {
    // SAFETY: The caller's promise.
    unsafe { RINGS.init() };
}

fn set_rings(rings: Option<Arc<Rings>>) {
    let _old = core::mem::replace(&mut *RINGS.lock(), rings);
}

pub(super) struct File {
    is_reader: bool,
}

fn read<T: FromBytes + IntoBytes>(mut from: UserSliceReader) -> Result<T> {
    let mut value = T::new_zeroed();
    from.read_slice(value.as_mut_bytes())?;
    Ok(value)
}

fn read_request(mut from: UserSliceReader) -> Result<KBox<Request>> {
    let mut request = plan::new_request()?;
    from.read_slice(request.as_mut_bytes())?;
    Ok(request)
}

/// Makes the reader part of a capture. Returns what is in force, to be copied out with no lock
/// held.
fn take_part(
    role: Reader,
    begin: impl FnOnce(&mut State) -> Outcome<&mut Session>,
) -> Outcome<KBox<Request>> {
    let mut answer = plan::new_request()?;
    let mut state = STATE.lock();
    let session = begin(&mut state)?;
    answer
        .as_mut_bytes()
        .copy_from_slice(session.request().as_bytes());
    set_rings(session.rings());
    state.reader = role;
    Ok(answer)
}

fn join(state: &mut State) -> Outcome<&mut Session> {
    if state.reader != Reader::Idle {
        return Err(refusal!(
            EBUSY,
            "this reader has a capture already: finish that first"
        ));
    }
    let session = state
        .running()
        .ok_or_else(|| refusal!(ENXIO, "no capture is running: write 1 to enable first"))?;
    session.join()?;
    Ok(session)
}

fn finish(state: &mut State) {
    match core::mem::replace(&mut state.reader, Reader::Idle) {
        Reader::Started => state.stop(),
        Reader::Joined => state
            .running()
            .into_iter()
            .for_each(|session| session.leave()),
        Reader::Absent | Reader::Idle => {}
    }
}

/// Runs `f` on the reader's capture, if the reader has one of these roles.
fn with_capture(roles: &[Reader], f: impl FnOnce(&mut Session) -> Outcome) -> Outcome {
    let mut state = STATE.lock();
    let allowed = roles.contains(&state.reader);
    let session = state.running().filter(|_| allowed);
    f(session.ok_or_else(|| {
        refusal!(
            ENXIO,
            "no capture of this reader's is running: it was never started, or has been stopped"
        )
    })?)
}

fn resolve(resolve: &mut Resolve) -> Outcome {
    let text = resolve
        .text
        .split(|&byte| byte == 0)
        .next()
        .unwrap_or_default();
    let event = Input::new(text, c"event").event(plan::unit(resolve.pmu)?)?;
    (resolve.event, resolve.resource) = (event.code, event.resource());
    Ok(())
}

impl File {
    fn command(&self, command: u32, argument: UserSlice) -> Outcome {
        let (from, mut to) = argument.reader_writer();
        match command {
            ioctl::RESOLVE => {
                let mut argument = read(from)?;
                resolve(&mut argument)?;
                Ok(to.write_slice(argument.as_bytes())?)
            }
            _ if !self.is_reader => {
                Err(refusal!(EBADF, "open /dev/gharial for reading to capture"))
            }
            ioctl::START => {
                let request = read_request(from)?;
                Ok(to.write_slice(
                    take_part(Reader::Started, |state| state.start(request, true))?.as_bytes(),
                )?)
            }
            ioctl::JOIN => Ok(to.write_slice(take_part(Reader::Joined, join)?.as_bytes())?),
            ioctl::FINISH => {
                finish(&mut STATE.lock());
                Ok(())
            }
            ioctl::CONSUME => {
                let Consume { stream, tail } = read(from)?;
                let consumed = RINGS
                    .lock()
                    .as_ref()
                    .and_then(|rings| rings.get(stream as usize)?.consume(tail).ok());
                consumed.ok_or_else(|| {
                    refusal!(EINVAL, "stream {stream} has no unread position {tail}")
                })
            }
            ioctl::CHECKPOINT => with_capture(&[Reader::Started, Reader::Joined], |session| {
                session.check(Reason::Checkpoint);
                Ok(())
            }),
            ioctl::ROTATE => {
                let request = read_request(from)?;
                with_capture(&[Reader::Started], |session| session.rotate(&request))
            }
            ioctl::FOLLOW => {
                let Follow { tid, on_exec } = read(from)?;
                let global = task::global_tid(tid)
                    .ok_or_else(|| refusal!(ESRCH, "there is no thread {tid}"))?;
                with_capture(&[Reader::Started], |session| {
                    session.follow(global, on_exec != 0)
                })
            }
            _ => Err(ENOTTY.into()),
        }
    }
}

fn mark(mut from: UserSliceReader) -> Outcome {
    // One more, for a line end.
    let mut buffer = [0; MAX_MARKER + 1];
    let too_long = || {
        refusal!(
            EMSGSIZE,
            "a marker has {MAX_MARKER} bytes at most: shorten it"
        )
    };
    let text = buffer.get_mut(..from.len()).ok_or_else(too_long)?;
    from.read_slice(text)?;
    let text = text.trim_ascii_end();
    if text.len() > MAX_MARKER {
        return Err(too_long());
    }
    if text.is_empty() {
        return Ok(());
    }
    let mut state = STATE.lock();
    let recording = matches!(state.reader, Reader::Started | Reader::Joined);
    let session = state.running().filter(|_| recording);
    session
        .ok_or_else(|| {
            refusal!(
                ENXIO,
                "nothing is being recorded: start gharial record first"
            )
        })?
        .mark(text)
}

impl Device for File {
    fn open(for_reading: bool) -> Result<Self> {
        if for_reading {
            let mut state = STATE.lock();
            if state.reader != Reader::Absent {
                return report(Err(refusal!(
                    EBUSY,
                    "busy: another program, such as gharial, is reading /dev/gharial; wait for it, \
                     or stop it"
                )));
            }
            state.reader = Reader::Idle;
        }
        Ok(Self {
            is_reader: for_reading,
        })
    }

    fn ioctl(&self, command: u32, argument: UserSlice) -> Result {
        // C libraries try terminal calls on any file, and those are no news to the user.
        if kernel::ioctl::_IOC_TYPE(command) != kernel::ioctl::_IOC_TYPE(ioctl::START) {
            return Err(ENOTTY);
        }
        report(self.command(command, argument))
    }

    fn mmap(&self, vma: &VmaNew, stream: usize) -> Result {
        let ring = RINGS
            .lock()
            .as_ref()
            .and_then(|rings| rings.get(stream).cloned());
        ring.filter(|_| self.is_reader).ok_or(ENXIO)?.map(vma)
    }

    fn write(&self, bytes: UserSliceReader) -> Result {
        report(mark(bytes))
    }

    fn poll(&self, poller: Poller<'_>) -> u32 {
        if !self.is_reader {
            return bindings::POLLOUT;
        }
        Rings::enlist(poller);
        RINGS.lock().as_ref().map_or(0, |rings| {
            let readable = if rings.is_worth_reading() {
                bindings::POLLIN | bindings::POLLRDNORM
            } else {
                0
            };
            readable
                | if rings.is_hung_up() {
                    bindings::POLLHUP
                } else {
                    0
                }
        })
    }
}

impl Drop for File {
    fn drop(&mut self) {
        if self.is_reader {
            let mut state = STATE.lock();
            finish(&mut state);
            set_rings(None);
            state.reader = Reader::Absent;
        }
    }
}
