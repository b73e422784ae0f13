# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# rmmod with files open, a ring mapped or a capture running, and over and over.
# shellcheck source=stress-lib.sh
. /host/scripts/stress-lib.sh
in_use() { ! rmmod gharial 2>/dev/null || fail "rmmod went ahead with $1"; }
everything() {
	load_with_irq
	count cnt0 0
	count_cycles
	! can_overflow || put 700 "${E}_cnt0/count"
	put 500 $G/tick
	put 1 $G/on_switch
}

everything
exec 3<$G/stats 4>$G/tick 5<"${E}_cnt0/value" 6<"$G/pmus/$PMU/events" 7>/dev/gharial
in_use "the device open"
exec 7>&-
mkfifo ready
reader mapped >ready &
read -r _ <ready
in_use "a ring mapped"
kill $!
wait $! 2>/dev/null || true
start
rmmod gharial
for file in 3 5 6; do ! cat <&$file 2>/dev/null || fail "a file outlived the module"; done
! echo 1 2>/dev/null >&4 || fail "a setting outlived the module"
exec 3<&- 4>&- 5<&- 6<&-

# Others keep using the files meanwhile.
until [ -e enough ]; do
	cat $G/stats $G/events/*_cnt0/value $G/pmus/*/holding || true
	usleep 100000
done >/dev/null 2>&1 &
pest=$!
cycle() {
	everything
	begin
	add 1000
	exact "in a fresh module"
	rmmod gharial
}
held() { awk '/^VmallocUsed/ { print $2 }' /proc/meminfo; }
cycle
before=$(held)
repeat "$(size 2 500)" cycle
touch enough
wait $pest
between "kilobytes of vmalloc space" "$(held)" 0 $((before + 1024))
