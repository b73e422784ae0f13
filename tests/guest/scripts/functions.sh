# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# Records program counters of processes that are hard to name, whole and as a flight recorder.
# shellcheck source=lib.sh
. /host/scripts/lib.sh
load
cd /tmp || exit
cp "$(which spin)" brief
cp brief earlier
# It was there before the capture, and its file is gone.
./earlier 1000000000000 &
await grep -qx earlier /proc/$!/comm
rm earlier
# shellcheck disable=SC2016
work='for _ in $(seq 10); do ./brief 10000000; done
	dd if=/dev/zero of=/dev/null bs=1M count=100
	stress-ng --quiet --str 1 --str-ops 2000'
gharial record --irq --pc -o /out/whole -- sh -c "$work"
gharial record --pc --last 100s -o /out/window -- sh -c "$work"
kill $!
