// SPDX-License-Identifier: GPL-2.0-only

//! What makes a CPU take a sample: its timer, and probes in the kernel.

use core::cell::Cell;

use kernel::{
    prelude::*,
    sync::atomic::{
        Acquire,
        Atomic,
        Relaxed, //
    }, //
};

use super::recorder::Recorder;
use crate::{
    abi::{
        flags,
        Header,
        Kind, //
    },
    os::{
        cpu::{
            per_cpu,
            Here,
            PerCpu, //
        },
        probe::{
            OnBirth,
            OnIrq,
            OnSwitch, //
        },
        task::Task,
        tid_set::TidSet,
        timer::{
            self,
            Expiry,
            Timers, //
        }, //
    }, //
};

/// Each CPU's recorder, while that CPU is being captured.
static RECORDERS: PerCpu<Cell<Option<KBox<Recorder>>>> = per_cpu!(Cell::new(None));
static TICKS: Timers<Triggers> = Timers::new();

pub(super) static FOLLOWED: TidSet = TidSet::new();
/// Not 0 while a capture follows tasks. The probes linger after it.
pub(super) static FOLLOWING: Atomic<u32> = Atomic::new(0);
/// The thread to follow from its next `execve`, or 0.
pub(super) static FOLLOW_ON_EXEC: Atomic<u32> = Atomic::new(0);

/// Runs `f` on this CPU's recorder, if it has one.
#[inline(always)]
pub(super) fn with_recorder<T>(here: &Here, f: impl FnOnce(&mut Recorder) -> T) -> Option<T> {
    let place = RECORDERS.get(here);
    let mut recorder = place.take()?;
    let result = f(&mut recorder);
    // The place is still empty, so there is nothing to drop.
    core::mem::forget(place.replace(Some(recorder)));
    Some(result)
}

/// Has a recorder hear of this CPU's triggers. Ticks count from `origin`.
pub(super) fn install(here: &Here, mut recorder: KBox<Recorder>, origin: u64) {
    recorder.followed = followed_flag(&recorder, here.task());
    if let Some(due) = recorder.ticker.first(origin, timer::now()) {
        TICKS.start(here, due);
    }
    RECORDERS.get(here).set(Some(recorder));
}

pub(super) fn remove(here: &Here) -> Option<KBox<Recorder>> {
    TICKS.stop(here);
    RECORDERS.get(here).take()
}

#[inline(always)]
fn followed_flag(recorder: &Recorder, task: &Task) -> u32 {
    if recorder.flags & flags::FOLLOW != 0 && FOLLOWED.contains(task.tid()) {
        Header::FOLLOWED
    } else {
        0
    }
}

/// Begins an interval if the running task has just come to be followed.
pub(super) fn notice_followed(recorder: &mut Recorder, here: &Here) {
    if followed_flag(recorder, here.task()) > recorder.followed {
        recorder.sample(here, Kind::Followed, timer::now());
        recorder.followed = Header::FOLLOWED;
    }
}

pub(super) struct Triggers;

impl Expiry for Triggers {
    #[inline(always)]
    fn expired(here: &Here, due: u64) -> Option<u64> {
        with_recorder(
            here,
            #[inline(always)]
            |recorder| {
                let now = recorder.tick(here);
                recorder.ticker.next(due, now)
            },
        )
    }
}

impl OnSwitch for Triggers {
    #[inline(always)]
    fn switching(here: &Here, _next: &Task, preempted: bool) {
        with_recorder(
            here,
            #[inline(always)]
            |recorder| {
                let owner = recorder.named_task(here);
                let now = timer::now();
                let kind = if preempted {
                    Kind::Preempted
                } else {
                    Kind::Blocked
                };
                recorder.read(here, kind, owner, now, []);
            },
        );
    }
}

impl OnIrq for Triggers {
    fn entering(here: &Here, irq: u32, name: &[u8]) {
        with_recorder(here, |recorder| recorder.enter_irq(here, irq, name));
    }

    fn left(here: &Here) {
        with_recorder(here, |recorder| recorder.leave_irq(here));
    }
}

/// The triggers of a capture that follows tasks. Switches among them, or among the rest, are free.
pub(super) struct Following;

impl OnSwitch for Following {
    #[inline(always)]
    fn switching(here: &Here, next: &Task, preempted: bool) {
        with_recorder(here, |recorder| {
            let followed = followed_flag(recorder, next);
            if followed != recorder.followed || recorder.flags & flags::ON_SWITCH != 0 {
                let kind = if preempted {
                    Kind::Preempted
                } else {
                    Kind::Blocked
                };
                recorder.sample(here, kind, timer::now());
                recorder.followed = followed;
            }
        });
    }
}

/// Whether a thread passes its mark on. None may while the last capture's marks are being cleared.
fn has_heirs(tid: u32) -> bool {
    FOLLOWING.load(Acquire) != 0 && FOLLOWED.contains(tid)
}

impl OnBirth for Following {
    fn forked(here: &Here, child: &Task) {
        // This also clears the mark of a dead task whose id the child has been given.
        FOLLOWED.set(child.tid(), has_heirs(here.task().tid()));
    }

    fn executing(here: &Here, old_tid: u32) {
        // A thread that calls `execve` takes over its process's id.
        if FOLLOW_ON_EXEC.cmpxchg(old_tid, 0, Relaxed).is_ok() || has_heirs(old_tid) {
            FOLLOWED.set(here.task().tid(), true);
            with_recorder(here, |recorder| notice_followed(recorder, here));
        }
    }
}
