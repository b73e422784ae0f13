// SPDX-License-Identifier: GPL-2.0-only

//! `make` on a kernel tree that cannot work gives one message.

use std::fs;
use std::process::Command;

/// Runs `make` on a tree whose `.config` is a good one with `from` replaced by `to`.
fn complaint(from: &str, to: &str, with_metadata: bool) -> String {
    let good =
        "# Linux/arm 7.3.1 Kernel Configuration\nCONFIG_ARM=y\nCONFIG_RUST=y\nCONFIG_MODULES=y\n\
        CONFIG_SYSFS=y\nCONFIG_RUSTC_VERSION_TEXT=\"rustc 1.2.3\"\n";
    let tree = tempfile::tempdir().unwrap();
    fs::write(tree.path().join(".config"), good.replace(from, to)).unwrap();
    if with_metadata {
        fs::create_dir(tree.path().join("rust")).unwrap();
        fs::write(tree.path().join("rust/libkernel.rmeta"), "").unwrap();
    }
    let output = Command::new("make")
        .args([
            "-s",
            "-C",
            concat!(env!("CARGO_MANIFEST_DIR"), "/../.."),
            "ARCH=arm",
            "LLVM=1",
        ])
        .arg(format!("KDIR={}", tree.path().display()))
        .output()
        .unwrap();
    assert!(!output.status.success());
    let stderr = String::from_utf8(output.stderr).unwrap();
    let said: Vec<_> = stderr
        .lines()
        .filter(|line| !line.starts_with("make"))
        .collect();
    assert_eq!(said.len(), 1, "{stderr}");
    said[0].into()
}

#[test]
fn each_fault_is_named() {
    for (from, to, with_metadata, expected) in [
        ("7.3.1", "6.12.9", true, "too old"),
        (
            "CONFIG_RUST=y",
            "# CONFIG_RUST is not set",
            true,
            "lacks CONFIG_RUST",
        ),
        ("CONFIG_ARM=y", "CONFIG_X86=y", true, "not for arm"),
        ("CONFIG_ARM=y", "CONFIG_ARM64=y", true, "ARCH=arm64"),
        (
            "CONFIG_ARM=y",
            "CONFIG_ARM=y\nCONFIG_THUMB2_KERNEL=y",
            true,
            "THUMB2",
        ),
        ("7.3.1", "7.10.0", false, "no Rust metadata"),
        ("7.3.1", "7.2.0-rc1", true, "built by 'rustc 1.2.3'"),
    ] {
        let said = complaint(from, to, with_metadata);
        assert!(said.contains(expected), "{said}");
    }
}
