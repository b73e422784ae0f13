// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The part of QEMU's plugin API, version 7, that the models use.

use std::ffi::{c_char, c_int, c_uint, c_void, CStr};
use std::marker::PhantomData;
use std::ptr;
use std::sync::OnceLock;

pub const API_VERSION: c_int = 7;

const NO_REGS: c_int = 0;
const RW_REGS_PC: c_int = 3;
const MEM_RW: c_int = 3;
const ADD_U64: c_int = 0;
const COND_GE: c_int = 7;

/// The start of `qemu_info_t`.
#[repr(C)]
pub struct Info {
    pub target: *const c_char,
    _oldest_version: c_int,
    pub version: c_int,
    _system_emulation: bool,
    pub cpus: c_int,
}

/// glib's `GArray` and `GByteArray`.
#[repr(C)]
struct Array<T> {
    data: *mut T,
    len: c_uint,
}

#[repr(C)]
struct Descriptor {
    handle: usize,
    name: *const c_char,
    _feature: *const c_char,
    _read_only: bool,
}

/// One `u64` for each CPU, which translated code can add to and test without a call.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Tally {
    scoreboard: usize,
    offset: usize,
}

type Opaque = *mut c_void;
type CpuCallback = extern "C" fn(c_uint, Opaque);

extern "C" {
    fn g_byte_array_new() -> *mut Array<u8>;
    fn g_byte_array_append(array: *mut Array<u8>, data: *const u8, len: c_uint) -> *mut Array<u8>;
    fn g_byte_array_unref(array: *mut Array<u8>);

    fn qemu_plugin_register_vcpu_tb_trans_cb(id: u64, f: extern "C" fn(Opaque, Opaque), _: Opaque);
    fn qemu_plugin_register_vcpu_tb_exec_inline_per_vcpu(tb: Opaque, op: c_int, to: Tally, n: u64);
    fn qemu_plugin_register_vcpu_tb_exec_cond_cb(
        tb: Opaque,
        f: CpuCallback,
        flags: c_int,
        condition: c_int,
        tally: Tally,
        limit: u64,
        data: Opaque,
    );
    fn qemu_plugin_register_vcpu_insn_exec_cb(at: Opaque, f: CpuCallback, flags: c_int, _: Opaque);
    fn qemu_plugin_register_vcpu_mem_cb(
        at: Opaque,
        f: extern "C" fn(c_uint, u32, u64, Opaque),
        flags: c_int,
        directions: c_int,
        data: Opaque,
    );

    fn qemu_plugin_tb_n_insns(tb: Opaque) -> usize;
    fn qemu_plugin_tb_vaddr(tb: Opaque) -> u64;
    fn qemu_plugin_tb_get_insn(tb: Opaque, index: usize) -> Opaque;
    fn qemu_plugin_insn_vaddr(insn: Opaque) -> u64;
    fn qemu_plugin_insn_data(insn: Opaque, to: *mut u8, len: usize) -> usize;

    fn qemu_plugin_mem_size_shift(info: u32) -> c_uint;
    fn qemu_plugin_mem_is_store(info: u32) -> bool;
    fn qemu_plugin_get_hwaddr(info: u32, address: u64) -> Opaque;
    fn qemu_plugin_hwaddr_phys_addr(hwaddr: Opaque) -> u64;

    fn qemu_plugin_get_registers() -> *const Array<Descriptor>;
    fn qemu_plugin_read_register(handle: usize, to: *mut Array<u8>) -> bool;
    fn qemu_plugin_write_register(handle: usize, from: *mut Array<u8>) -> bool;
    fn qemu_plugin_set_pc(address: u64) -> !;
    fn qemu_plugin_read_memory_vaddr(address: u64, to: *mut Array<u8>, len: usize) -> bool;
    fn qemu_plugin_write_memory_vaddr(address: u64, from: *mut Array<u8>) -> bool;
    fn qemu_plugin_read_memory_hwaddr(address: u64, to: *mut Array<u8>, len: usize) -> c_int;
    fn qemu_plugin_write_memory_hwaddr(address: u64, from: *mut Array<u8>) -> c_int;

    fn qemu_plugin_scoreboard_new(element_size: usize) -> usize;
    fn qemu_plugin_u64_get(tally: Tally, cpu: c_uint) -> u64;
    fn qemu_plugin_u64_set(tally: Tally, cpu: c_uint, value: u64);
}

