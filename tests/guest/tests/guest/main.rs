// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The guest tests, as one program so that they share the machine's cores.

mod api;
mod command;
mod counting;
mod files;
mod sampling;
mod stress;
mod vendor;
mod vm;
mod workstation;
