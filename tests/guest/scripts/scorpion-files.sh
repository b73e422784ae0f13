# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# ScorpionMP through the files, with a case for each of gator's mistakes that they can show.
# shellcheck source=vendor.sh
. /host/scripts/vendor.sh
load
equal name "$PMU" ScorpionMP
equal folders "$(counters_of "$PMU")" "${PMU}_ccnt ${PMU}_cnt0 ${PMU}_cnt1 ${PMU}_cnt2 ${PMU}_cnt3"
equal "named events" "$(cut -f2 "$G/pmus/$PMU/events" | grep -cE '^0x[4-9a].$')" 68
equal modes "$(cat "$G/pmus/$PMU/modes")" all

# Ids and raw codes read back as written, and a name as its id.
for pair in 0x4c=0x4c 0x8f=0x8f 0x10052=0x10052 scorpion_icache_miss=0x4d NUM_BARRIERS=0x8e; do
	put "${pair%=*}" "${E}_cnt0/event"
	equal "$pair" "$(cat "${E}_cnt0/event")" "${pair#*=}"
done

# The single core's L2 events, and numbers that are no event, even if cut to 8 bits.
for id in $(seq $((0x90)) $((0xa0))) BANK_AB_HIT 0x40 0x4b 0xa1 0xff 0x14d; do
	refused "$id" "${E}_cnt0/event" '' ScorpionMP
done
count cnt0
refused 1 $G/enable 'Invalid argument' cnt0

count cnt0 ICACHE_ACCESS
count cnt1 0x10063
refused 1 $G/enable '' ICACHE_ACCESS
contains conflict "$(cat $G/error)" ICACHE_CACHEREQ_L2

# Past 2^31 and 2^32, and through a CPU's loss of power.
count cnt1 ICACHE_MISS
count cnt2 VIU_DUAL_CYCLE
count cnt3 BARRIER_CYCLES
start
work 1 2
put 0 /sys/devices/system/cpu/cpu1/online
put 1 /sys/devices/system/cpu/cpu1/online
work 1 3
work_past_a_wrap
stop
for pair in cnt0=0x10053 cnt1=0x10052 cnt2=0x20010 cnt3=0x130e2; do
	equal "$pair" "$(value "${pair%=*}")" $((${pair#*=} * (WRAPPING_UNITS + 5)))
done
for cpu in 0 1; do
	contains "cpu$cpu after the stop" "$(taskset -c $cpu board registers)" \
		'LPM0=0x0 LPM1=0x0 LPM2=0x0 L2LPM=0x0 VLPM=0x0 CPACR=0x0'
done
