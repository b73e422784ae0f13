# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# Records interrupts and switches on each CPU alone and on both, and keeps `value` for the host.
# shellcheck source=command-lib.sh
. /host/scripts/command-lib.sh
load
count ccnt
count cnt0 cycles user
for cpus in 0 1 0-1; do
	gharial record -q --irq -F 100 -C $cpus -o /out/$cpus -- sh -c 'roam 16000000; sleep 0.2'
	echo "$(value ccnt) $(value cnt0)" >/out/$cpus.values
done
