// SPDX-License-Identifier: GPL-2.0-only OR MIT

use rustc_hash::FxHashMap;

use crate::abi::{Header, Name};
use crate::{printable, Owner, OwnerId, Owners};

/// What each id means on one stream just now.
#[derive(Default)]
pub struct Names {
    current: FxHashMap<u32, OwnerId>,
}

/// A name's or marker's text.
pub fn text(padded: &[u8]) -> &[u8] {
    padded.split(|&byte| byte == 0).next().unwrap_or(padded)
}

fn identity(owner: Header) -> u32 {
    owner.0 & (Header::ID | Header::IRQ)
}

impl Names {
    pub fn learn(&mut self, name: &Name, padded: &[u8], owners: &mut Owners) {
        let text = text(padded);
        // Most records repeat a name after a layout.
        let known = self.current.get(&identity(name.owner));
        if !known
            .is_some_and(|&id| owners[id].pid == name.pid && owners[id].name.as_bytes() == text)
        {
            self.set(name.owner, name.pid, text, owners);
        }
    }

    #[inline]
    pub fn get(&mut self, owner: Header, owners: &mut Owners) -> OwnerId {
        match self.current.get(&identity(owner)) {
            Some(&id) => id,
            None => self.set(owner, owner.id(), b"", owners),
        }
    }

    #[cold]
    fn set(&mut self, owner: Header, pid: u32, text: &[u8], owners: &mut Owners) -> OwnerId {
        let id = owners.intern(Owner {
            id: owner.id(),
            pid,
            is_irq: owner.has(Header::IRQ),
            name: printable(text),
        });
        self.current.insert(identity(owner), id);
        id
    }
}
