// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! What /proc says that a process has mapped.

use std::ffi::OsStr;
use std::fs;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::rc::Rc;

use gharial_capture::printable;

use super::elf::Program;

/// An executable mapping.
#[derive(Clone, Debug, PartialEq)]
pub struct Mapping {
    pub range: Range<u64>,
    pub offset: u64,
    pub inode: u64,
    pub path: Rc<Path>,
}

/// A mapping's file. While the process lives, its own view finds one that is deleted or in a
/// container.
pub fn program(pid: u32, Mapping { range, path, .. }: &Mapping) -> Option<Program> {
    let mapped = format!("/proc/{pid}/map_files/{:x}-{:x}", range.start, range.end);
    let same = fs::read_link(&mapped).is_ok_and(|target| *target == **path);
    Program::read(if same { mapped.as_ref() } else { path })
}

/// A thread's name and executable mappings.
pub fn read(pid: u32, tid: u32) -> Option<(String, Vec<Mapping>)> {
    let maps = fs::read(format!("/proc/{pid}/task/{tid}/maps")).ok()?;
    // Read second, so that an `execve` in between shows.
    let name = fs::read(format!("/proc/{pid}/task/{tid}/comm")).ok()?;
    let mappings = maps.split(|&byte| byte == b'\n').filter_map(parse_mapping);
    Some((printable(name.strip_suffix(b"\n")?), mappings.collect()))
}

fn parse_mapping(line: &[u8]) -> Option<Mapping> {
    let mut fields = line.splitn(6, |&byte| byte == b' ');
    let mut next = || std::str::from_utf8(fields.next()?).ok();
    let hex = |text| u64::from_str_radix(text, 16).ok();
    let (start, end) = next()?.split_once('-')?;
    next().filter(|permissions| permissions.contains('x'))?;
    let (offset, _device, inode) = (next()?, next()?, next()?);
    let path = fields.next().unwrap_or_default().trim_ascii_start();
    Some(Mapping {
        range: hex(start)?..hex(end)?,
        offset: hex(offset)?,
        inode: inode.parse().ok()?,
        path: Path::new(OsStr::from_bytes(path)).into(),
    })
}
