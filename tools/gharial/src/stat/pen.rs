// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Writes `stat`'s lines. With `-I` there are thousands a second, and `write!` would cost several
//! times as much as all the rest of the work.
//!
//! Copies have a fixed length, so they need no call. They run past the end of the text, where the
//! next one overwrites the excess.

const BLOCK: usize = 32;

/// A text that is written many times.
#[derive(Default)]
pub struct Phrase {
    blocks: Vec<[u8; BLOCK]>,
    pub len: usize,
}

impl Phrase {
    pub fn new(text: &str) -> Self {
        let mut phrase = Self::default();
        phrase.write(text.len(), |pen| pen.put(text));
        phrase
    }

    /// Replaces it with at most `room` bytes.
    #[inline(always)]
    pub fn write(&mut self, room: usize, write: impl FnOnce(Pen) -> Pen) {
        self.blocks.resize(room / BLOCK + 2, [0; BLOCK]);
        self.len = write(Pen::new(self.blocks.as_flattened_mut(), 0)).at;
    }
}

/// For each number below 1,000: its three digits; and those that it needs, then how many they are.
static DIGITS: [[[u8; 4]; 2]; 1000] = {
    let mut table = [[[0; 4]; 2]; 1000];
    let mut value = 0;
    while value < 1000 {
        let [a, b, c] = [
            b'0' + (value / 100) as u8,
            b'0' + (value / 10 % 10) as u8,
            b'0' + (value % 10) as u8,
        ];
        let needed = match value {
            0..10 => [c, 0, 0, 1],
            10..100 => [b, c, 0, 2],
            _ => [a, b, c, 3],
        };
        table[value] = [[a, b, c, 0], needed];
        value += 1;
    }
    table
};

/// A place in a buffer, which must have [`Pen::SLACK`] bytes more than are written. It is passed by
/// value so that it stays in registers.
pub struct Pen<'a> {
    buffer: &'a mut [u8],
    pub at: usize,
}

impl<'a> Pen<'a> {
    pub const SLACK: usize = BLOCK;

    #[inline(always)]
    pub fn new(buffer: &'a mut [u8], at: usize) -> Self {
        Self { buffer, at }
    }

    #[inline(always)]
    pub fn put(self, text: impl AsRef<[u8]>) -> Self {
        self.put_start(text.as_ref(), text.as_ref().len())
    }

    /// Keeps only the first `len` bytes.
    #[inline(always)]
    fn put_start(mut self, text: &[u8], len: usize) -> Self {
        self.buffer[self.at..][..text.len()].copy_from_slice(text);
        self.at += len;
        self
    }

    #[inline(always)]
    pub fn phrase(self, phrase: &Phrase) -> Self {
        match phrase.len <= BLOCK {
            true => self.put_start(&phrase.blocks[0], phrase.len),
            false => self.put(&phrase.blocks.as_flattened()[..phrase.len]),
        }
    }

    /// At most 32.
    #[inline(always)]
    pub fn spaces(self, count: usize) -> Self {
        self.put_start(&[b' '; BLOCK], count)
    }

    /// Three digits of a number below 1,000.
    #[inline(always)]
    fn group(self, value: u32) -> Self {
        self.put_start(&DIGITS[value as usize][0], 3)
    }

    /// With commas between thousands, if `GROUPED`.
    #[inline(always)]
    pub fn number<const GROUPED: bool>(self, value: u64) -> Self {
        let first = |pen: Self, value: u32| {
            let digits = &DIGITS[value as usize][1];
            pen.put_start(digits, digits[3].into())
        };
        let next = |pen: Self, value| if GROUPED { pen.put(",") } else { pen }.group(value);
        // A 64-bit division is slow on 32-bit cores.
        match u32::try_from(value) {
            Ok(n @ 0..1000) => first(self, n),
            Ok(n @ 0..1_000_000) => next(first(self, n / 1000), n % 1000),
            Ok(n @ 0..1_000_000_000) => {
                next(next(first(self, n / 1_000_000), n / 1000 % 1000), n % 1000)
            }
            _ => Self {
                at: Self::large::<GROUPED>(self.buffer, self.at, value),
                ..self
            },
        }
    }

    #[inline(never)]
    fn large<const GROUPED: bool>(buffer: &mut [u8], at: usize, value: u64) -> usize {
        let pen = Pen::new(buffer, at).number::<GROUPED>(value / 1000);
        if GROUPED { pen.put(",") } else { pen }
            .group((value % 1000) as u32)
            .at
    }

    /// With three decimals, and spaces in front up to `width` digits before the point.
    #[inline(always)]
    pub fn decimal(self, value: f64, width: usize) -> Self {
        let (whole, part) = match u32::try_from((value * 1000.0 + 0.5) as u64) {
            Ok(thousandths) => ((thousandths / 1000).into(), thousandths % 1000),
            Err(_) => (value as u64, (value.fract() * 1000.0) as u32),
        };
        let pen = if width == 0 {
            self
        } else {
            self.spaces(width.saturating_sub(digits(whole)))
        };
        pen.number::<false>(whole).put(".").group(part)
    }

    /// With two decimals.
    pub fn hundredths(self, value: u64) -> Self {
        let decimals = &DIGITS[(value % 100) as usize][0][1..3];
        self.number::<false>(value / 100).put(".").put(decimals)
    }

    /// With nine decimals, and spaces in front up to `width` digits before the point.
    #[inline(always)]
    pub fn seconds(self, ns: u64, width: usize) -> Self {
        let (whole, part) = (ns / 1_000_000_000, (ns % 1_000_000_000) as u32);
        let pen = self
            .spaces(width.saturating_sub(digits(whole)))
            .number::<false>(whole)
            .put(".");
        pen.group(part / 1_000_000)
            .group(part / 1000 % 1000)
            .group(part % 1000)
    }
}

#[inline(always)]
pub fn digits(value: u64) -> usize {
    match value {
        0..10 => 1,
        _ => value.ilog10() as usize + 1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(write: impl FnOnce(Pen) -> Pen) -> String {
        let mut buffer = [b'?'; 200];
        let length = write(Pen::new(&mut buffer, 0)).at;
        String::from_utf8(buffer[..length].into()).unwrap()
    }

    #[test]
    fn agrees_with_format() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..5000 {
            let n = random.u64(..) >> random.u32(..64);
            assert_eq!(written(|pen| pen.number::<false>(n)), n.to_string());
            assert_eq!(
                written(|pen| pen.number::<true>(n)),
                crate::number::grouped(n)
            );
            assert_eq!(
                written(|pen| pen.hundredths(n)),
                format!("{}.{:02}", n / 100, n % 100)
            );
            let seconds = format!("{:6}.{:09}", n / 1_000_000_000, n % 1_000_000_000);
            assert_eq!(written(|pen| pen.seconds(n, 6)), seconds);
            let eighths = (n >> 20) as f64 / 8.0;
            assert_eq!(
                written(|pen| pen.decimal(eighths, 4)),
                format!("{eighths:8.3}")
            );
            let text: String = (0..random.usize(..80))
                .map(|_| random.alphabetic())
                .collect();
            assert_eq!(
                written(|pen| pen.phrase(&Phrase::new(&text)).put("!")),
                text + "!"
            );
        }
    }
}
