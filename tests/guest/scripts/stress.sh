# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# stress.sh short|long PART...: runs each stress-PART.sh, then looks for leaks and warnings.
export FORM="$1"
shift
insmod /modules/meddle.ko || exit
seconds() { cut -d. -f1 /proc/uptime; }
status=0

for part; do
	began=$(seconds)
	cd "$(mktemp -d)" && chmod 755 . || exit
	setsid timeout -s 9 "${PATIENCE:-3000}" sh "/host/scripts/stress-$part.sh" &
	wait $! && verdict=ok || verdict=FAILED status=1
	# One part's failure should not hide the others' results.
	kill -9 -$! 2>/dev/null && sleep 1
	for cpu in /sys/devices/system/cpu/cpu*/online; do [ ! -e "$cpu" ] || echo 1 >"$cpu"; done
	[ ! -d /sys/module/gharial ] || rmmod gharial || verdict="FAILED to unload" status=1
	echo "$BOARD, $HOLDING: $part: $verdict in $(($(seconds) - began)) s"
done

leaks=/sys/kernel/debug/kmemleak
if [ -e $leaks ]; then
	# kmemleak reports a block once it is 5 seconds old, and unchanged between two scans.
	echo scan >$leaks && sleep 5 && echo scan >$leaks || status=1
	! grep . $leaks >&2 || status=1
	# lockdep turns itself off after its first complaint.
	grep -q 'debug_locks: *1' /proc/lockdep_stats || status=1
	echo "kmemleak: $(grep -c '^unreferenced' $leaks) leaks"
fi
! dmesg | grep -E 'BUG|WARNING|nobody cared' >&2 || status=1
exit $status
