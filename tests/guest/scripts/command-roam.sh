# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# Under --icount on two CPUs: a workload that forks and migrates.
# shellcheck source=command-lib.sh
. /host/scripts/command-lib.sh
load
event=instructions:u

gharial stat -A -x, -o ours -e $event -- roam 400000000
ours=$(awk -F, '{ sum += $2 } END { print sum }' ours)
near "all of the family" "$ours" 400000000 2000
for cpu in 0 1; do
	near "the half on CPU $cpu" "$(grep ^CPU$cpu, ours | cut -d, -f2)" 200000000 4000
done
if [ "$HOLDING" = leased ]; then
	perf stat -x, -o theirs -e $event -- roam 400000000
	near "beside perf" "$ours" "$(field theirs $event)" 2000
fi
grep -sh $event ours theirs || true
