# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# pj4-files NAME COUNTERS: PJ4 through the files, with cases for the mistakes of Marvell's driver.
# shellcheck source=vendor.sh
. /host/scripts/vendor.sh
load
equal name "$PMU" "$1"
equal counters "$(cat "$G/pmus/$PMU/counters")" "$2"
equal folders "$(counters_of "$PMU" | wc -w)" $(($2 + 1))
[ ! -e "${E}_ccnt/event" ] || fail "the cycle counter takes an event"

last=cnt$(($2 - 1))
count ccnt
count cnt0 cycles
for _ in 1 2; do
	count "$last" WMMX2_HOLD_MW
	start
	# A refused change leaves the counter running.
	refused 0xfe "${E}_$last/event" '' ''
	work_past_a_wrap
	work_past_a_wrap
	stop
	equal "a wrapped total" "$(value "$last")" $((0xc600 * 2 * WRAPPING_UNITS))
	# The model starts with the cycle counter divided by 64.
	near cycles "$(value ccnt)" "$(value cnt0)" 50000
done
