# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# A seeded random mix of all calls, hotplug and losses of power, from several processes.
# shellcheck source=stress-lib.sh
. /host/scripts/stress-lib.sh
load_with_irq
for seed in $(size 1 '1 2 3'); do
	chaos "$seed" "$(size 150 1000)"
	! has_hotplug || plug 1
	stop
	put 1 $G/reset
	works "after the chaos of seed $seed"
done
