# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh
# For scripts that drive tests/modules/client.c.
# shellcheck source=lib.sh
. /host/scripts/lib.sh
P=/sys/module/client/parameters
# shellcheck disable=SC2034
WRAP=4294967296 EBUSY=-16 EXDEV=-18 ENODEV=-19 EINVAL=-22 ERANGE=-34 ENODATA=-61 EOPNOTSUPP=-95

# ask CALL ARGUMENT... prints the result.
ask() { echo "$*" >$P/call && cat $P/result; }

# gives RESULT CALL ARGUMENT...
gives() {
	wanted=$1
	shift
	equal "$*" "$(ask "$@")" "$wanted"
}

call() { gives 0 "$@"; }

# on CPU binds this script to a CPU.
on() { taskset -p $((1 << $1)) $$ >/dev/null; }

replug() {
	put 0 "/sys/devices/system/cpu/cpu$1/online"
	put 1 "/sys/devices/system/cpu/cpu$1/online"
}

# at_least PARAMETER NUMBER
at_least() { [ "$(cat "$P/$1")" -ge "$2" ]; }
