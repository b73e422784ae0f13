// SPDX-License-Identifier: GPL-2.0-only

//! The rings: each has one writer with interrupts off, and one reader that cannot write to it.

use core::ptr::NonNull;

use kernel::{
    mm::virt::VmaNew,
    prelude::*,
    sync::{
        atomic::{
            Acquire,
            Atomic,
            Full,
            Relaxed,
            Release, //
        },
        Arc, //
    }, //
};

use crate::{
    abi,
    os::{
        cpu::Here,
        irq_work::{
            self,
            IrqWork, //
        },
        shared::{
            self,
            SharedMemory, //
        },
        wait::{
            Poller,
            WaitQueue, //
        }, //
    }, //
};

pub(crate) const MIN_BYTES: u32 = 4 << 10;
pub(crate) const MAX_BYTES: u32 = 64 << 20;

/// Room for any record; and for a name and a layout together.
pub(crate) const RECORD_WORDS: usize = 128;
/// A record is written in one piece, running on past the end if need be. This much memory follows
/// the ring, so that no length made of two bytes can reach beyond it.
const SPILL_WORDS: usize = 512;

/// Where a record is put together, in place.
pub(crate) type Record = [u32; RECORD_WORDS];

// SAFETY: `init` initialises it before any use.
static READERS: WaitQueue = unsafe { WaitQueue::new() };
static WAKE: IrqWork<Wake> = IrqWork::new();

/// Wakes the reader, which cannot be done from inside the scheduler.
pub(super) struct Wake;

impl irq_work::Job for Wake {
    const HARD: bool = false;

    fn run() {
        READERS.wake_all();
    }
}

/// # Safety
///
/// Call this once, before anything else here.
pub(super) unsafe fn init() -> irq_work::Registration<Wake> {
    // SAFETY: The caller's promise.
    unsafe {
        READERS.init();
        WAKE.register()
    }
}

/// # Invariants
///
/// `words` is a power of two, and `memory` has `abi::ring::DATA` bytes, then `words`, then
/// [`SPILL_WORDS`]. At most one [`Writer`] is ever made for it.
pub(crate) struct Ring {
    memory: SharedMemory,
    words: u32,
    tail: Atomic<u32>,
    has_writer: Atomic<u32>,
}

impl Ring {
    fn new(bytes: u32) -> Result<Arc<Self>> {
        let bytes = bytes.clamp(MIN_BYTES, MAX_BYTES).next_power_of_two();
        let memory = SharedMemory::new(abi::ring::DATA + bytes as usize + SPILL_WORDS * 4)?;
        let ring = Self {
            memory,
            words: bytes / 4,
            tail: Atomic::new(0),
            has_writer: Atomic::new(0),
        };
        Ok(Arc::new(ring, GFP_KERNEL)?)
    }

    fn head_word(&self) -> NonNull<u32> {
        // SAFETY: By the invariant, this is inside the memory.
        unsafe { self.memory.base().add(abi::ring::HEAD / 4) }
    }

    /// The word at a position.
    fn word(&self, position: u32) -> NonNull<u32> {
        // SAFETY: By the invariant, this is inside the memory.
        unsafe {
            self.memory
                .base()
                .add(abi::ring::DATA / 4 + (position & (self.words - 1)) as usize)
        }
    }

    /// The words that the reader has yet to take, after the position `tail`.
    fn unread(&self, tail: u32) -> u32 {
        // SAFETY: The word is inside the memory, and its one writer stores it whole.
        unsafe { self.head_word().read_volatile() }.wrapping_sub(tail)
    }

    fn watermark(&self) -> u32 {
        self.words / 4
    }

    pub(crate) fn map(&self, vma: &VmaNew) -> Result {
        self.memory.map(vma)
    }

    /// Frees the space before `tail`, which must lie between the last tail and the head.
    pub(crate) fn consume(&self, tail: u32) -> Result {
        let old = self.tail.load(Relaxed);
        if tail.wrapping_sub(old) > self.unread(old) {
            return Err(EINVAL);
        }
        self.tail.cmpxchg(old, tail, Full).map(drop).or(Err(EINVAL))
    }
}

/// One reader's rings, by stream number.
pub(crate) struct Rings {
    rings: KVec<Option<Arc<Ring>>>,
    hung_up: Atomic<u32>,
}

impl Rings {
    /// `streams` must rise.
    pub(super) fn new(bytes: u32, streams: impl Iterator<Item = u32>) -> Result<Arc<Self>> {
        let mut rings = KVec::new();
        for stream in streams {
            rings.extend_with(
                (stream as usize).saturating_sub(rings.len()),
                None,
                GFP_KERNEL,
            )?;
            rings.push(Some(Ring::new(bytes)?), GFP_KERNEL)?;
        }
        Ok(Arc::new(
            Self {
                rings,
                hung_up: Atomic::new(0),
            },
            GFP_KERNEL,
        )?)
    }

    pub(crate) fn get(&self, stream: usize) -> Option<&Arc<Ring>> {
        self.rings.get(stream)?.as_ref()
    }

