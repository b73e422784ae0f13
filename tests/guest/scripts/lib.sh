# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2034
# Sourced by every guest script. Any failing command fails the test.
set -eu
G=/sys/kernel/gharial

fail() {
	echo "FAILED: $*" >&2
	echo "error file: $(cat $G/error 2>&1)" >&2
	exit 1
}

# Loads the module. PMU is the first core type, and $E the start of its counters' paths.
load() {
	insmod /gharial.ko "$@"
	PMU=$(grep -lx 0 $G/pmus/*/id | cut -d/ -f6)
	E=$G/events/$PMU
}

# put VALUE FILE
put() { echo "$1" >"$2" || fail "could not write '$1' to $2"; }

# count COUNTER [EVENT [MODE]] enables a counter, such as cnt0 or ccnt.
count() {
	[ -z "${2:-}" ] || put "$2" "${E}_$1/event"
	[ -z "${3:-}" ] || put "$3" "${E}_$1/mode"
	put 1 "${E}_$1/enabled"
}

start() { put 1 $G/enable; }
stop() { put 0 $G/enable; }
value() { cat "${E}_$1/value" || fail "$1 has no value"; }
stat_of() { sed -n "s/^$1 //p" $G/stats; }

# equal WHAT GOT WANTED
equal() { [ "$2" = "$3" ] || fail "$1: got '$2', wanted '$3'"; }

# between WHAT GOT LOW HIGH
between() { { [ "$2" -ge "$3" ] && [ "$2" -le "$4" ]; } || fail "$1: got '$2', wanted $3 to $4"; }

# near WHAT GOT WANTED PARTS-PER-MILLION
near() { between "$1" "$2" $(($3 - $3 * $4 / 1000000)) $(($3 + $3 * $4 / 1000000)); }

# contains WHAT TEXT PART
contains() { case $2 in *"$3"*) ;; *) fail "$1: '$2' lacks '$3'" ;; esac; }

# refused VALUE FILE ERRNO-TEXT PART-OF-ERROR: the write fails, and the setting stays.
refused() {
	before=$(cat "$2" 2>&1 || true)
	said=$({ printf '%s\n' "$1" | dd bs=64k of="$2"; } 2>&1) && fail "$2 took '$1'"
	contains "errno for '$1' in $2" "$said" "$3"
	contains "error for '$1' in $2" "$(cat $G/error)" "$4"
	equal "$2 after '$1'" "$(cat "$2" 2>&1 || true)" "$before"
}

# Waits, for a minute at most, until a command succeeds.
await() {
	tries=600
	until "$@"; do
		[ $((tries -= 1)) -gt 0 ] || fail "never true: $*"
		sleep 0.1
	done
}
running() { [ "$(cat $G/enable)" = 1 ]; }