/// Hands a glib copy of `bytes` to a call that must succeed, and returns what it then holds.
#[track_caller]
fn through_glib(bytes: &[u8], call: impl FnOnce(*mut Array<u8>) -> bool) -> Vec<u8> {
    // SAFETY: The array lives until the unref, and holds `len` bytes; no caller leaves it empty.
    unsafe {
        let array = g_byte_array_append(g_byte_array_new(), bytes.as_ptr(), bytes.len() as _);
        assert!(call(array), "QEMU refused the access");
        let result = std::slice::from_raw_parts((*array).data, (*array).len as usize).to_vec();
        g_byte_array_unref(array);
        result
    }
}

pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |n, &byte| (n << 8) | u64::from(byte))
}

impl Tally {
    pub fn new() -> Self {
        // SAFETY: It only allocates, and the scoreboard is never freed.
        let scoreboard = unsafe { qemu_plugin_scoreboard_new(size_of::<u64>()) };
        Self {
            scoreboard,
            offset: 0,
        }
    }
}

/// The CPU that a callback runs on. It cannot leave that thread.
pub struct Cpu {
    pub index: usize,
    _thread: PhantomData<Opaque>,
}

impl Cpu {
    fn new(index: c_uint) -> Self {
        Self {
            index: index as usize,
            _thread: PhantomData,
        }
    }

    /// Names and handles, the general registers first and in order. All CPUs have the same.
    fn registers(&self) -> &'static [(String, usize)] {
        static REGISTERS: OnceLock<Vec<(String, usize)>> = OnceLock::new();
        // SAFETY: This is a CPU's thread. The array is never freed, and its names are interned.
        REGISTERS.get_or_init(|| unsafe {
            let array = &*qemu_plugin_get_registers();
            std::slice::from_raw_parts(array.data, array.len as usize)
                .iter()
                .map(|r| (CStr::from_ptr(r.name).to_string_lossy().into(), r.handle))
                .collect()
        })
    }

    pub fn register(&self, number: usize) -> u64 {
        let handle = self.registers()[number].1;
        // SAFETY: This is a CPU's thread, and the handle is QEMU's.
        let bytes = through_glib(&[], |to| unsafe { qemu_plugin_read_register(handle, to) });
        little_endian(&bytes)
    }

    pub fn named_register(&self, name: &str) -> u64 {
        self.register(self.registers().iter().position(|r| r.0 == name).unwrap())
    }

    pub fn set_register(&self, number: usize, value: u64) {
        let handle = self.registers()[number].1;
        // SAFETY: As in `register`. No general register is wider than the value.
        through_glib(&value.to_le_bytes(), |from| unsafe {
            qemu_plugin_write_register(handle, from)
        });
    }

    pub fn read(&self, address: u64, len: usize) -> Vec<u8> {
        // SAFETY: This is a CPU's thread, and QEMU sizes the array.
        through_glib(&[], |to| unsafe {
            qemu_plugin_read_memory_vaddr(address, to, len)
        })
    }

    pub fn write(&self, address: u64, bytes: &[u8]) {
        // SAFETY: This is a CPU's thread.
        through_glib(bytes, |from| unsafe {
            qemu_plugin_write_memory_vaddr(address, from)
        });
    }

    pub fn read_physical(&self, address: u64, len: usize) -> Vec<u8> {
        // SAFETY: As in `read`.
        through_glib(&[], |to| unsafe {
            qemu_plugin_read_memory_hwaddr(address, to, len) == 0
        })
    }

    pub fn write_physical(&self, address: u64, bytes: &[u8]) {
        // SAFETY: As in `write`.
        through_glib(bytes, |from| unsafe {
            qemu_plugin_write_memory_hwaddr(address, from) == 0
        });
    }

    /// Reads this CPU's tally and zeroes it.
    pub fn take(&self, tally: Tally) -> u64 {
        // SAFETY: QEMU keeps an entry for each CPU, and only that CPU's thread uses it.
        unsafe {
            let value = qemu_plugin_u64_get(tally, self.index as _);
            qemu_plugin_u64_set(tally, self.index as _, 0);
            value
        }
    }
}

/// A block of guest code, while it is translated.
pub struct Block(Opaque);

/// One of its instructions.
pub struct Instruction<'a> {
    raw: Opaque,
    pub address: u64,
    pub word: u32,
    _block: PhantomData<&'a Block>,
}

/// A load or store that has just happened.
pub struct MemoryAccess {
    pub physical: u64,
    pub bytes: u64,
    pub store: bool,
}

