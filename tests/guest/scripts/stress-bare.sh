# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# What needs a feature that the kernel lacks is refused clearly.
# shellcheck source=stress-lib.sh
. /host/scripts/stress-lib.sh
load
count cnt0 0
put 1 $G/on_switch
refused 1 $G/enable 'not supported' 'no tracepoints'
put 0 $G/on_switch
exits 1 'no tracepoints' gharial record --irq -e cycles -o data -- true
works "with no tracepoints"
