# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# user_access, and the library that relies on it.
# shellcheck source=api-lib.sh
. /host/scripts/api-lib.sh
load
insmod /modules/client.ko
SIGILL=132

# ends STATUS COMMAND...
ends() {
	wanted=$1 status=0
	shift
	"$@" 2>said || status=$?
	equal "the status of $*" $status "$wanted"
}

echo off by default
equal user_access "$(cat $G/user_access)" 0
ends $SIGILL regions read-bare
for program in compare-c compare-rust; do
	ends 1 $program cycles
	contains $program "$(cat said)" user_access
done
refused 2 $G/user_access range "0 or 1"

echo on
put 1 $G/user_access
su nobody -c 'compare-c cycles && compare-rust cycles' >counts
equal "the examples' lines" "$(grep -c ' cycles [1-9]' counts)" 4
ends 1 compare-c cyclez
contains "a wrong name" "$(cat said)" "cannot count cyclez"
for check in bad-events disturbances switched-off; do regions $check; done

echo hotplug and idle
idle="taskset 2 sh -c 'echo here-idle >$P/call'"
regions through "$idle"
regions through "cd /sys/devices/system/cpu/cpu1 && echo 0 >online && echo 1 >online"
if [ "$HOLDING" = direct ]; then
	replug 1
	taskset 2 regions read-bare
	taskset 2 sh -c "echo here-idle >$P/call; exec regions read-bare"
else
	echo perf takes access away
	perf stat -e cycles -o /dev/null regions through true
fi

echo writes
case $BOARD in
cortex-a7 | cortex-a9 | cortex-a15)
	regions tampering
	count ccnt
	start
	regions write-bare
	stop
	cat "${E}_ccnt/value" 2>/dev/null && fail "a capture did not notice tampering"
	;;
*) ends $SIGILL regions tampering ;;
esac

echo a wrap
# Nothing else may have the CPU meanwhile.
echo -1 >/proc/sys/kernel/sched_rt_runtime_us
echo 0 2>/dev/null >/sys/kernel/debug/sched/fair_server/cpu1/runtime || true
taskset 2 realtime regions wrap

echo unloading takes access away
rmmod client gharial
ends $SIGILL regions read-bare