/// Translated code may run at any later time, so its callbacks are never freed.
fn leak<F>(callback: F) -> Opaque {
    Box::into_raw(Box::new(callback)).cast()
}

pub fn on_translation<F: Fn(&Block) + Sync + 'static>(plugin: u64, callback: F) {
    extern "C" fn call<F: Fn(&Block)>(block: Opaque, data: Opaque) {
        // SAFETY: `data` is the leaked `F`.
        unsafe { (*data.cast::<F>())(&Block(block)) }
    }
    // SAFETY: The callback has the declared type, and its data lives for ever.
    unsafe { qemu_plugin_register_vcpu_tb_trans_cb(plugin, call::<F>, leak(callback)) }
}

impl Block {
    pub fn address(&self) -> u64 {
        // SAFETY: The block is being translated.
        unsafe { qemu_plugin_tb_vaddr(self.0) }
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> {
        // SAFETY: The block is being translated.
        let len = unsafe { qemu_plugin_tb_n_insns(self.0) };
        // SAFETY: As above. The index is in range, and at most 4 bytes are copied.
        (0..len).map(|index| unsafe {
            let raw = qemu_plugin_tb_get_insn(self.0, index);
            let mut bytes = [0; 4];
            qemu_plugin_insn_data(raw, bytes.as_mut_ptr(), bytes.len());
            Instruction {
                raw,
                address: qemu_plugin_insn_vaddr(raw),
                word: u32::from_le_bytes(bytes),
                _block: PhantomData,
            }
        })
    }

    /// On each entry: calls back if `tally` has reached `limit`, and then adds `amount` to it.
    pub fn count<F>(&self, tally: Tally, amount: u64, limit: u64, callback: &'static F)
    where
        F: Fn(&Cpu) + Sync,
    {
        extern "C" fn call<F: Fn(&Cpu)>(cpu: c_uint, data: Opaque) {
            // SAFETY: `data` is the `&'static F`.
            unsafe { (*data.cast::<F>())(&Cpu::new(cpu)) }
        }
        let (block, data) = (self.0, ptr::from_ref(callback).cast_mut().cast());
        // SAFETY: The block is being translated; the tally and the data live for ever.
        unsafe {
            qemu_plugin_register_vcpu_tb_exec_cond_cb(
                block, call::<F>, NO_REGS, COND_GE, tally, limit, data,
            );
            qemu_plugin_register_vcpu_tb_exec_inline_per_vcpu(block, ADD_U64, tally, amount);
        }
    }
}

impl Instruction<'_> {
    /// Calls back before each execution. If that gives an address, the CPU jumps there instead.
    pub fn before<F: Fn(&Cpu) -> Option<u64> + Sync + 'static>(&self, callback: F) {
        extern "C" fn call<F: Fn(&Cpu) -> Option<u64>>(cpu: c_uint, data: Opaque) {
            // SAFETY: `data` is the leaked `F`. `set_pc` leaves by longjmp, and this frame has
            // nothing to drop.
            unsafe {
                if let Some(address) = (*data.cast::<F>())(&Cpu::new(cpu)) {
                    qemu_plugin_set_pc(address);
                }
            }
        }
        // SAFETY: The instruction is being translated, and the data lives for ever.
        unsafe {
            qemu_plugin_register_vcpu_insn_exec_cb(self.raw, call::<F>, RW_REGS_PC, leak(callback));
        }
    }

    /// Calls back after each of its loads and stores.
    pub fn after_memory<F: Fn(&Cpu, MemoryAccess) + Sync + 'static>(&self, callback: F) {
        extern "C" fn call<F: Fn(&Cpu, MemoryAccess)>(cpu: c_uint, info: u32, at: u64, f: Opaque) {
            // SAFETY: `f` is the leaked `F`, and `info` and `at` describe this very access.
            unsafe {
                let hwaddr = qemu_plugin_get_hwaddr(info, at);
                if !hwaddr.is_null() {
                    let access = MemoryAccess {
                        physical: qemu_plugin_hwaddr_phys_addr(hwaddr),
                        bytes: 1 << qemu_plugin_mem_size_shift(info),
                        store: qemu_plugin_mem_is_store(info),
                    };
                    (*f.cast::<F>())(&Cpu::new(cpu), access);
                }
            }
        }
        // SAFETY: As in `before`.
        unsafe {
            qemu_plugin_register_vcpu_mem_cb(self.raw, call::<F>, NO_REGS, MEM_RW, leak(callback));
        }
    }
}
