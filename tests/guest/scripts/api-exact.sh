# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# Under --icount: the library's counts of code whose length is known.
# shellcheck source=lib.sh
. /host/scripts/lib.sh
load
put 1 $G/user_access
realtime regions exact
[ "$HOLDING" = direct ] || realtime perf stat -e instructions -o /dev/null regions exact

compare-c >counts
compare-rust >>counts
cat counts
of() { sed -n "s/^$1 instructions //p" counts; }
between "-O2 on 4096 bytes" "$(of -O2)" 4096 $(($(of -O0) / 2))
between "count_ones" "$(of count_ones)" 256 $(($(of loop) / 2))
