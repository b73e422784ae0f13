# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# Sourced by the parts of stress.sh. Software increments, made by meddle.ko, are the truth.
# shellcheck source=command-lib.sh
. /host/scripts/command-lib.sh
M=/sys/module/meddle/parameters
CPU=/sys/devices/system/cpu

# size SHORT LONG
size() { if [ "$FORM" = long ]; then echo "$2"; else echo "$1"; fi; }

# repeat N COMMAND...
repeat() {
	left=$1
	shift
	while [ $((left -= 1)) -ge 0 ]; do "$@"; done
}

add() { echo "$1" >$M/add; }
meddle() { echo "$2" >"$M/$1"; }
truth() { cat $M/added; }
begin() { meddle added 0 && start; }
exact() { equal "$1" "$(value cnt0)" "$(truth)"; }

# Counts increments with every event counter.
count_all() { for folder in "$E"_cnt*; do count "${folder##*_}" 0; done; }

# A whole capture, which shows that all is still well.
works() {
	count cnt0 0
	begin
	add 1000
	stop
	exact "$1"
}

# The command joins the shell's capture until `leave`.
join() {
	rm -f data
	gharial record -q -o data 2>complaints &
	recorder=$!
	await joined
}
joined() { { echo joined >/dev/gharial; } 2>/dev/null; }
leave() { wait "$recorder" || fail "record: $(cat complaints)"; }

# tally [FILE]: the sum of the increments in a capture, and the causes of what is missing.
tally() {
	gharial export --format csv "${1:-data}" | awk -F, '
		$6 ~ /SW_INCR|r0/ { sum += $7; if ($7 == "") causes[$8] }
		END { printf "%d", sum; for (cause in causes) printf " %s", cause }'
}

# partial COUNTER CAUSE: the total of a counter that must have a gap.
partial() {
	said=$(cat "${E}_$1/value" 2>&1) && fail "$1 gave $said despite a gap ($2)"
	contains "errno of $1" "$said" 'No data'
	contains "cause for $1" "$(cat $G/error)" "($2)"
	sed 's/.*partial total is \([0-9]*\).*/\1/' $G/error
}

# Without --icount, QEMU's timer for an overflow of cycles races with exception returns, and now and
# then zeroes every counter. So there, counts that must be exact have no cycles beside them.
has_icount() { [ -n "${ICOUNT:-}" ]; }
count_cycles() { ! has_icount || count ccnt; }

# Whether counters can sample by events, which takes a line that QEMU wires only on its own PMUs.
can_overflow() { case $BOARD in cortex-a9 | scorpion* | krait | raspi*) false ;; esac; }
load_with_irq() { if can_overflow && [ "$HOLDING" = direct ]; then load irq=23; else load; fi; }

has_hotplug() { [ -e $CPU/cpu1/online ]; }
plug() { echo "$1" >$CPU/cpu1/online; }
