// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The functions of a program or library.

use std::ffi::CStr;
use std::fs::File;
use std::ops::Range;
use std::path::Path;

use object::elf::{FileHeader32, FileHeader64, EM_ARM, STT_FUNC, STT_GNU_IFUNC};
use object::read::elf::{ElfFile, FileHeader, SectionHeader, Sym};
use object::read::ReadCache;
use object::{LittleEndian, Object, ObjectSegment};

use super::table::{demangle, Symbol, Table};

type Elf<'a, H> = ElfFile<'a, H, &'a ReadCache<File>>;

/// A file's functions by offset, which is what a mapping tells.
#[derive(Default)]
pub struct Program {
    /// Where each one's name is in `names`.
    table: Table<usize>,
    names: Vec<u8>,
}

impl Program {
    pub fn read(path: &Path) -> Option<Self> {
        let file = open(path)?;
        Self::parse::<FileHeader64<_>>(&file).or_else(|| Self::parse::<FileHeader32<_>>(&file))
    }

    /// The function that holds an offset, or else the nameless gap that does.
    pub fn find(&self, offset: u64) -> (Range<u64>, String) {
        let (offsets, start) = self.table.find(offset);
        let name = start.and_then(|&start| CStr::from_bytes_until_nul(&self.names[start..]).ok());
        (
            offsets,
            demangle(&name.unwrap_or_default().to_string_lossy()),
        )
    }

    fn parse<H: FileHeader<Endian = LittleEndian>>(file: &ReadCache<File>) -> Option<Self> {
        let elf = Elf::<H>::parse(file).ok()?;
        let segments: Vec<_> = elf
            .segments()
            .map(|segment| {
                let (offset, size) = segment.file_range();
                let address = segment.address();
                (address..address.saturating_add(size), offset)
            })
            .collect();
        let (mut symbols, mut names) = (Vec::new(), Vec::new());
        let debug_file = debug_file(elf.build_id().ok().flatten());
        let debug = debug_file
            .as_ref()
            .and_then(|file| Elf::<H>::parse(file).ok());
        for elf in [&elf].into_iter().chain(&debug) {
            add_symbols(elf, &segments, &mut symbols, &mut names);
        }
        // Of aliases, `malloc` is better known than `__libc_malloc`.
        let underscores = |start: usize| names[start..].iter().take_while(|&&c| c == b'_').count();
        symbols.sort_unstable_by(|a, b| {
            let order = a.range.start.cmp(&b.range.start);
            order.then_with(|| underscores(a.value).cmp(&underscores(b.value)))
        });
        Some(Self {
            table: Table::new(symbols),
            names,
        })
    }
}

/// Opening a device or a pipe could block, or worse.
fn open(path: &Path) -> Option<ReadCache<File>> {
    path.is_file()
        .then(|| File::open(path).ok().map(ReadCache::new))?
}

/// Where distributions put the symbols that they strip.
fn debug_file(build_id: Option<&[u8]>) -> Option<ReadCache<File>> {
    let (first, rest) = build_id?.split_first()?;
    let rest: Vec<_> = rest.iter().map(|byte| format!("{byte:02x}")).collect();
    open(
        format!(
            "/usr/lib/debug/.build-id/{first:02x}/{}.debug",
            rest.concat()
        )
        .as_ref(),
    )
}

/// It runs beside the capture, so it reads each table of names whole, and decodes none.
fn add_symbols<H: FileHeader<Endian = LittleEndian>>(
    elf: &Elf<'_, H>,
    segments: &[(Range<u64>, u64)],
    symbols: &mut Vec<Symbol<usize>>,
    names: &mut Vec<u8>,
) {
    let thumb_bit = u64::from(elf.elf_header().e_machine(LittleEndian) == EM_ARM);
    for table in [elf.elf_symbol_table(), elf.elf_dynamic_symbol_table()] {
        let section = elf.elf_section_table().section(table.string_section());
        let first = names.len();
        names.extend(
            section
                .and_then(|s| s.data(LittleEndian, elf.data()))
                .unwrap_or_default(),
        );
        let functions = table
            .iter()
            .filter(|s| matches!(s.st_type(), STT_FUNC | STT_GNU_IFUNC));
        symbols.extend(functions.filter_map(|symbol| {
            let address = symbol.st_value(LittleEndian).into() & !thumb_bit;
            let size = Some(symbol.st_size(LittleEndian).into()).filter(|&size| size != 0)?;
            let (segment, offset) = segments.iter().find(|(at, _)| at.contains(&address))?;
            let start = offset.checked_add(address - segment.start)?;
            let name = first.checked_add(symbol.st_name(LittleEndian) as usize);
            Some(Symbol {
                range: start..start.checked_add(size)?,
                value: name.filter(|&name| name < names.len())?,
            })
        }));
    }
}
