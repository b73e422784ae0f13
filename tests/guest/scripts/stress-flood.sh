# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# An overflow at every cycle is throttled, and leaves the shell alive.
# shellcheck source=stress-lib.sh
. /host/scripts/stress-lib.sh
load_with_irq
count cnt0 0
count ccnt
put 1 "${E}_ccnt/count"
begin
throttled() { add 1000 && [ "$(stat_of throttled)" -gt 0 ]; }
await throttled
repeat 20 add 1000
stop
! has_icount || exact "in an interrupt storm"
