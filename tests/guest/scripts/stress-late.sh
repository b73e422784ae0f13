# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# A CPU that is held up for a whole wrap leaves a gap, and no wrong count.
# shellcheck source=stress-lib.sh
. /host/scripts/stress-lib.sh
load
count cnt0 0x11
start
meddle hold 4400
stop
partial cnt0 late >/dev/null
works "afterwards"
