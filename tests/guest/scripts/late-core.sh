# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# The big core first comes online after insmod, and during a capture.
# shellcheck source=vendor.sh
. /host/scripts/vendor.sh
load
big=ARMv8_Cortex_A72
equal before "$(cd $G/pmus && echo *)" ARMv8_Cortex_A53
count cnt0 instructions
start
put 1 /sys/devices/system/cpu/cpu1/online
await test -e $G/events/${big}_cnt5/event
equal cpus "$(cat $G/pmus/$big/cpus)" 1
work 0 2 && work 1 3
stop
equal little "$(value cnt0)" $((2 << 20))

E=$G/events/$big
count cnt5 instructions
start && work 0 2 && work 1 3 && stop
equal big "$(value cnt5)" $((3 << 20))
gharial stat -a -e instructions -- sh -c 'taskset 1 board work 2; taskset 2 board work 3' 2>table
contains stat "$(tr -d , <table)" " $((5 << 20)) "
