// SPDX-License-Identifier: GPL-2.0-only

//! Which tasks and interrupts a stream has named lately.
//!
//! Comparing the name at each sample needs no probe on `fork` or renaming, catches the
//! shortest-lived task, and leaves each stream complete by itself.

const SLOTS: usize = 64;

pub(crate) struct Names([usize; SLOTS]);

impl Names {
    pub(crate) const EMPTY: Self = Self([0; SLOTS]);

    /// Notes an owner and its name, and returns whether the pair is news.
    #[inline(always)]
    pub(crate) fn learn(&mut self, owner: u32, name: &[usize]) -> bool {
        let mix = |hash: usize, word: &usize| hash.wrapping_mul(0xd1b5).wrapping_add(*word);
        let fingerprint = name.iter().fold(owner as usize, mix);
        let slot = &mut self.0[owner as usize % SLOTS];
        let news = *slot != fingerprint;
        if news {
            *slot = fingerprint;
        }
        news
    }
}
