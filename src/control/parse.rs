// SPDX-License-Identifier: GPL-2.0-only

//! Reading what people write to the control files.

use crate::capture::cpu_set::{
    self,
    CpuSet, //
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bad {
    /// It is not of the kind that was wanted.
    Form,
    /// It is negative or too large.
    Range,
}

/// Decimal or `0x` hex. A leading zero is not octal.
pub(crate) fn number(text: &[u8]) -> Result<u32, Bad> {
    let (negative, text) = match text.trim_ascii() {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] | rest => (false, rest),
    };
    let (radix, digits) = match text {
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        digits => (10, digits),
    };
    let mut value = Some(0u32).filter(|_| !negative);
    for &digit in digits {
        let digit = char::from(digit).to_digit(radix).ok_or(Bad::Form)?;
        value = value.and_then(|value| value.checked_mul(radix)?.checked_add(digit));
    }
    if digits.is_empty() {
        return Err(Bad::Form);
    }
    value.ok_or(Bad::Range)
}

/// Whether the text is this word.
pub(crate) fn is(text: &[u8], word: &str) -> bool {
    text.trim_ascii().eq_ignore_ascii_case(word.as_bytes())
}

/// On or off. `kstrtobool` reads one letter, and would take `10` and `yak` for yes.
pub(crate) fn switch(text: &[u8]) -> Result<bool, Bad> {
    let any_of = |words: [&str; 4]| words.iter().any(|word| is(text, word));
    match number(text) {
        Ok(value @ (0 | 1)) => Ok(value == 1),
        Ok(_) | Err(Bad::Range) => Err(Bad::Range),
        Err(_) if any_of(["on", "yes", "y", "true"]) => Ok(true),
        Err(_) if any_of(["off", "no", "n", "false"]) => Ok(false),
        Err(bad) => Err(bad),
    }
}

/// A list such as `0-2,5` of CPUs below `count`. `all` gives the empty set.
pub(crate) fn cpus(text: &[u8], count: u32) -> Result<CpuSet, Bad> {
    let mut set = cpu_set::EMPTY;
    if is(text, "all") {
        return Ok(set);
    }
    for item in text.split(|&byte| byte == b',') {
        let mut ends = item.splitn(2, |&byte| byte == b'-').map(number);
        let first = ends.next().unwrap_or(Err(Bad::Form))?;
        let last = ends.next().unwrap_or(Ok(first))?;
        if first > last {
            return Err(Bad::Form);
        }
        if last >= count {
            return Err(Bad::Range);
        }
        (first..=last).for_each(|cpu| cpu_set::insert(&mut set, cpu));
    }
    Ok(set)
}
