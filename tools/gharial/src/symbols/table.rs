// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Symbols in order of address.

use std::collections::BTreeMap;
use std::ops::Range;

use gharial_capture::Function;

/// A longer name would only fill the file.
const MAX_NAME_BYTES: usize = 1024;

pub struct Symbol<T> {
    pub range: Range<u64>,
    pub value: T,
}

/// Ranges that do not overlap.
pub struct Table<T>(Vec<Symbol<T>>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Table<T> {
    /// Of symbols at one address, the first is kept. Each ends where the next begins, at most.
    pub fn new(mut symbols: Vec<Symbol<T>>) -> Self {
        symbols.sort_by_key(|symbol| symbol.range.start);
        symbols.dedup_by_key(|symbol| symbol.range.start);
        let mut next = u64::MAX;
        for symbol in symbols.iter_mut().rev() {
            symbol.range.end = symbol.range.end.min(next);
            next = symbol.range.start;
        }
        Self(symbols)
    }

    /// The symbol that holds an address, or else the gap between symbols that does.
    pub fn find(&self, address: u64) -> (Range<u64>, Option<&T>) {
        let after = self.0.partition_point(|s| s.range.start <= address);
        match self.0[..after].last() {
            Some(symbol) if address < symbol.range.end => {
                (symbol.range.clone(), Some(&symbol.value))
            }
            before => {
                let end = self.0.get(after).map_or(u64::MAX, |s| s.range.start);
                (before.map_or(0, |s| s.range.end)..end, None)
            }
        }
    }
}

/// The functions of one address space that were already reported.
#[derive(Default)]
pub struct Found(BTreeMap<u64, Function>);

impl Found {
    pub fn holds(&self, address: u64) -> bool {
        let before = self.0.range(..=address).next_back();
        before.is_some_and(|(_, function)| address < function.end)
    }

    pub fn add(&mut self, function: Function) -> Function {
        self.0.insert(function.start, function.clone());
        function
    }

    /// Other code has come to lie at these addresses.
    pub fn remove(&mut self, range: &Range<u64>) {
        self.0
            .retain(|_, function| function.end <= range.start || range.end <= function.start);
    }

    pub fn iter(&self) -> impl Iterator<Item = &Function> {
        self.0.values()
    }
}

/// A Rust or C++ symbol as its source spells it.
pub fn demangle(symbol: &str) -> String {
    let mut name = match rustc_demangle::try_demangle(symbol) {
        Ok(rust) => format!("{rust:#}"),
        // Without the prefix, a C function named `f` would pass for the type `float`.
        Err(_) => Some(symbol)
            .filter(|symbol| symbol.starts_with("_Z"))
            .and_then(|symbol| cpp_demangle::Symbol::new(symbol).ok())
            .and_then(|cpp| cpp.demangle(&Default::default()).ok())
            .unwrap_or_else(|| symbol.into()),
    };
    let end = (0..=MAX_NAME_BYTES).rfind(|&end| name.is_char_boundary(end));
    name.truncate(end.unwrap_or(0));
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_symbols_and_gaps() {
        let symbols = [(30..99, 'c'), (10..15, 'a'), (10..20, 'b'), (40..50, 'd')];
        let table = Table::new(symbols.map(|(range, value)| Symbol { range, value }).into());
        assert_eq!(table.find(9), (0..10, None));
        assert_eq!(table.find(14), (10..15, Some(&'a')));
        assert_eq!(table.find(15), (15..30, None));
        assert_eq!(table.find(39), (30..40, Some(&'c')));
        assert_eq!(table.find(50), (50..u64::MAX, None));
    }

    #[test]
    fn demangles_rust_and_cpp_but_not_c() {
        assert_eq!(demangle("_ZN4spin4main17h0123456789abcdefE"), "spin::main");
        assert_eq!(demangle("_ZN2ns4workEi"), "ns::work(int)");
        assert_eq!(demangle("f"), "f");
    }
}
