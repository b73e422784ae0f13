# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# Runs the commands on a vendor board. Leaves a capture, and the totals that it should have.
# shellcheck source=vendor.sh
. /host/scripts/vendor.sh
load
# Events and their rates.
case $BOARD in
scorpion) set -- ICACHE_MISS=0x10052 DUAL_CYCLES=0x11063 BANK_CD_HIT=0x13012 VIU_DUAL_CYCLE=0x20010 ;;
scorpion-mp) set -- DTLB_MISS=0x12012 r8e=0x130e1 r200c3=0x200c3 instructions=0x100000 ;;
krait) set -- L1_ICACHE_MISS=0x10010 r11021=0x11021 L1_ITLB_ACCESS=0x12222 r201f3=0x201f3 ;;
pj4b) set -- DCACHE_READ_MISS=0x4100 rc3=0xc300 dTLB-load-misses=0x7100 instructions=0x100000 ;;
big-little) set -- L1D_CACHE_REFILL=0x300 instructions=0x100000 ;;
psycho) set -- SDVRA=0x1000 PIOW=0x15000 ;;
esac
events=$(echo "$@" | sed 's/=[^ ]*//g; s/ /,/g')
job='taskset 1 board work 3; sleep 0.2; taskset 2 board work 5'

contains list "$(gharial list)" "${1%=*}"
gharial doctor
gharial stat -a -x, -e "$events" -- sh -c "$job" 2>machine
gharial record -e "$events" -F 500 -o capture -- sh -c "$job"
gharial export --format csv capture >/out/capture.csv
gharial report capture | tr -d , >summary
[ "$BOARD" = psycho ] || gharial stat -x, -e "$events" -- sh -c "$job" 2>task

for pair; do
	event=${pair%=*} rate=$((${pair#*=}))
	contains "stat -a" "$(cat machine)" "$((8 * rate)),,$event,"
	contains report "$(cat summary)" " $((8 * rate))"
	if [ "$BOARD" = psycho ]; then
		echo " $event $((8 * rate))"
	else
		contains stat "$(cat task)" "$((8 * rate)),,$event,"
		printf '%s\n' "0 $event $((3 * rate))" "1 $event $((5 * rate))"
	fi
done >/out/wanted

case $BOARD in
scorpion*)
	# Two events of one column: `stat` takes turns, and `record` cannot.
	said=$(gharial record -e ICACHE_ACCESS,ICACHE_CACHEREQ_L2 -o clash -- true 2>&1) && fail "recorded a conflict"
	contains conflict "$said" ICACHE_ACCESS
	contains conflict "$said" ICACHE_CACHEREQ_L2
	;;
psycho)
	# A bus is sampled once for each tick, however many CPUs there are.
	grep SDVRA /out/capture.csv | cut -d, -f1 >instants
	span=$(($(tail -n 1 instants) - $(head -n 1 instants)))
	between samples "$(wc -l <instants)" 5 $((span / 2000000 + 4))
	;;
esac
