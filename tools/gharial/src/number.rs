// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Numbers: their conversions, and their spellings for people.

/// The same as `value as f64`, which on a 32-bit core is a long call.
#[inline(always)]
pub fn float(value: u64) -> f64 {
    match cfg!(target_pointer_width = "32") {
        true => by_halves(value),
        false => value as f64,
    }
}

#[inline(always)]
fn by_halves(value: u64) -> f64 {
    f64::from((value >> 32) as u32) * (1_u64 << 32) as f64 + f64::from(value as u32)
}

/// Estimates the count in `time_ns` from the count in a part of it.
#[cold]
pub fn scaled(count: u64, counted_ns: u64, time_ns: u64) -> u64 {
    (float(count) * float(time_ns) / float(counted_ns)).round() as u64
}

/// With commas between thousands.
pub fn grouped(value: u64) -> String {
    match value {
        0..1000 => value.to_string(),
        _ => format!("{},{:03}", grouped(value / 1000), value % 1000),
    }
}

/// Three digits and a prefix, such as `12.3 M`.
pub fn short(mut value: f64) -> String {
    let mut prefixes = ["k", "M", "G", "T"].into_iter();
    let mut prefix = "";
    while let (true, Some(next)) = (value >= 999.5, prefixes.next()) {
        (value, prefix) = (value / 1e3, next);
    }
    let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
    format!(
        "{value:.*} {prefix}",
        if prefix.is_empty() { 0 } else { decimals }
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_round_as_a_cast_does() {
        let mut random = fastrand::Rng::with_seed(11);
        for _ in 0..20_000 {
            let value = random.u64(..) >> random.u32(..64);
            assert_eq!(by_halves(value), value as f64);
        }
    }

    #[test]
    fn commas_part_the_thousands() {
        assert_eq!(
            [0, 999, 1000, 12_003_004].map(grouped),
            ["0", "999", "1,000", "12,003,004"]
        );
    }

    #[test]
    fn short_numbers_keep_three_digits() {
        let texts = [0.0, 999.4, 999.6, 12_340.0, 99.96e6].map(short);
        assert_eq!(texts, ["0 ", "999 ", "1.00 k", "12.3 k", "100 M"]);
    }
}
