# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# Psycho through the files, with cases for the mistakes of OpenBSD's driver.
# shellcheck source=vendor.sh
. /host/scripts/vendor.sh
load
E=$G/events/Psycho

# traffic CPU STEPS: 1,800 units a step. Any faster is more than a bus can do, and a sign of tampering.
traffic() { taskset -c "$1" sh -c "for _ in \$(seq $2); do board work 1800; sleep 0.1; done"; }

equal "one chip for two nodes" "$(counters_of Psycho)" 'Psycho_cnt0 Psycho_cnt1'
equal "PMUs" "$(cd $G/pmus && echo *)" 'ARMv8_Cortex_A53 Psycho'
equal cpus "$(cat $G/pmus/Psycho/cpus)" ''
equal sources "$(wc -l <$G/pmus/Psycho/events)" 26
equal "what firmware left" "$(cat ${E}_cnt0/event)" none

# One counter alone, past a wrap, with no tick.
count cnt1 STCB
equal source "$(cat ${E}_cnt1/event)" 0x19
refused 0x1a ${E}_cnt1/event '' 0x19
count cnt1 STCB
start && traffic 0 24 && stop
equal "a wrapped total" "$(value cnt1)" $((26 * 4096 * 1800 * 24))

# Both sources share a register, and are set from two CPUs at once.
# shellcheck disable=SC2016
for cpu in 0 1; do
	taskset -c $cpu sh -c 'for n in $(seq 0 $1); do echo $n >$2; done' - $((24 + cpu)) ${E}_cnt$cpu/event &
done
wait
count cnt0
start && work 1 7 && stop
equal "cleared and counted" "$(value cnt0) $(value cnt1)" "$((25 * 4096 * 7)) $((26 * 4096 * 7))"

# The bus goes on counting without the CPU that began it.
start && work 1 1
for cpu in 1 0; do
	put 0 /sys/devices/system/cpu/cpu$cpu/online
	traffic $((1 - cpu)) 24
	put 1 /sys/devices/system/cpu/cpu$cpu/online
done
stop
equal "through hotplug" "$(value cnt1)" $((26 * 4096 * (1 + 1800 * 48)))

rmmod gharial
load
[ -d $G/events/Psycho_cnt1 ] || fail "Psycho is gone after a reload"
