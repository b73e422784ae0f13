# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# Each allocation fails in turn: at load, open, start, join and rotation.
# shellcheck source=stress-lib.sh
. /host/scripts/stress-lib.sh
for kind in failslab fail_page_alloc; do
	put N /sys/kernel/debug/$kind/ignore-gfp-wait
	put 0 /sys/kernel/debug/$kind/verbose
done
put 0 /sys/kernel/debug/fail_page_alloc/min-order
# Linux prints a trace when vmalloc fails. A real warning still panics.
dmesg -n 3

# Most of a load's allocations are one of a few, repeated for each file.
# They are the same however counters are held.
starve load "$([ "$HOLDING" = direct ] && size 101 1 || echo 101)"
load_with_irq
count cnt0 0
count cnt1 0
! can_overflow || put 700 "${E}_cnt0/count"
put 100 $G/tick
put 1 $G/on_switch
put 4096 $G/buffer_size
starve use "$(size 7 1)"
dmesg -n 5
works "after failed allocations"
