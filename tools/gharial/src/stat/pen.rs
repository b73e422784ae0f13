// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Writes `stat`'s lines. With `-I` there are thousands a second, and `write!` would cost several
//! times as much as all the rest of the work.
//!
//! Copies have a fixed length, so they need no call. They run past the end of the text, where the
//! next one overwrites the excess. Nothing here divides a 64-bit number or makes one from a float
//! unless it is huge, as either is a long call on a 32-bit core.

/// The most that the compiler copies without a call.
const BLOCK: usize = 4 * size_of::<usize>();
const MAX_SPACES: usize = 32;
const BILLION: u32 = 1_000_000_000;

/// A text that is written many times.
#[derive(Default)]
pub struct Phrase {
    /// Only `..len` is text.
    buffer: Vec<u8>,
    len: usize,
    /// The start of `buffer`, which for most phrases is all of the text.
    start: [u8; BLOCK],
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
        self.len = Pen::write(&mut self.buffer, 0, room, write);
        self.start.copy_from_slice(&self.buffer[..BLOCK]);
    }
}

/// A phrase that is written anew only when what it says has changed.
pub struct Cached<K> {
    key: K,
    phrase: Phrase,
}

impl<K: PartialEq> Cached<K> {
    /// `never` is a key that nobody will ask for.
    pub fn new(never: K) -> Self {
        Self {
            key: never,
            phrase: Phrase::default(),
        }
    }

    #[inline(always)]
    pub fn get(&mut self, key: K, room: usize, write: impl FnOnce(Pen) -> Pen) -> &Phrase {
        if self.key != key {
            self.key = key;
            self.renew(room, write);
        }
        &self.phrase
    }

    #[cold]
    #[inline(never)]
    fn renew(&mut self, room: usize, write: impl FnOnce(Pen) -> Pen) {
        self.phrase.write(room, write);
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

/// The rest of a buffer. It is passed by value so that it stays in registers.
pub struct Pen<'a>(&'a mut [u8]);

impl Pen<'_> {
    /// Writes at most `room` bytes from `start` on, and returns where they end.
    #[inline(always)]
    pub fn write(
        buffer: &mut Vec<u8>,
        start: usize,
        room: usize,
        write: impl FnOnce(Pen) -> Pen,
    ) -> usize {
        let needed = start + room + MAX_SPACES.max(BLOCK);
        if buffer.len() < needed {
            buffer.resize(needed, 0);
        }
        buffer.len() - write(Pen(&mut buffer[start..])).0.len()
    }

    #[inline(always)]
    pub fn put(self, text: impl AsRef<[u8]>) -> Self {
        self.put_start(text.as_ref(), text.as_ref().len())
    }

    /// Keeps only the first `len` bytes.
    #[inline(always)]
    fn put_start(self, text: &[u8], len: usize) -> Self {
        self.0[..text.len()].copy_from_slice(text);
        Self(&mut self.0[len..])
    }

    #[inline(always)]
    pub fn phrase(self, phrase: &Phrase) -> Self {
        match phrase.len <= BLOCK {
            true => self.put_start(&phrase.start, phrase.len),
            false => self.long_phrase(phrase),
        }
    }

    /// Cold only so that the call does not cost the short ones their registers.
    #[cold]
    #[inline(never)]
    fn long_phrase(self, phrase: &Phrase) -> Self {
        self.put(&phrase.buffer[..phrase.len])
    }

    /// At most [`MAX_SPACES`].
    #[inline(always)]
    pub fn spaces(self, count: usize) -> Self {
        self.put_start(&[b' '; MAX_SPACES], count)
    }

    /// The digits that a number below 1,000 needs.
    #[inline(always)]
    fn first_group(self, value: u32) -> Self {
        let digits = &DIGITS[value as usize][1];
        self.put_start(digits, usize::from(digits[3] % 4))
    }

    /// Three digits of a number below 1,000.
    #[inline(always)]
    fn group<const GROUPED: bool>(self, value: u32) -> Self {
        match GROUPED {
            true => self.group_after(b',', value),
            false => self.put_start(&DIGITS[value as usize][0], 3),
        }
    }

    /// The same after a mark, all in one word.
    #[inline(always)]
    fn group_after(self, mark: u8, value: u32) -> Self {
        let digits = u32::from_le_bytes(DIGITS[value as usize][0]);
        self.put(((digits << 8) | u32::from(mark)).to_le_bytes())
    }

