# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2016,SC2119
# The main job, on every CPU: from a shell alone, and with gharial record.
# shellcheck source=command-lib.sh
. /host/scripts/command-lib.sh
load
insmod /modules/increment.ko
equal holding "$(cat "$G/pmus/$PMU/holding")" "$HOLDING"
last=$(($(nproc) - 1))

# increment CPU TIMES
increment() { taskset -c "$1" sh -c "echo $2 >/sys/module/increment/parameters/times"; }
sum() { awk -F, -v event="$2" '$6 == event { sum += $7 } END { printf "%.0f", sum }' "$1"; }
# cpus_with FILE EVENT lists the CPUs on which an event was counted.
cpus_with() { awk -F, -v event="$2" '$6 == event && $7 > 0 { print $3 }' "$1" | sort -u | xargs; }
workload='for cpu in $(seq 0 '$last'); do
	taskset -c $cpu sh -c "spin 2000000; echo 1000 >/sys/module/increment/parameters/times"
done'

count ccnt
count cnt0 0x11
count cnt1 SW_INCR
start
sh -c "$workload"
equal "increments while running" "$(value cnt1)" $((1000 * (last + 1)))
increment 0 7
stop
increment 0 100
equal "increments after the stop" "$(value cnt1)" $((1000 * (last + 1) + 7))
between cycles "$(value ccnt)" 1000000 1000000000000
between "event 0x11" "$(value cnt0)" 1000000 1000000000000

# The settings outlast the stop, and record takes them.
gharial record -q -o capture -- sh -c "$workload"
gharial export --format csv capture >rows
equal header "$(head -n 1 rows)" time_ns,interval_ns,cpu,tid,comm,event,delta,status
for event in cycles CPU_CYCLES SW_INCR; do
	equal "CPUs with $event" "$(cpus_with rows $event)" "$(seq 0 $last | xargs)"
done
equal "recorded increments" "$(sum rows SW_INCR)" $((1000 * (last + 1)))

# A reader joins a shell's capture, and leaves it running.
put 500 $G/tick
start
increment 0 5
gharial record -q -o joined -- sh -c "$workload"
running || fail "the reader stopped the shell's capture"
stop
gharial export --format csv joined >rows
equal "increments up to leaving" "$(sum rows SW_INCR)" $((1000 * (last + 1) + 5))

# Deltas add up to the totals, also on a CPU that goes away and comes back.
[ ! -d /sys/kernel/tracing/events ] || put 1 $G/on_switch
online=/sys/devices/system/cpu/cpu$last/online
[ $last = 0 ] || workload="$workload; echo 0 >$online; sleep 0.2; echo 1 >$online; $workload"
gharial record -q -o hotplug -- sh -ec "$workload"
gharial export --format csv hotplug >rows
equal statuses "$(cut -d, -f8 rows | sort -u | xargs)" "ok status"
equal "cycle deltas" "$(sum rows cycles)" "$(value ccnt)"
equal "0x11 deltas" "$(sum rows CPU_CYCLES)" "$(value cnt0)"
equal "increment deltas" "$(sum rows SW_INCR)" "$(value cnt1)"
equal "increments over hotplug" "$(value cnt1)" $((last ? 2000 * (last + 1) : 1000))
grep -q ',spin,' rows || fail "no sample belongs to the workload"

# The probes that followed a command linger, and must add nothing to the next capture.
if [ -d /sys/kernel/tracing/events ]; then
	switches() { sed -n 's/^ctxt //p' /proc/stat; }
	put 0 $G/tick
	before=$(switches)
	gharial stat -o /dev/null -e cycles -- true && start
	for _ in $(seq 100); do usleep 1; done
	stop
	between "samples of switches" "$(stat_of samples)" 100 $(($(switches) - before))
fi

# Only the chosen CPUs count.
put 0 $G/cpus
start
increment 0 3
[ $last = 0 ] || increment $last 40
stop
equal "increments on the chosen CPU" "$(value cnt1)" 3
rmmod gharial
