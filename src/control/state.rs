// SPDX-License-Identifier: GPL-2.0-only

//! The settings, the capture and the last error, each under its lock.
//!
//! Lock order: `STATE`, then CPU hotplug. Nothing is taken under `ERROR`.

use kernel::{
    prelude::*,
    sync::{
        global_lock,
        lock::GlobalGuard, //
    }, //
};

use crate::{
    abi::Request,
    capture::{
        session::Session,
        settings::Settings, //
    },
    refusal::{
        refusal,
        Outcome,
        Refusal, //
    }, //
};

/// What the reader has to do with the running capture.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reader {
    /// Nobody has the device open for reading.
    Absent,
    Idle,
    Started,
    Joined,
}

pub(super) struct State {
    pub(super) settings: Settings,
    /// The running capture, or the last.
    pub(super) session: Option<Session>,
    pub(super) reader: Reader,
    /// Whether captures may start: not while the module is loading or unloading.
    open: bool,
}

global_lock! {
    // SAFETY: `init` initialises it before any use.
    pub(super) unsafe(uninit) static STATE: Mutex<State> =
        State { settings: Settings::DEFAULT, session: None, reader: Reader::Absent, open: false };
}

global_lock! {
    // SAFETY: `init` initialises it before any use.
    pub(super) unsafe(uninit) static ERROR: Mutex<Option<Refusal>> = None;
}

/// # Safety
///
/// Call this once, before anything else here.
pub(super) unsafe fn init() {
    // SAFETY: The caller's promise.
    unsafe {
        STATE.init();
        ERROR.init();
    }
}

/// Keeps a refusal's sentence for the `error` file, and passes its errno on.
pub(super) fn report<T>(outcome: Outcome<T>) -> Result<T> {
    outcome.map_err(|refusal| ERROR.lock().insert(refusal).errno)
}

/// Locks the state in order to change a setting.
pub(super) fn idle() -> Outcome<GlobalGuard<STATE>> {
    let state = STATE.lock();
    state.check_idle()?;
    Ok(state)
}

impl State {
    pub(super) fn running(&mut self) -> Option<&mut Session> {
        self.session.as_mut().filter(|session| session.is_running())
    }

    pub(super) fn check_idle(&self) -> Outcome {
        match (
            self.session.as_ref().is_some_and(Session::is_running),
            self.reader,
        ) {
            (false, _) => Ok(()),
            (true, Reader::Started) => Err(refusal!(
                EBUSY,
                "busy: a program such as gharial is running a capture; wait for it, or stop it"
            )),
            (true, _) => Err(refusal!(
                EBUSY,
                "busy: a capture is running; write 0 to enable first"
            )),
        }
    }

    pub(super) fn start(
        &mut self,
        mut request: KBox<Request>,
        for_reader: bool,
    ) -> Outcome<&mut Session> {
        self.check_idle()?;
        if !self.open {
            return Err(refusal!(EBUSY, "the module is being loaded or unloaded"));
        }
        self.settings.complete(&mut request)?;
        let session = Session::start(request, for_reader)?;
        self.settings.latch();
        Ok(self.session.insert(session))
    }

    pub(super) fn stop(&mut self) {
        if let Some(session) = &mut self.session {
            session.stop();
        }
        if self.reader != Reader::Absent {
            self.reader = Reader::Idle;
        }
    }
}

/// Lets captures start. Dropping it stops and frees the last.
pub(super) struct Open(());

impl Open {
    pub(super) fn new() -> Self {
        STATE.lock().open = true;
        Self(())
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        let mut state = STATE.lock();
        (state.open, state.session) = (false, None);
    }
}
