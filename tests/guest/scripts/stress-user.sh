# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# An ordinary user can change nothing, and read no count.
# shellcheck source=stress-lib.sh
. /host/scripts/stress-lib.sh
load
count cnt0 0
count ccnt
begin
add 1000
before=$(settings)
# shellcheck disable=SC2016
said=$(su nobody -c '
	for file in $(find /sys/kernel/gharial /sys/module/gharial/parameters /dev/gharial ! -type d); do
		{ true >"$file"; } 2>/dev/null && echo "could write $file"
		case $file in */value | */stats | */error | /dev/*)
			{ true <"$file"; } 2>/dev/null && echo "could read $file" ;;
		esac
	done
	reader peek 2>/dev/null
	echo "peek $?"
	cat /sys/kernel/gharial/enable' 2>/dev/null)
# Reading a register is an illegal instruction.
equal "what nobody could do" "$said" "peek 132
1"
equal "the settings" "$(settings)" "$before"
stop
exact "beside an ordinary user"
