# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# Region registers come back after a loss of power, and after tampering.
# shellcheck source=stress-lib.sh
. /host/scripts/stress-lib.sh
load
case $BOARD in
krait) set -- 0x10010 0x20050 ;;
*) set -- 0x10052 0x20050 ;;
esac
count cnt0 0
count cnt1 "$1"
count cnt2 "$2"
now() { cat "${E}_$1/value" 2>/dev/null || partial "$1" tampered; }
# What each event gains by a fixed piece of work, which dwarfs the shell's.
gains() {
	one=$(now cnt1) two=$(now cnt2)
	board work 2000
	one=$(($(now cnt1) - one)) two=$(($(now cnt2) - two))
}
same_gains() {
	gains
	near "first event $1" $one "$first" 50000
	near "second event $1" $two "$second" 50000
}

begin
gains
first=$one second=$two
between "the lesser gain" $((first < second ? first : second)) 1000000 4000000000
add 1000
meddle idle deep
add 1000
same_gains "after idle"
put mem /sys/power/state
add 1000
same_gains "after suspend"
exact "after losses of power"
equal gaps "$(stat_of gaps)" 0

meddle spoil vendor
partial cnt1 tampered >/dev/null
partial cnt2 tampered >/dev/null
same_gains "after the repair"
stop
