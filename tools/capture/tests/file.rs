// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Capture files: whole, cut off and damaged.

use std::io::{self, Write};

use gharial_capture::abi::{Kind, Reason};
use gharial_capture::{printable, Ending, Error, Interval, Owners, Reader, Sink, Writer};
use gharial_capture::{Function, Functions, Pc};
use gharial_synthetic::{eventful, file, info, Stream, Who};

/// The stream, end, key and value of each exact delta.
#[derive(Default)]
struct Exact(Vec<(u32, u64, u16, u64)>);

impl Sink for Exact {
    fn interval(&mut self, interval: &Interval<'_>, _: &Owners) {
        let exact = |(key, count): (_, Result<_, _>)| {
            Some((interval.stream, interval.end_ns, key, count.ok()?))
        };
        self.0.extend(interval.counts().filter_map(exact));
    }
}

fn read(bytes: &[u8]) -> Result<(Ending, Exact), Error> {
    let mut exact = Exact::default();
    Ok((Reader::new(bytes)?.read(&mut exact)?, exact))
}

#[test]
fn a_long_wrapped_ring_survives_a_slow_pipe() {
    struct Slow(Vec<u8>);
    impl Write for Slow {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.write(&bytes[..bytes.len().min(999)])
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let (mut stream, info) = (Stream::started(7), info(1, 0, &["e"; 7]));
    for _ in 0..70_000 {
        stream.run(1000, &[3; 7]).sample(Kind::Tick, Who::IDLE);
    }
    stream.layout(Reason::Guard, Who::IDLE);
    let mut writer = Writer::new(Slow(Vec::new()), &info).unwrap();
    writer
        .data(0, stream.words.split_at(300_001).into())
        .unwrap();
    let Slow(bytes) = writer.finish().unwrap();

    assert!(bytes.len() < 70_000 * 36 + 2000);
    assert_eq!(Reader::new(&bytes[..]).unwrap().info(), &info);
    let (ending, Exact(deltas)) = read(&bytes).unwrap();
    assert_eq!((ending, deltas.len()), (Ending::Whole, 490_000));
    assert!(deltas.iter().all(|delta| delta.3 == 3));
}

#[test]
fn a_file_cut_anywhere_opens_up_to_its_last_whole_block() {
    let whole = eventful();
    let (_, Exact(all)) = read(&whole).unwrap();
    let first_block = 28 + 4 * usize::from(u16::from_le_bytes([whole[20], whole[21]]));
    let mut most = 0;
    for length in 0..whole.len() {
        for zeros in [0, 5000] {
            let cut = [&whole[..length], &vec![0; zeros]].concat();
            if length < first_block {
                assert!(read(&cut).is_err());
                continue;
            }
            let (ending, Exact(some)) = read(&cut).unwrap();
            assert!(matches!(ending, Ending::CutOff(_)), "{length} + {zeros}");
            // A cut splits the interval that runs through the last layout.
            assert!(some
                .iter()
                .all(|delta| all.contains(delta) || delta.1 % 100_000_000 == 0));
            most = most.max(some.len());
        }
    }
    assert_eq!(most, all.len());
}

#[test]
fn no_flipped_bit_goes_unnoticed() {
    let (mut bytes, mut random) = (eventful(), fastrand::Rng::with_seed(1));
    for index in 0..bytes.len() {
        let bit = 1 << random.u8(..8);
        bytes[index] ^= bit;
        assert!(
            !matches!(read(&bytes), Ok((Ending::Whole, _))),
            "byte {index}"
        );
        bytes[index] ^= bit;
    }
}

#[test]
fn refusals_name_their_cause() {
    let message = |bytes: &[u8]| read(bytes).err().unwrap().to_string();
    assert!(message(b"").contains("not a capture"));
    assert!(message(b"PERFILE2 and so on").contains("not a capture"));
    assert!(message(b"GHARIAL\0\x02\0\0\0").contains("format 2"));
    assert!(message(&eventful().repeat(2)).contains("follows its end"));
    let words = || Stream::started(2).words;
    assert!(message(&file(&info(1, 0, &["a"]), &[], &[words()])).contains("stray key"));
    assert!(
        message(&file(&info(1, 0, &["a", "b"]), &[], &[words(), words()])).contains("no stream 1")
    );
    assert!(message(&file(&info(5000, 0, &[]), &[], &[])).contains("CPUs"));
}

#[test]
fn printable_text_has_no_controls_and_stays_as_it_is() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..5000 {
        let mut bytes = [0; 8];
        random.fill(&mut bytes);
        let text = printable(&bytes);
        assert!(!text.contains(char::is_control), "{text:?}");
        assert_eq!(printable(text.as_bytes()), text);
    }
}

#[test]
fn a_later_function_replaces_those_that_it_overlaps() {
    struct Check(Functions, [Option<u8>; 64]);
    impl Sink for Check {
        fn interval(&mut self, interval: &Interval<'_>, owners: &Owners) {
            for (address, wanted) in (0..).zip(self.1) {
                let location = self.0.locate(
                    Pc {
                        address,
                        user: false,
                    },
                    interval.task(owners),
                    owners,
                );
                assert_eq!(
                    self.0.symbols()[self.0.find(location)].name.parse().ok(),
                    wanted
                );
            }
        }
    }
    let mut random = fastrand::Rng::with_seed(1);
    let (mut check, mut stream) = (Check(Functions::default(), [None; 64]), Stream::started(0));
    let capture = file(
        &info(1, 0, &[]),
        &[],
        &[stream.layout(Reason::Stop, Who::IDLE).words.clone()],
    );
    for number in 0..=255 {
        let start = random.usize(..56);
        let range = start..start + random.usize(1..8);
        let covered = check.1[range.clone()].to_vec();
        check.1 = check.1.map(|old| old.filter(|_| !covered.contains(&old)));
        check.1[range.clone()].fill(Some(number));
        check.0.add(Function {
            process: None,
            start: range.start as u64,
            end: range.end as u64,
            name: number.to_string(),
            object: String::new(),
        });
        Reader::new(&capture[..]).unwrap().read(&mut check).unwrap();
    }
}
