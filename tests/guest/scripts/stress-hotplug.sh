# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# CPUs come and go: before loading, during a capture, and while it starts and stops.
# shellcheck source=stress-lib.sh
. /host/scripts/stress-lib.sh
plug 0
load_with_irq
count cnt0 0
count cnt1 0
count_cycles
! can_overflow || put 700 "${E}_cnt1/count"
put 100 $G/tick
put 1 $G/on_switch
contains "CPUs seen" " $(cat "$G/pmus/$PMU/cpus")" ' 0'

cycle() {
	plug 1
	add 1001
	plug 0
	add 13
}
begin
join
repeat "$(size 5 1000)" cycle
stop
leave
exact "with a CPU offline at the stop"
equal "the sampling counter" "$(value cnt1)" "$(truth)"
equal gaps "$(stat_of gaps)" 0
equal "both counters in the stream" "$(tally)" $((2 * $(truth)))

# A capture whose only CPU is away.
put 1 $G/cpus
begin
add 5
plug 1
add 1000
plug 0
stop
equal "the one CPU" "$(value cnt0)" 1000
put all $G/cpus

until [ -e enough ]; do plug 1 && plug 0; done &
plugger=$!
repeat "$(size 5 100)" works "racing with hotplug"
touch enough
wait $plugger
