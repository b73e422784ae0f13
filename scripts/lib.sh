# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# Shared by the scripts: where things are, and how a cached step is made.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${GHARIAL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/gharial}
# What is built from this checkout; kernels and downloads are shared between checkouts.
build=$cache/build-$(echo "$top" | sha256sum | cut -c1-12)
export top cache build

say() { printf '==> %s\n' "$*" >&2; }
die() { printf '%s: %s\n' "${0##*/}" "$*" >&2; exit 1; }

# Names a cached step after its inputs, which come on standard input.
key() { sha256sum | cut -c1-12; }

# cached DIR COMMAND...: runs `COMMAND... DIR` unless it once ran to its end.
# The stamp comes last, so an interrupted step runs again.
cached() {
	local dir=$1
	shift
	[ -e "$dir/.done" ] && return
	mkdir -p "$dir"
	(
		flock 9
		[ -e "$dir/.done" ] && exit
		"$@" "$dir"
		touch "$dir/.done"
	) 9>"$dir.lock"
}

rust_target() {
	case $1 in
	arm) echo armv7-unknown-linux-gnueabihf ;;
	arm64) echo aarch64-unknown-linux-gnu ;;
	*) die "the architecture is arm or arm64, not '$1'" ;;
	esac
}

c_compiler() { if [ "$1" = arm ]; then echo arm-linux-gnueabihf-gcc; else echo aarch64-linux-gnu-gcc; fi; }

# Writes a folder to standard output as an initramfs.
pack() { (cd "$1" && find . | cpio --quiet -o -H newc -R 0:0); }

kernel_image() { if [ "$1" = arm ]; then echo zImage; else echo Image; fi; }
