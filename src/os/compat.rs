// SPDX-License-Identifier: GPL-2.0-only

//! One spelling for what Linux 7.2 spells differently, or has no name for.

use kernel::{
    bindings,
    error::Error, //
};

/// Names constants of C enums, which have types of their own from 7.3 on.
macro_rules! constants {
    ($($type:ident::$name:ident was $old:ident;)*) => {$(
        #[cfg(not(linux_7_2))]
        pub(super) const $name: bindings::$type = bindings::$type::$name;
        #[cfg(linux_7_2)]
        pub(super) const $name: bindings::$type = bindings::$old;
    )*};
}

constants! {
    hrtimer_restart::HRTIMER_RESTART was hrtimer_restart_HRTIMER_RESTART;
    hrtimer_restart::HRTIMER_NORESTART was hrtimer_restart_HRTIMER_NORESTART;
    irqreturn::IRQ_HANDLED was irqreturn_IRQ_HANDLED;
    irqreturn::IRQ_NONE was irqreturn_IRQ_NONE;
}

pub(crate) const ENODATA: Error = error(bindings::ENODATA);
pub(crate) const EOPNOTSUPP: Error = error(bindings::EOPNOTSUPP);

/// `Error::from_errno` cannot make a constant.
const fn error(code: u32) -> Error {
    // SAFETY: An `Error` is one negative errno and, as the sizes must agree, nothing else.
    unsafe { core::mem::transmute(-(code as i32)) }
}