    /// Tells the reader that nothing more will come.
    pub(super) fn hang_up(&self) {
        self.hung_up.store(1, Release);
        READERS.wake_all();
    }

    pub(crate) fn is_hung_up(&self) -> bool {
        self.hung_up.load(Acquire) == 1
    }

    pub(crate) fn is_worth_reading(&self) -> bool {
        self.rings
            .iter()
            .flatten()
            .any(|ring| ring.unread(ring.tail.load(Relaxed)) >= ring.watermark())
    }

    /// Has a task in `poll` woken when either of those answers may have changed.
    pub(crate) fn enlist(poller: Poller<'_>) {
        READERS.enlist(poller);
    }
}

/// # Invariants
///
/// While `head` is not `limit`, the writer is open: `ring` is there, `head_word` is its head, and
/// its word at each position from `head` up to `limit` lies that many words after `origin`.
pub(super) struct Writer {
    head: u32,
    /// Where the ring ends, fills or should be read: one test covers all three.
    limit: u32,
    origin: *mut u32,
    head_word: NonNull<u32>,
    /// The words kept free: for the record under way, and for the last layout.
    reserve: u32,
    ring: Option<Arc<Ring>>,
}

// SAFETY: The pointers lead into `ring`, which any thread may hold.
unsafe impl Send for Writer {}

impl Writer {
    /// A closed writer. It has no ring if another writer has had that one.
    pub(super) fn new(ring: Option<&Arc<Ring>>) -> Self {
        Self {
            origin: core::ptr::null_mut(),
            head_word: NonNull::dangling(),
            head: 0,
            limit: 0,
            reserve: 2 * RECORD_WORDS as u32,
            ring: ring
                .filter(|ring| ring.has_writer.xchg(1, Relaxed) == 0)
                .cloned(),
        }
    }

    pub(super) fn has_ring(&self) -> bool {
        self.ring.is_some()
    }

    #[inline(always)]
    pub(super) fn is_open(&self) -> bool {
        self.head != self.limit
    }

    /// Has `fill` write a record and return its length beyond `fixed` words, unless the writer is
    /// closed or `fill` gives up. The writer closes when the ring is full.
    #[inline(always)]
    pub(super) fn write(
        &mut self,
        here: &Here,
        fixed: u8,
        fill: impl FnOnce(&mut Record) -> Option<u8>,
    ) -> Option<()> {
        let (start, room) = (self.head, self.limit.wrapping_sub(self.head));
        if room == 0 {
            return None;
        }
        let record = self.origin.wrapping_add(start as usize);
        // SAFETY: By the invariants, these words are in the ring or its spill, and only we write
        // them.
        let words = u32::from(fill(unsafe { &mut *record.cast() })?) + u32::from(fixed);
        self.head = start.wrapping_add(words);
        if words < room {
            // SAFETY: The head word is the ring's.
            unsafe { shared::store_release(self.head_word, self.head) };
        } else {
            self.pass_limit(here, words);
        }
        Some(())
    }

    #[cold]
    fn pass_limit(&mut self, here: &Here, words: u32) {
        let Some(ring) = &self.ring else { return };
        let past_start = self.head & (ring.words - 1);
        // SAFETY: If the record crossed the end, its last `past_start` words are in the spill,
        // which is far from the ring's start. The head word is the ring's.
        unsafe {
            if past_start < words {
                let spill = ring.word(0).add(ring.words as usize);
                ring.word(0)
                    .copy_from_nonoverlapping(spill, past_start as usize);
            }
            shared::store_release(self.head_word, self.head);
        }
        self.open(here);
    }

    /// The words in use, and those that can still be written.
    fn usage(&self, ring: &Ring) -> (u32, u32) {
        let used = self.head.wrapping_sub(ring.tail.load(Acquire));
        (
            used,
            ring.words.saturating_sub(used).saturating_sub(self.reserve),
        )
    }

    /// Opens the writer if there is room, and closes it if not.
    pub(super) fn open(&mut self, _here: &Here) {
        let Some(ring) = &self.ring else { return };
        let (used, free) = self.usage(ring);
        let to_wake = ring.watermark().checked_sub(used + 1).map_or_else(
            || {
                WAKE.queue();
                ring.watermark() / 2
            },
            |short| short + 1,
        );
        let to_end = ring.words - (self.head & (ring.words - 1));
        // INVARIANT: Everything that an open writer needs is set here.
        self.origin = ring
            .word(self.head)
            .as_ptr()
            .wrapping_sub(self.head as usize);
        self.head_word = ring.head_word();
        self.limit = self.head.wrapping_add(free.min(to_end).min(to_wake));
    }

    pub(super) fn close(&mut self) {
        self.limit = self.head;
    }

    /// Whether the reader has freed enough to make opening worth a layout.
    pub(super) fn has_recovered(&self) -> bool {
        self.ring
            .as_ref()
            .is_some_and(|ring| self.usage(ring).1 >= ring.watermark())
    }

    /// Lets the next [`Self::open`] use the space that was kept for the last layout.
    pub(super) fn release_reserve(&mut self) {
        self.reserve = 0;
    }
}
