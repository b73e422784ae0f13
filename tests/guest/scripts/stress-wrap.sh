# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# Ten wraps of the 32-bit counters, which count a cycle a nanosecond, with no sample or few.
# shellcheck source=stress-lib.sh
. /host/scripts/stress-lib.sh
load
count cnt0 0x11
count ccnt
hundredths() { sed 's/ .*//; s/\.//; s/^0*//' /proc/uptime; }

# Under --icount there is one CPU, and it idles. Otherwise the first is busy and the second idles.
has_icount || taskset 1 spin 1000000000000000 &
for tick in 0 1; do
	put $tick $G/tick
	before=$(hundredths)
	start
	began=$(hundredths)
	join
	sleep 44
	ended=$(hundredths)
	stop
	after=$(hundredths)
	leave
	least=$(((ended - began - 1) * 10000000 * $(nproc))) most=$(((after - before + 1) * 10000000 * $(nproc)))
	between "the doubt about the time" $((most - least)) 0 4000000000
	for counter in cnt0 ccnt; do between "$counter at tick $tick" "$(value $counter)" $least $most; done
	streamed=$(gharial export --format csv data | awk -F, 'NR > 1 { sum += $7 } END { printf "%.0f", sum }')
	equal "the stream at tick $tick" "$streamed" $(($(value cnt0) + $(value ccnt)))
	# From now on, perf would throttle a lease at each reload.
	put 1 /proc/sys/kernel/perf_event_max_sample_rate
done

# The classic mistake of other modules is seen even in a counter that has wrapped.
start
sleep 3
meddle spoil zero
partial cnt0 tampered >/dev/null
stop

# So is a counter that is set up to overflow soon, if the time between checks can be relied on.
has_icount || exit 0
for event in 0x11 0; do
	count cnt0 $event
	start
	meddle spoil preload
	partial cnt0 tampered >/dev/null
	stop
done
