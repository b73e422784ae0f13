// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Numbers as text. `stat -I` prints thousands of lines a second, and `format!` would cost
//! several times as much as all the rest of its work.

/// A number's text, built from the right, with spaces before it.
pub struct Number {
    bytes: [u8; Self::SIZE],
    start: usize,
}

impl Number {
    const SIZE: usize = 32;

    /// `value` divided by 10 to the power of `DECIMALS`, with commas between thousands if `GROUPED`.
    #[inline]
    pub fn new<const DECIMALS: usize, const GROUPED: bool>(mut value: u64) -> Self {
        let mut number = Self {
            bytes: [b' '; Self::SIZE],
            start: Self::SIZE,
        };
        for _ in 0..DECIMALS {
            number.push_digit(&mut value);
        }
        if DECIMALS > 0 {
            number.push(b'.');
        }
        loop {
            for _ in 0..3 {
                number.push_digit(&mut value);
                if value == 0 {
                    return number;
                }
            }
            if GROUPED {
                number.push(b',');
            }
        }
    }

    #[inline(always)]
    fn push_digit(&mut self, value: &mut u64) {
        // A 64-bit division is slow on 32-bit cores.
        let rest = match u32::try_from(*value) {
            Ok(small) if cfg!(target_pointer_width = "32") => (small / 10).into(),
            _ => *value / 10,
        };
        self.push(b'0' + (*value - rest * 10) as u8);
        *value = rest;
    }

    /// Puts a character in front.
    #[inline(always)]
    pub fn push(&mut self, byte: u8) {
        self.start -= 1;
        self.bytes[self.start % Self::SIZE] = byte;
    }

    /// The text, with spaces in front up to `width`.
    #[inline]
    pub fn padded(&self, width: usize) -> &[u8] {
        &self.bytes[self.start.min(Self::SIZE - width)..]
    }
}

impl std::fmt::Display for Number {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.pad(&String::from_utf8_lossy(self.padded(0)))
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
            assert_eq!(
                Number::new::<9, false>(value).padded(15),
                format!("{seconds:>15}").as_bytes()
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
