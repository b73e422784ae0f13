# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# Under --icount: a loop of known length, against the truth and against perf.
# shellcheck source=command-lib.sh
. /host/scripts/command-lib.sh
load

# counted N prints the instructions in N turns of the loop, beyond those of an empty run.
counted() {
	for length in 0 "$1"; do
		start
		spin "$length"
		stop
		[ "$length" != 0 ] || empty=$(value cnt0)
	done
	echo $(($(value cnt0) - empty))
}

if [ "$BOARD" = cortex-a9 ]; then
	refused user "${E}_cnt0/mode" "not supported" "no filter"
	count cnt0 0x08
	event=r08
else
	count cnt0 instructions user
	event=instructions:u
	start
	spin 500000000
	stop
	near "instructions, the shell's included" "$(value cnt0)" 500000000 1000
fi
near instructions "$(counted 200000000)" 200000000 1000
[ "$HOLDING" = leased ] || exit 0

perfs() { perf stat -x, -e $event spin "$1" 2>&1 | cut -d, -f1; }
near "perf's count" $(($(perfs 200000000) - $(perfs 0))) "$(counted 200000000)" 1000

# perf reloads a counter at 2^31, and it wraps at 2^32. All the while, another user pins cycles.
count ccnt
perf stat -x, -a -e cycles:D -o pinned sleep 1000 &
perf=$!
sleep 1
near "instructions over a wrap" "$(counted 4400000000)" 4400000000 1000
between "cycles over a wrap" "$(value ccnt)" 4400000000 4450000000
killall sleep
wait $perf || true
# With no interrupt, perf misses the wraps of its own counter.
[ "$BOARD" = cortex-a9 ] && least=1 || least=4400000000
between "perf's pinned cycles" "$(field pinned cycles:D)" "$least" 100000000000
