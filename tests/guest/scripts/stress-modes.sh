# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# What the kernel does counts as kernel mode, at whichever level it runs.
# shellcheck source=stress-lib.sh
. /host/scripts/stress-lib.sh
load
count cnt0 0 all
count cnt1 0 kernel
count cnt2 0 user
begin
add 1000
stop
equal "all, kernel and user" "$(value cnt0) $(value cnt1) $(value cnt2)" "$(truth) $(truth) 0"
