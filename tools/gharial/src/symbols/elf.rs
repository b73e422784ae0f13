// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The functions of a program or library.

use std::fs::File;
use std::ops::Range;
use std::path::Path;

use object::read::ReadCache;
use object::{Architecture, Object, ObjectSegment, ObjectSymbol, SymbolKind};

use super::table::{Symbol, Table};

type Elf<'a> = object::File<'a, &'a ReadCache<File>>;

/// Mangled names by offset in the file, which is what a mapping tells.
pub fn functions(path: &Path) -> Option<Table<Box<str>>> {
    let file = open(path)?;
    let elf = Elf::parse(&file).ok()?;
    let segments: Vec<_> = elf
        .segments()
        .map(|segment| {
            let (offset, size) = segment.file_range();
            let address = segment.address();
            (address..address.saturating_add(size), offset)
        })
        .collect();
    let mut symbols = read(&elf, &segments);
    if let Some(file) = debug_file(&elf) {
        symbols.extend(
            Elf::parse(&file)
                .iter()
                .flat_map(|elf| read(elf, &segments)),
        );
    }
    // Of aliases, `malloc` is better known than `__libc_malloc`.
    symbols.sort_by_key(|symbol| symbol.value.bytes().take_while(|&c| c == b'_').count());
    Some(Table::new(symbols))
}

/// Opening a device or a pipe could block, or worse.
fn open(path: &Path) -> Option<ReadCache<File>> {
    path.is_file()
        .then(|| File::open(path).ok().map(ReadCache::new))?
}

/// Where distributions put the symbols that they strip.
fn debug_file(elf: &Elf<'_>) -> Option<ReadCache<File>> {
    let (first, rest) = elf.build_id().ok()??.split_first()?;
    let rest: Vec<_> = rest.iter().map(|byte| format!("{byte:02x}")).collect();
    open(
        format!(
            "/usr/lib/debug/.build-id/{first:02x}/{}.debug",
            rest.concat()
        )
        .as_ref(),
    )
}

fn read(elf: &Elf<'_>, segments: &[(Range<u64>, u64)]) -> Vec<Symbol<Box<str>>> {
    let thumb_bit = u64::from(elf.architecture() == Architecture::Arm);
    let symbols = elf.symbols().chain(elf.dynamic_symbols());
    symbols
        .filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() != 0)
        .filter_map(|symbol| {
            let address = symbol.address() & !thumb_bit;
            let (segment, offset) = segments.iter().find(|(at, _)| at.contains(&address))?;
            let start = offset.checked_add(address - segment.start)?;
            Some(Symbol {
                range: start..start.checked_add(symbol.size())?,
                value: symbol.name().ok()?.into(),
            })
        })
        .collect()
}
