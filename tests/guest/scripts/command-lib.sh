# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh
# Sourced by the scripts that test the gharial command.
# shellcheck source=lib.sh
. /host/scripts/lib.sh

# field FILE EVENT [N] gives the count, or field N, from the output of -x,
field() { awk -F, -v event="$2" -v n="${3:-1}" '$3 == event { print $n }' "$1"; }

# exits STATUS PART-OF-MESSAGE COMMAND...
exits() {
	wanted=$1 part=$2
	shift 2
	said=$("$@" 2>&1) && status=0 || status=$?
	contains "$*" "$said" "$part"
	equal "status of $* ($said)" "$status" "$wanted"
}

settings() { (cd $G && grep . tick on_switch cpus buffer_size enable events/*/e* events/*/mode events/*/count); }
larger() { [ -e "$1" ] && [ "$(wc -c <"$1")" -gt "$2" ]; }
sampled() { running && [ "$(stat_of samples)" -gt "$1" ]; }
whole() { equal "complaints about $1" "$(gharial export --format csv "$1" 2>&1 >/dev/null)" ''; }
