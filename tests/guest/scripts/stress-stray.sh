# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# Whatever the overflow line does, the CPUs go on, and each period is sampled or reported.
# shellcheck source=stress-lib.sh
. /host/scripts/stress-lib.sh

# sample GIC-ID WHAT LEAST MOST: of 100 periods on each CPU, so many are to be reported as missed.
sample() {
	load "irq=$1"
	count cnt0 0
	put 700 "${E}_cnt0/count"
	begin
	add 70000
	stop
	exact "$2"
	between "samples missed $2" "$(stat_of throttled)" $(($3 * $(nproc))) $(($4 * $(nproc)))
	between "samples taken or missed $2" $(($(stat_of samples) + $(stat_of throttled))) \
		$((99 * $(nproc))) $((100 * $(nproc)))
	rmmod gharial
}
blames_the_line() { dmesg | grep -q "is not the PMU's"; }

meddle spoil everything
sample 23 "with another's interrupts left on" 0 0
meddle spoil everything
plug 0
plug 1
sample 23 "with the line left up by a CPU's reset" 0 0
sample 22 "with a dead line" 99 99
! blames_the_line || fail "a harmless line was turned off"

meddle jam 1
# Until the line is turned off, it does the work of the right one.
sample 30 "with a line that never goes down" 0 99
meddle jam 0
blames_the_line || fail "the log does not say that the line was turned off"
