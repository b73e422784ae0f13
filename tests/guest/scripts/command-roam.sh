# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# Under --icount on two CPUs: a workload that forks and migrates.
# shellcheck source=command-lib.sh
. /host/scripts/command-lib.sh
load
event=instructions:u

gharial stat -x, -o ours -e $event -- roam 160000000
near "all of the family" "$(field ours $event)" 160000000 2000
if [ "$HOLDING" = leased ]; then
	perf stat -x, -o theirs -e $event -- roam 160000000
	near "beside perf" "$(field ours $event)" "$(field theirs $event)" 2000
fi
gharial stat -A -x, -o split -e $event -- roam 160000000
for cpu in 0 1; do
	near "the half on CPU $cpu" "$(grep ^CPU$cpu, split | cut -d, -f2)" 80000000 4000
done
