// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! A QEMU plugin that models vendor performance counters, so that the unmodified module can run
//! its real instructions on them. `Documentation/hardware.md` says what it models.

mod board;
mod cores;
mod decode;
mod modules;
mod options;
mod pmu;
mod psycho;
mod qemu;
mod rules;

use std::ffi::{c_char, c_int, CStr};

use board::{Board, Site};
use decode::{decode, Decoded, Isa, Register};
use options::Options;
use pmu::Level;
use qemu::{Block, Cpu, Instruction};

/// An overflow interrupt comes at most about this many instructions late.
const POLL_INSTRUCTIONS: u64 = 8192;

#[no_mangle]
#[allow(non_upper_case_globals)]
pub static qemu_plugin_version: c_int = qemu::API_VERSION;

/// # Safety
///
/// Only QEMU calls this, with its description and `argc` strings in `argv`.
#[no_mangle]
pub unsafe extern "C" fn qemu_plugin_install(
    plugin: u64,
    info: &qemu::Info,
    argc: c_int,
    argv: *const *const c_char,
) -> c_int {
    // SAFETY: By the contract above.
    let (target, arguments) = unsafe {
        let text = |pointer| CStr::from_ptr(pointer).to_str().unwrap_or_default();
        let arguments = (0..argc as usize).map(|n| text(*argv.add(n)));
        (text(info.target), arguments.collect::<Vec<_>>())
    };
    if info.version != qemu::API_VERSION {
        eprintln!(
            "model: it needs plugin API 7 (QEMU 11.1), not {}",
            info.version
        );
        return 1;
    }
    let board: &Board = match Options::parse(&arguments, info.cpus as usize) {
        Ok(options) => Box::leak(Box::new(Board::new(options))),
        Err(error) => {
            eprintln!("model: {error}");
            return 1;
        }
    };
    let isa = if target == "aarch64" {
        Isa::A64
    } else {
        Isa::A32
    };
    let poll = &*Box::leak(Box::new(|cpu: &Cpu| board.poll(cpu)));
    qemu::on_translation(plugin, move |block| translate(board, isa, block, poll));
    0
}

fn translate(
    board: &'static Board,
    isa: Isa,
    block: &Block,
    poll: &'static (impl Fn(&Cpu) + Sync),
) {
    let level = match (isa, block.address()) {
        (Isa::A32, 0xbf00_0000..) | (Isa::A64, 0x8000_0000_0000_0000..) => Level::Kernel,
        _ => Level::User,
    };
    let module = board.modules.under_test(block.address());
    let (mut length, mut left) = (0, false);
    for instruction in block.instructions() {
        let site = Site {
            address: instruction.address,
            level,
            module,
        };
        // Carrying an instruction out leaves the block, and the rest runs as another one.
        length += u64::from(!left);
        left |= instrument(board, isa, &instruction, site);
    }
    block.count(board.tally(level), length, POLL_INSTRUCTIONS, poll);
}

/// Returns whether the model will carry the instruction out in QEMU's place.
fn instrument(board: &'static Board, isa: Isa, instruction: &Instruction, site: Site) -> bool {
    let watch = |action: fn(&Board, &Cpu, Isa)| {
        instruction.before(move |cpu| {
            action(board, cpu, isa);
            None
        });
    };
    let tested = site.module.is_some();
    if Some(site.address) == board.options.module_finalize {
        watch(|board, cpu, isa| board.modules.load(cpu, isa));
    } else if Some(site.address) == board.options.secondary_start_kernel {
        watch(|board, cpu, _| board.power_on(cpu));
    } else if tested && board.options.psycho {
        instruction.after_memory(move |cpu, access| board.memory(cpu, site, access));
    }

    match decode(isa, instruction.word) {
        Some(Decoded::Request) => watch(|board, cpu, _| board.request(cpu)),
        Some(Decoded::Isb) if tested => watch(|board, cpu, _| board.isb(cpu)),
        Some(Decoded::Access(access)) => {
            use Register::*;
            // Linux and the other modules get QEMU's own of these.
            let borrowed = [Midr, DebugFeatures, Cpacr, Fpexc, GenericTimer];
            if tested || !borrowed.contains(&access.register) {
                let next = site.address + 4;
                instruction.before(move |cpu| board.access(cpu, site, access).then_some(next));
                return !board.options.cores.is_empty()
                    && !matches!(access.register, UserEnable | Fpexc);
            }
        }
        _ => {}
    }
    false
}
