# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# Totals stay exact through idle and suspend that really lose the PMU.
# shellcheck source=stress-lib.sh
. /host/scripts/stress-lib.sh
load_with_irq
count cnt0 0
count cnt1 0
count_cycles
! can_overflow || put 700 "${E}_cnt1/count"
put 100 $G/tick

nap() {
	add 1001
	meddle idle deep
	add 13
	meddle idle denied
}
suspend() {
	add 1001
	put "$1" /sys/power/state
}

# Power is lost before the capture too.
meddle idle deep
begin
join
repeat "$(size 50 500)" nap
repeat "$(size 2 20)" suspend mem
repeat "$(size 1 5)" suspend freeze
add 7
stop
leave
exact "after losses of power"
equal "the sampling counter" "$(value cnt1)" "$(truth)"
! has_icount || value ccnt >/dev/null
equal gaps "$(stat_of gaps)" 0
between restores "$(stat_of restores)" 100 100000
equal "both counters in the stream" "$(tally)" $((2 * $(truth)))
if can_overflow; then
	overflows=$(gharial export --format json data | grep -c '"overflow"')
	periods=$(($(truth) / 700))
	between "overflow samples" $((overflows + $(stat_of throttled))) $((periods - $(nproc))) $periods
fi
