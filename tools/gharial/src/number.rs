// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Numbers as text. `stat -I` prints thousands of lines a second, and `format!` would cost
//! several times as much as all the rest of its work.

/// A number's text, built from the right, with spaces before it.
pub struct Number {
    /// The text ends in the middle, so that a copy of fixed length can begin anywhere in it.
    bytes: [u8; 2 * Self::SIZE],
    start: usize,
}

/// For each number below 1,000, a comma and three digits; and its digits after spaces.
static GROUPS: [[[u8; 4]; 2]; 1000] = {
    let mut groups = [[*b",000", *b"   0"]; 1000];
    let mut value = 0;
    while value < 1000 {
        let (mut rest, mut place) = (value, 3);
        while rest > 0 {
            let digit = b'0' + (rest % 10) as u8;
            (groups[value][0][place], groups[value][1][place]) = (digit, digit);
            (rest, place) = (rest / 10, place - 1);
        }
        value += 1;
    }
    groups
};

impl Number {
    const SIZE: usize = 32;

    /// `value` in thousandths to the power of `FRACTION`, with commas between thousands if
    /// `GROUPED`.
    #[inline(always)]
    pub fn new<const FRACTION: usize, const GROUPED: bool>(mut value: u64) -> Self {
        let mut bytes = [b' '; 2 * Self::SIZE];
        let mut end = Self::SIZE;
        let mut place = |end: usize, text| {
            bytes[(end - 4) % Self::SIZE..][..4].copy_from_slice(text);
        };
        for _ in 0..FRACTION {
            place(end, &GROUPS[split_off_group(&mut value)][0]);
            end -= 3;
        }
        if FRACTION > 0 {
            place(end, b"   .");
            end -= 1;
        }
        while value >= 1000 {
            place(end, &GROUPS[split_off_group(&mut value)][0]);
            end -= 3 + usize::from(GROUPED);
        }
        place(end, &GROUPS[value as usize][1]);
        let start = end - 1 - usize::from(value >= 10) - usize::from(value >= 100);
        Self { bytes, start }
    }

    /// Puts a character in front.
    #[inline(always)]
    pub fn prefix(&mut self, byte: u8) {
        self.start -= 1;
        self.bytes[self.start % Self::SIZE] = byte;
    }

    /// Appends the text, with spaces in front up to `width`.
    #[inline(always)]
    pub fn append_to(&self, text: &mut Vec<u8>, width: usize) {
        let start = self.start.min(Self::SIZE - width) % Self::SIZE;
        let length = text.len() + Self::SIZE - start;
        let whole = self.bytes[start..].first_chunk::<{ Self::SIZE }>();
        text.extend_from_slice(whole.expect("the text ends in the middle"));
        text.truncate(length);
    }
}

/// Takes the last three digits off.
#[inline(always)]
fn split_off_group(value: &mut u64) -> usize {
    // A 64-bit division is slow on 32-bit cores.
    let rest = match u32::try_from(*value) {
        Ok(small) if cfg!(target_pointer_width = "32") => (small / 1000).into(),
        _ => *value / 1000,
    };
    ((std::mem::replace(value, rest) - rest * 1000) as usize).min(999)
}

impl std::fmt::Display for Number {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.pad(&String::from_utf8_lossy(
            &self.bytes[self.start..Self::SIZE],
        ))
    }
}

/// With commas between thousands.
pub fn grouped(value: u64) -> Number {
    Number::new::<0, true>(value)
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
    fn agrees_with_format() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..5000 {
            let value = random.u64(..) >> random.u32(..64);
            let seconds = format!("{}.{:09}", value / 1_000_000_000, value % 1_000_000_000);
            let mut line = b"at".to_vec();
            Number::new::<3, false>(value).append_to(&mut line, 15);
            assert_eq!(line, format!("at{seconds:>15}").as_bytes());
            assert_eq!(
                Number::new::<0, false>(value).to_string(),
                value.to_string()
            );
            let text = grouped(value).to_string();
            assert_eq!(text.replace(',', ""), value.to_string());
            assert!(text.split(',').skip(1).all(|group| group.len() == 3));
            assert!(matches!(text.split(',').next().unwrap().len(), 1..=3));
        }
    }

    #[test]
    fn short_numbers_keep_three_digits() {
        let texts = [0.0, 999.4, 999.6, 12_340.0, 99.96e6].map(short);
        assert_eq!(texts, ["0 ", "999 ", "1.00 k", "12.3 k", "100 M"]);
    }
}
