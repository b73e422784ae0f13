# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# A board with an overflow line for each core. QEMU wires none, so no sample comes.
# shellcheck source=stress-lib.sh
. /host/scripts/stress-lib.sh
load
count cnt0 0
put 1000000 "${E}_cnt0/count"
begin
add 1000
if [ "$HOLDING" = direct ]; then
	lines=$(sed -n 's/^ *\([0-9]*\):.*gharial$/\1/p' /proc/interrupts)
	cpus=$(for line in $lines; do cat "/proc/irq/$line/effective_affinity_list"; done | xargs)
	equal "the CPUs of the lines" "$cpus" '0 1 2 3'
fi
stop
exact "with a line for each core"
