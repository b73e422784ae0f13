# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh
# Both example modules, line by line. Arguments: what the callback line says, and the module's.
# shellcheck source=lib.sh
. /host/scripts/lib.sh
case $1 in
interrupt) callback='1 with 0x2, leaving flags 1 0' ;;
none) callback='error -95' ;;
esac
shift
load "$@"

cat >wanted <<END
counters: $(cat "$G/pmus/$PMU/counters"), cycles are event 0x11
started: 3
configured while running: 4
stopped: 4
set, disabled and enabled: 102, mask 0x2
one reset: 4 0
all reset: 0 0
bad id: -22
before the wrap: flag 0
after it: flag 1, count 0x100000000
cleared: flag 0
cycles held: 1
cycles reset: 0
stopwatches nest: 1
callback: $callback
END
for tour in tour_c tour_rust; do
	# From the last CPU, so that the tour has to go to its own.
	taskset $((1 << ($(nproc) - 1))) insmod /modules/$tour.ko
	dmesg | sed -n "s/.*\] $tour: //p" | diff wanted - || fail "$tour saw something else"
	rmmod gharial 2>/dev/null && fail "gharial went while $tour held a claim"
	rmmod $tour
done
[ "$callback" != 'error -95' ] || contains "the log" "$(dmesg)" "overflow interrupt"
rmmod gharial
