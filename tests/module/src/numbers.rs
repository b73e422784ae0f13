// SPDX-License-Identifier: GPL-2.0-only

//! Parsing and arithmetic, against the standard library's.

use crate::arithmetic::{divide, Decimal};
use crate::capture::cpu_set;
use crate::for_seeds;
use crate::parse::{self, Bad};

/// Numbers of every size, not only the huge ones that a uniform choice gives.
fn any_size(rng: &mut fastrand::Rng) -> u64 {
    rng.u64(..) >> rng.u32(..64)
}

#[test]
fn division_and_printing_agree_with_the_hosts() {
    for_seeds(5000, |rng| {
        let (dividend, divisor) = (any_size(rng), (any_size(rng) as u32).max(1));
        let wide = u64::from(divisor);
        assert_eq!(
            divide(dividend, divisor),
            (dividend / wide, dividend % wide)
        );
        assert_eq!(Decimal(dividend).to_string(), dividend.to_string());
    });
    assert_eq!(
        Decimal(1_000_000_000_000_000_001).to_string(),
        "1000000000000000001"
    );
    assert_eq!(divide(7, 0), (0, 7));
}

#[test]
fn numbers_are_read_however_they_are_typed() {
    for_seeds(2000, |rng| {
        let value = any_size(rng);
        let expected = u32::try_from(value).or(Err(Bad::Range));
        for text in [
            format!("{value}"),
            format!("00{value}\n"),
            format!(" {value:#x}\r\n"),
            format!("\t0X{value:X} "),
        ] {
            assert_eq!(parse::number(text.as_bytes()), expected, "{text:?}");
        }
        assert_eq!(
            parse::number(format!("-{value}").as_bytes()),
            Err(Bad::Range)
        );
    });
}

#[test]
fn junk_is_never_a_number() {
    for_seeds(5000, |rng| {
        let text: Vec<u8> = (0..rng.usize(..6))
            .map(|_| rng.choice(*b"019afx -+,.\n\0\xff").unwrap())
            .collect();
        let trimmed = String::from_utf8_lossy(text.trim_ascii());
        let unsigned = trimmed.strip_prefix('+').unwrap_or(&trimmed);
        let (digits, radix) = unsigned
            .strip_prefix("0x")
            .map_or((unsigned, 10), |hex| (hex, 16));
        let expected = u32::from_str_radix(digits, radix)
            .ok()
            .filter(|_| !digits.starts_with('+'));
        assert_eq!(parse::number(&text).ok(), expected, "{text:?}");
    });
}

#[test]
fn switches_take_whole_words_only() {
    for (text, expected) in [
        ("1\n", Ok(true)),
        (" OFF ", Ok(false)),
        ("Yes", Ok(true)),
        ("10", Err(Bad::Range)),
        ("yak", Err(Bad::Form)),
        ("", Err(Bad::Form)),
    ] {
        assert_eq!(parse::switch(text.as_bytes()), expected, "{text:?}");
    }
}

#[test]
fn cpu_lists_come_back_as_they_were_printed() {
    for_seeds(500, |rng| {
        let count = rng.u32(1..200);
        let cpus: Vec<u32> = (0..count)
            .filter(|&cpu| cpu == count - 1 || rng.bool())
            .collect();
        let mut text = String::new();
        cpu_set::write_list(&mut text, cpus.iter().copied()).unwrap();
        let set = parse::cpus(text.replace(',', " , ").as_bytes(), count).unwrap();
        assert_eq!(Vec::from_iter(cpu_set::members(&set)), cpus);
        assert_eq!(
            parse::cpus(text.as_bytes(), count - 1).err(),
            Some(Bad::Range)
        );
    });
}
