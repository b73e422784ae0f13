# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# A tick that the machine cannot sustain backs off, says so, and leaves the shell alive.
# shellcheck source=stress-lib.sh
. /host/scripts/stress-lib.sh
load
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
