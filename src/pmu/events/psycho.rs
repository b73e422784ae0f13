// SPDX-License-Identifier: GPL-2.0-only

//! What Psycho can count.

use crate::pmu::event::Named;

/// Every selector from 0 up, valid on either counter.
pub(crate) const SOURCES: &[Named] = events! {
    0x00 SDVRA "Streaming DVMA reads on bus A"
    0x01 SDVWA "Streaming DVMA writes on bus A"
    0x02 CDVRA "Consistent DVMA reads on bus A"
    0x03 CDVWA "Consistent DVMA writes on bus A"
    0x04 SBMA "Streaming-buffer misses on bus A"
    0x05 DVA "Cycles given to DVMA on bus A"
    0x06 DVWA "Words moved by DVMA on bus A"
    0x07 PIOA "Cycles spent on PIO on bus A"
    0x08 SDVRB "Streaming DVMA reads on bus B"
    0x09 SDVWB "Streaming DVMA writes on bus B"
    0x0a CDVRB "Consistent DVMA reads on bus B"
    0x0b CDVWB "Consistent DVMA writes on bus B"
    0x0c SBMB "Streaming-buffer misses on bus B"
    0x0d DVB "Cycles given to DVMA on bus B"
    0x0e DVWB "Words moved by DVMA on bus B"
    0x0f PIOB "Cycles spent on PIO on bus B"
    0x10 TLBMISS "IOMMU TLB misses"
    0x11 NINTRS "Interrupts"
    0x12 INACK "Interrupts refused on the UPA bus"
    0x13 PIOR "PIO reads"
    0x14 PIOW "PIO writes"
    0x15 MERGE "Merge-buffer transactions"
    0x16 TBLA "DMA retries for table walks on bus A"
    0x17 STCA "DMA retries for the streaming cache on bus A"
    0x18 TBLB "DMA retries for table walks on bus B"
    0x19 STCB "DMA retries for the streaming cache on bus B"
};
