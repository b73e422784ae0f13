# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh
# A kernel claim among other users, CPUs and contexts, and through hotplug, idle and tampering.
# shellcheck source=api-lib.sh
. /host/scripts/api-lib.sh
load "$@"
insmod /modules/client.ko
N=$(cat "$G/pmus/$PMU/counters")

echo bad arguments
gives $EINVAL claim 1 $((N + 1)) 0
gives $EINVAL claim 1 0 0
gives $EINVAL claim 1 1 6
gives $ENODEV claim 99 1 0
gives $EINVAL here-get 0
call claim 1 2 0
for id in 2 30 31 32 -1; do
	for each in start stop get set configure overflow interrupt; do gives $EINVAL $each $id; done
	gives $EINVAL increment $id 1
done
gives $EINVAL watch
gives $EINVAL get-to-null 0
gives $ERANGE configure 0 0x1000000
call claim 1 2 1
gives $EINVAL configure 31 0
gives $ENODATA elapsed

echo CPUs and contexts
on 0
gives $EXDEV here-start 0
gives $EXDEV here-get 0
on 1
call contexts
gives 3 here-get 0
on 0

echo a new event
call start 0
call configure 0 0x11
call configure 0 0
cycles=$(ask get 0)
between "cycles on an event counter" "$cycles" 100 100000000000
call increment 0 2
gives $((cycles + 2)) get 0

echo hotplug and idle
call callback 1
call configure 0 0 1
call set 0 $((WRAP - 9))
call start 31
call watch
call increment 0 3
put 0 /sys/devices/system/cpu/cpu1/online
gives $ENODEV get 0
put 1 /sys/devices/system/cpu/cpu1/online
call increment 0 3
on 1
call here-idle
on 0
call increment 0 2
gives $((WRAP - 1)) get 0
equal "early callbacks" "$(cat $P/calls)" 0
call increment 0 1
await at_least calls 1
gives $WRAP get 0
between "the stopwatch" "$(ask elapsed)" 1000 1000000000000

echo another callback, and a stale flag
call callback 2
call start 1
call set 1 $((WRAP - 1))
call increment 1 1
call interrupt 1
call set 0 $((WRAP - 1))
call increment 0 1
await at_least other_calls 1
equal callbacks "$(cat $P/calls $P/other_calls $P/flags_seen | xargs)" "1 1 1"
gives 1 overflow 1

echo tampering
call stop 1
call tamper
gives $ENODATA get 0
gives $ENODATA overflow 0
gives $ENODATA elapsed
gives $WRAP get 1
call set 0 7
call increment 0 1
gives 8 get 0

echo a capture beside it
count cnt0 0
start
call increment 0 5
stop
gives 13 get 0
equal "the capture's increments" "$(value cnt0)" 0
start
gives $EBUSY claim 1 "$N" 0
stop
call claim 1 "$N" 0
refused 1 $G/enable busy "no counter"

if [ "$HOLDING" = leased ]; then
	echo perf beside it
	call claim 1 2 0
	call start 1
	perf stat -a -e r11:D,r11:D,r11:D -- sh -c "echo increment 1 4 >$P/call" 2>/dev/null
	call increment 1 1
	gives 5 get 1
fi

echo a storm
call claim 1 1 0
call callback 1
call configure 0 0x11 1
put 1 $P/period
call set 0 $((WRAP - 1))
call start 0
await at_least calls 300
# CPU 1 still runs tasks.
taskset 2 spin 1000000
call stop 0

echo a leaked claim
call callback 0
call leak
rmmod client
rmmod gharial 2>/dev/null && fail "gharial went with a claim out"
echo finished
