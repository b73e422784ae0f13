// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! From the ids in a stream to the capture's owners.

use rustc_hash::FxHashMap;

use crate::abi::{Header, Name};
use crate::{printable, unpadded, Owner, OwnerId, Owners};

const RECENT: usize = 256;
/// It has bits that no identity has.
const NOBODY: (u32, OwnerId) = (u32::MAX, OwnerId(0));

/// What each id means on one stream just now.
pub struct Names {
    current: FxHashMap<u32, OwnerId>,
    /// Some of `current`, each in the place that its low bits give. Every sample needs a look-up.
    recent: [(u32, OwnerId); RECENT],
}

impl Default for Names {
    fn default() -> Self {
        Self {
            current: FxHashMap::default(),
            recent: [NOBODY; RECENT],
        }
    }
}

fn identity(owner: Header) -> u32 {
    owner.0 & (Header::ID | Header::IRQ)
}

impl Names {
    pub fn learn(&mut self, name: &Name, padded: &[u8], owners: &mut Owners) {
        let text = unpadded(padded);
        // Most records repeat a name after a layout.
        if !self
            .find(identity(name.owner))
            .is_some_and(|id| owners[id].pid == name.pid && owners[id].name.as_bytes() == text)
        {
            self.set(name.owner, name.pid, text, owners);
        }
    }

    #[inline]
    pub fn get(&mut self, owner: Header, owners: &mut Owners) -> OwnerId {
        match self.find(identity(owner)) {
            Some(id) => id,
            None => self.set(owner, owner.id(), b"", owners),
        }
    }

    #[inline(always)]
    fn find(&mut self, identity: u32) -> Option<OwnerId> {
        let recent = &mut self.recent[identity as usize % RECENT];
        if recent.0 != identity {
            *recent = (identity, *self.current.get(&identity)?);
        }
        Some(recent.1)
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
        self.recent[identity(owner) as usize % RECENT] = (identity(owner), id);
        id
    }
}
