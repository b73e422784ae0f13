# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# perf's interrupt really is an NMI.
# shellcheck source=stress-lib.sh
. /host/scripts/stress-lib.sh
contains "perf's driver" "$(dmesg | grep 'PMU driver')" 'using NMIs'
