// SPDX-License-Identifier: GPL-2.0-only

//! `/dev/gharial-user`, which anyone may open while `user_access` is on.

use kernel::{
    mm::virt::VmaNew,
    prelude::*,
    str::CString,
    sync::{
        Arc,
        SetOnce, //
    },
    uaccess::UserSlice, //
};
use zerocopy::{
    FromZeros,
    IntoBytes, //
};

use super::{
    access,
    program::Program, //
};
use crate::{
    abi::Mode,
    abi_user::{
        self,
        Request,
        MAX_EVENTS, //
    },
    os::{
        chardev::Device,
        cpu, //
    },
    refusal::{
        refusal,
        Outcome, //
    }, //
};

/// A program that has been given its counters.
struct Admitted(Arc<Program>);

impl Drop for Admitted {
    fn drop(&mut self) {
        access::dismiss(&self.0);
    }
}

pub(super) struct File(SetOnce<Admitted>);

impl File {
    fn claim(&self, request: &Request) -> Outcome {
        if request.version != abi_user::VERSION {
            return Err(refusal!(
                EINVAL,
                "this program's library does not match gharial.ko: build both from one release"
            ));
        }
        let mode = Mode::from_raw(request.mode)
            .ok_or_else(|| refusal!(EINVAL, "there is no mode {}", request.mode))?;
        let events = (request.events.get(..request.count as usize))
            .filter(|events| !events.is_empty())
            .ok_or_else(|| refusal!(EINVAL, "a claim takes 1 to {MAX_EVENTS} events"))?;
        let attempt = |cycle_counter| -> Outcome<_> {
            let program = Arc::new(Program::new(events, mode, cycle_counter)?, GFP_KERNEL)?;
            access::admit(&program).map(|()| Admitted(program))
        };
        // An event counter can count cycles too.
        let admitted = match attempt(true) {
            Err(refusal) if refusal.errno == EBUSY => attempt(false),
            admitted => admitted,
        }?;
        match self.0.populate(admitted) {
            true => Ok(()),
            false => Err(refusal!(
                EBUSY,
                "this file has a claim already: open another"
            )),
        }
    }

    fn program(&self) -> Result<&Arc<Program>> {
        Ok(&self.0.as_ref().ok_or(ENXIO)?.0)
    }
}

impl Device for File {
    fn open(_for_reading: bool) -> Result<Self> {
        access::is_on().then(|| Self(SetOnce::new())).ok_or(EACCES)
    }

    fn ioctl(&self, command: u32, argument: UserSlice) -> Result {
        match command {
            abi_user::CLAIM => {
                let (mut from, mut to) = argument.reader_writer();
                let mut request = KBox::new(Request::new_zeroed(), GFP_KERNEL)?;
                from.read_slice(request.as_mut_bytes())?;
                let outcome = self.claim(&request);
                request.slots = cpu::count();
                request.error.fill(0);
                if let Err(refusal) = &outcome {
                    let sentence = CString::try_from_fmt(core::format_args!("{refusal}"))?;
                    let places = request.error.iter_mut().zip(sentence.to_bytes());
                    places.for_each(|(place, byte)| *place = *byte);
                }
                to.write_slice(request.as_bytes())?;
                outcome.map_err(|refusal| refusal.errno)
            }
            abi_user::RENEW => access::renew(self.program()?),
            _ => Err(ENOTTY),
        }
    }

    fn mmap(&self, vma: &VmaNew, page_offset: usize) -> Result {
        match page_offset {
            0 => self.program()?.map(vma),
            _ => Err(EINVAL),
        }
    }
}
