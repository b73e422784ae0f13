# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# Counts the module's register accesses for each sample of five counters, guard reads included.
# shellcheck source=vendor.sh
. /host/scripts/vendor.sh
load
count ccnt
count cnt0 ICACHE_MISS
count cnt1 DUAL_CYCLES
count cnt2 DTLB_MISS
count cnt3 VIU_DUAL_CYCLE
put 10000 $G/tick

# Two lengths of run, so that the start and the stop cancel out.
run() {
	before=$(board accesses)
	gharial record -o - -- sleep "$1" >/dev/null
	after=$(board accesses)
	for name in reads selections writes; do
		printf '%s ' $(($(field $name "$after") - $(field $name "$before")))
	done
	stat_of samples
}
# shellcheck disable=SC2046
set -- $(run 0.1) $(run 0.6)
samples=$(($8 - $4)) writes=$(($7 - $3))
accesses=$(($5 - $1 + $6 - $2 + writes))
echo "$accesses accesses for $samples samples; $writes write to a register other than PMSELR"
between samples $samples 4500 5500
between accesses $accesses $((5 * samples)) $((10 * samples))
# No counter is stopped or zeroed to be read, which would lose events. Only guard reads write.
between writes $writes 0 $((samples / 50))
