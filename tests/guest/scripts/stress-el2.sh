# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# The kernel really runs at EL2.
# shellcheck source=stress-lib.sh
. /host/scripts/stress-lib.sh
contains boot "$(dmesg)" 'started at EL2'
contains boot "$(dmesg)" 'Virtualization Host Extensions'
