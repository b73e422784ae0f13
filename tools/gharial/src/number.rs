// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Numbers, for people.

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
