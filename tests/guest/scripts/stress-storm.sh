# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# Rates that the machine cannot sustain back off, say so, and leave the shell alive.
# shellcheck source=stress-lib.sh
. /host/scripts/stress-lib.sh
load_with_irq
count_all
put 200000 $G/tick
begin
join
# The stream says so at its next layout.
backed_off() { add 1000 && [ "$(stat_of skipped)" -gt 400000 ]; }
await backed_off
stop
leave
exact "at the highest tick"
contains report "$(gharial report data 2>&1)" 'backed off'

can_overflow || exit 0
put 1 $G/reset
count cnt0 0
count ccnt
put 1 "${E}_ccnt/count"
begin
throttled() { add 1000 && [ "$(stat_of throttled)" -gt 0 ]; }
await throttled
repeat 20 add 1000
stop
exact "in an interrupt storm"
