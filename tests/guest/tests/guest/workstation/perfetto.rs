// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `export --format perfetto`, against the schema in PyPI's `perfetto` package.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::{gharial, output};

const PACKAGE: &str = "perfetto==0.60.0";
const MODULE: &str = "perfetto/protos/perfetto/trace/perfetto_trace_pb2.py";

/// The package's generated module, fetched once.
fn module() -> String {
    let cache = PathBuf::from(std::env::var_os("GHARIAL_CACHE").expect("run by scripts/test"));
    let cached = cache.join(format!("{PACKAGE}.schema"));
    if !cached.exists() {
        let folder = TempDir::new_in(&cache).unwrap();
        let install = [
            "install",
            "--quiet",
            "--no-deps",
            "--no-compile",
            "--only-binary=:all:",
        ];
        output(
            Command::new("pip")
                .args(install)
                .arg("--target")
                .arg(folder.path())
                .arg(PACKAGE),
        );
        fs::rename(folder.path().join(MODULE), &cached).unwrap();
    }
    fs::read_to_string(cached).unwrap()
}

/// The module holds the schema as a bytes literal. This is it as a `FileDescriptorSet`.
fn descriptor_set() -> Vec<u8> {
    let module = module();
    let mut literal = module.split_once("AddSerializedFile(b'").unwrap().1.bytes();
    let mut next = || literal.next().unwrap();
    let mut file = Vec::new();
    loop {
        file.push(match next() {
            b'\'' => break,
            b'\\' => match next() {
                b'x' => {
                    u8::from_str_radix(&String::from_utf8_lossy(&[next(), next()]), 16).unwrap()
                }
                b'n' => b'\n',
                b'r' => b'\r',
                b't' => b'\t',
                other => other,
            },
            other => other,
        });
    }
    // Field 1, and its length in four 7-bit digits.
    let digit = |shift: u32| (file.len() >> shift) as u8 & 0x7f | if shift < 21 { 0x80 } else { 0 };
    [&[0x0a][..], &[0, 7, 14, 21].map(digit), &file].concat()
}

/// Each packet in protobuf's text form, on one line.
fn packets(capture: &Path, folder: &Path) -> Vec<String> {
    fs::write(folder.join("schema"), descriptor_set()).unwrap();
    fs::write(
        folder.join("trace"),
        gharial("export --format perfetto", capture),
    )
    .unwrap();
    let text = output(
        Command::new("protoc")
            .args([
                "--descriptor_set_in=schema",
                "--decode=perfetto.protos.Trace",
            ])
            .current_dir(folder)
            .stdin(File::open(folder.join("trace")).unwrap()),
    );
    let text = String::from_utf8(text).unwrap();
    // protoc prints a field by number if the schema lacks it, or has another type for it.
    let unknown = text
        .lines()
        .find(|line| line.trim().starts_with(|c: char| c.is_ascii_digit()));
    assert_eq!(unknown, None);
    let squeeze = |packet: &str| packet.split_whitespace().collect::<Vec<_>>().join(" ");
    text.split("packet {\n").skip(1).map(squeeze).collect()
}

fn number(packet: &str, field: &str) -> Option<u64> {
    packet
        .split_once(&format!(" {field}: "))?
        .1
        .split(' ')
        .next()?
        .parse()
        .ok()
}

#[test]
fn has_counter_tracks_slices_and_clocks() {
    let folder = TempDir::new().unwrap();
    let capture = folder.path().join("capture");
    fs::write(&capture, gharial_synthetic::eventful()).unwrap();
    let packets = packets(&capture, folder.path());
    let find = |parts: &[&str]| {
        let found = packets
            .iter()
            .find(|p| parts.iter().all(|part| p.contains(part)));
        found.unwrap_or_else(|| panic!("no {parts:?} in {packets:#?}"))
    };
    find(&[
        "clock_snapshot",
        "clock_id: 3 timestamp: 100000000000 ",
        "clock_id: 6 timestamp: 100000000007 ",
    ]);
    let track = |cpu: &str, name: &str| {
        let group = number(find(&[&format!("name: \"CPU {cpu}\"")]), "uuid").unwrap();
        let track = find(&[&format!("name: \"{name}\" parent_uuid: {group} ")]);
        format!("track_uuid: {} ", number(track, "uuid").unwrap())
    };
    find(&["name: \"cycles\"", "counter {"]);
    find(&[
        &track("0", "cycles"),
        "timestamp: 100150000000 ",
        "TYPE_COUNTER",
        "value: 250000 ",
    ]);
    find(&[
        &track("0", "Tasks"),
        "timestamp: 100000000000 ",
        "TYPE_SLICE_BEGIN",
        "\"worker\"",
        "uint_value: 7 ",
    ]);
    find(&[
        &track("0", "Tasks"),
        "timestamp: 100200000000 ",
        "TYPE_SLICE_END",
    ]);
    find(&[
        &track("0", "Interrupts"),
        "timestamp: 100150000000 ",
        "\"slow-device\"",
    ]);
    find(&[
        &track("0", "Markers"),
        "TYPE_INSTANT",
        "\"frame 1\"",
        "timestamp_clock_id: 3",
    ]);
    find(&[
        &track("1", "instructions"),
        "timestamp: 100100000000 ",
        "value: -1 ",
    ]);
    find(&[
        &track("1", "cycles"),
        "timestamp: 100200000000 ",
        "value: -1 ",
    ]);
    find(&[
        &track("1", "Gaps"),
        "timestamp: 100100000000 ",
        "missing: someone else",
    ]);

    // Each track is described before it is used, and its slices neither nest nor stay open.
    let mut open = std::collections::HashMap::new();
    for packet in &packets {
        open.extend(number(packet, "uuid").map(|uuid| (uuid, false)));
        if let Some(uuid) = number(packet, "track_uuid") {
            let (open, begins) = (open.get_mut(&uuid).unwrap(), packet.contains("SLICE_BEGIN"));
            if packet.contains("TYPE_SLICE") {
                assert_ne!(std::mem::replace(open, begins), begins, "{packet}");
            }
        }
    }
    assert!(open.values().all(|open| !open));
}
