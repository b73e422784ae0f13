// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The tasks and interrupts that intervals belong to.

use std::collections::HashMap;
use std::fmt;
use std::ops::Index;

/// A task or an interrupt, under one name. A task that changes its name is a new owner.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Owner {
    /// A thread's id or an interrupt's number.
    pub id: u32,
    /// The thread's process.
    pub pid: u32,
    pub is_irq: bool,
    /// Already made safe by [`crate::printable`]. Empty if the stream gave none.
    pub name: String,
}

/// A task's name, or an interrupt's number and name.
impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_irq {
            write!(f, "irq {}: ", self.id)?;
        }
        f.write_str(&self.name)
    }
}

impl Owner {
    pub fn is_idle(&self) -> bool {
        self.id == 0 && !self.is_irq
    }
}

/// A place in [`Owners`]. They count up from 0, so they can index a table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OwnerId(pub u32);

impl OwnerId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Every owner that a capture's streams have named.
#[derive(Debug, Default)]
pub struct Owners {
    all: Vec<Owner>,
    ids: HashMap<Owner, OwnerId>,
}

impl Owners {
    pub(crate) fn intern(&mut self, owner: Owner) -> OwnerId {
        *self.ids.entry(owner).or_insert_with_key(|owner| {
            self.all.push(owner.clone());
            OwnerId(self.all.len() as u32 - 1)
        })
    }

    /// All of them, by [`OwnerId::index`].
    pub fn all(&self) -> &[Owner] {
        &self.all
    }
}

impl Index<OwnerId> for Owners {
    type Output = Owner;

    #[inline]
    fn index(&self, id: OwnerId) -> &Owner {
        &self.all[id.index()]
    }
}
