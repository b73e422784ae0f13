# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# Floating-point results stay the same while that unit's events start and stop on all CPUs.
# shellcheck source=vendor.sh
. /host/scripts/vendor.sh
seeds='1.1 2.3 3.7 5.9'
for seed in $seeds; do float-sum "$seed" busy >"alone-$seed"; done

load
count cnt0 0x20010
count cnt1 0x20051
touch busy
for seed in $seeds; do float-sum "$seed" busy >"beside-$seed" & done
for seed in $seeds; do await test -s "beside-$seed"; done
for _ in $(seq 40); do start && stop; done
start
for cpu in 0 1; do contains "cpu$cpu" "$(taskset -c $cpu board registers)" '=0x80000501 '; done
stop
between events "$(value cnt0)" 1 $((1 << 40))
for pid in $(jobs -p); do kill -0 "$pid"; done
rm busy
wait
for seed in $seeds; do equal "sum $seed" "$(cat "beside-$seed")" "$(cat "alone-$seed")"; done