    /// Nine digits of a number below a billion.
    #[inline(always)]
    fn three_groups<const GROUPED: bool>(self, value: u32) -> Self {
        self.group::<GROUPED>(value / 1_000_000)
            .group::<GROUPED>(value / 1000 % 1000)
            .group::<GROUPED>(value % 1000)
    }

    /// With commas between thousands, if `GROUPED`.
    #[inline(always)]
    pub fn number<const GROUPED: bool>(self, value: u64) -> Self {
        match u32::try_from(value) {
            Ok(n @ 0..1000) => self.first_group(n),
            Ok(n @ 0..1_000_000) => self.first_group(n / 1000).group::<GROUPED>(n % 1000),
            Ok(n @ 0..BILLION) => self
                .first_group(n / 1_000_000)
                .group::<GROUPED>(n / 1000 % 1000)
                .group::<GROUPED>(n % 1000),
            _ => self.large::<GROUPED>(value),
        }
    }

    #[cold]
    #[inline(never)]
    fn large<const GROUPED: bool>(self, value: u64) -> Self {
        let (billions, rest) = billions(value);
        self.number::<GROUPED>(billions)
            .three_groups::<GROUPED>(rest)
    }

    /// What comes before the point, with spaces in front up to `width` digits.
    #[inline(always)]
    fn whole(self, value: u64, width: usize) -> Self {
        let pen = match width {
            0 => self,
            _ => self.spaces(width.saturating_sub(digits(value))),
        };
        pen.number::<false>(value)
    }

    /// With three decimals.
    #[inline(always)]
    pub fn decimal(self, value: f64, width: usize) -> Self {
        match (value * 1000.0 + 0.5) as u32 {
            u32::MAX => self.large_decimal(value, width),
            thousandths => self
                .whole((thousandths / 1000).into(), width)
                .group_after(b'.', thousandths % 1000),
        }
    }

    #[cold]
    fn large_decimal(self, value: f64, width: usize) -> Self {
        self.whole(value as u64, width)
            .group_after(b'.', (value.fract() * 1000.0) as u32)
    }

    /// With two decimals.
    pub fn hundredths(self, value: u32) -> Self {
        let decimals = &DIGITS[value as usize % 100][0][1..3];
        self.whole((value / 100).into(), 0).put(".").put(decimals)
    }

    /// With nine decimals.
    #[inline(always)]
    pub fn seconds(self, ns: u64, width: usize) -> Self {
        let (whole, part) = billions(ns);
        self.whole(whole, width)
            .put(".")
            .three_groups::<false>(part)
    }
}

/// The quotient and remainder by a billion, which is 2^9 times 5^9. The compiler multiplies by the
/// reciprocal like this only on 64-bit cores.
#[inline(always)]
fn billions(value: u64) -> (u64, u32) {
    const SHIFT: u32 = 75;
    const RECIPROCAL: u128 = (1_u128 << SHIFT).div_ceil(5_u128.pow(9));
    let quotient = ((u128::from(value >> 9) * RECIPROCAL) >> SHIFT) as u64;
    (quotient, (value - quotient * u64::from(BILLION)) as u32)
}

#[inline(always)]
pub fn digits(value: u64) -> usize {
    match u32::try_from(value) {
        Ok(0..10) => 1,
        Ok(small) => small.ilog10() as usize + 1,
        Err(_) => value.ilog10() as usize + 1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(write: impl FnOnce(Pen) -> Pen) -> String {
        let mut buffer = Vec::new();
        let length = Pen::write(&mut buffer, 0, 100, write);
        String::from_utf8(buffer[..length].into()).unwrap()
    }

    #[test]
    fn billions_are_right_on_both_sides_of_each_step() {
        let (mut random, billion) = (fastrand::Rng::with_seed(10), u64::from(BILLION));
        for _ in 0..20_000 {
            let step = (random.u64(..) >> random.u32(..34)) / billion * billion;
            for n in [step, step.wrapping_sub(1)] {
                assert_eq!(billions(n), (n / billion, (n % billion) as u32));
            }
        }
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
            let small = n as u32;
            assert_eq!(
                written(|pen| pen.hundredths(small)),
                format!("{}.{:02}", small / 100, small % 100)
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
