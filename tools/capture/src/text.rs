// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Users' text, from a record to a terminal.

use std::fmt::Write;

/// A record's text, up to the zeros that pad it.
pub fn unpadded(text: &[u8]) -> &[u8] {
    text.split(|&byte| byte == 0).next().unwrap_or(text)
}

/// Makes users' text, such as a task's name, safe to print on one line of a terminal.
///
/// Bytes that are not UTF-8 become `\xff`; control characters, and those that reorder or break a
/// line, become `\x1b` or `\u{202e}`. All else is kept.
pub fn printable(text: &[u8]) -> String {
    let mut safe = String::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        let plain = chunk
            .valid()
            .bytes()
            .take_while(|byte| matches!(byte, b' '..=b'~'));
        let (plain, rest) = chunk.valid().split_at(plain.count());
        safe.push_str(plain);
        for c in rest.chars() {
            match c {
                '\0'..='\x1f' | '\x7f' => write!(safe, "\\x{:02x}", c as u8).unwrap(),
                '\u{80}'..='\u{9f}'
                | '\u{61c}'
                | '\u{200e}'
                | '\u{200f}'
                | '\u{2028}'..='\u{202e}'
                | '\u{2066}'..='\u{2069}' => safe.extend(c.escape_unicode()),
                _ => safe.push(c),
            }
        }
        for byte in chunk.invalid() {
            write!(safe, "\\x{byte:02x}").unwrap();
        }
    }
    safe
}
