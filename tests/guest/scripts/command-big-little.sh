# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# stat on two core types.
# shellcheck source=command-lib.sh
. /host/scripts/command-lib.sh
load
little=ARMv8_Cortex_A53 big=ARMv8_Cortex_A72
event=instructions:u

gharial stat -x, -o both -e $event -- sh -c 'taskset 1 board work 100; taskset 2 board work 300'
on_little=$(field both $little/$event/) on_big=$(field both $big/$event/)
near "the little core" "$on_little" $((100 << 20)) 50000
near "the big core" "$on_big" $((300 << 20)) 50000
equal "their sum" "$(field both $event)" $((on_little + on_big))

exits 1 "$little/rc0/ or $big/rc0/" gharial stat -e rc0 true
gharial stat -x, -o one -e $big/rc0/ -- true
equal "the rows of one type's event" "$(cut -d, -f3 one)" $big/rc0/
exits 0 rc0 gharial stat -C 1 -e rc0 true
