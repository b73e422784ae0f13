# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2034
# Sourced by the scripts for the modelled boards.
# shellcheck source=lib.sh
. /host/scripts/lib.sh

# work CPU UNITS: each event happens its rate times UNITS times, on that CPU.
work() { taskset -c "$1" board work "$2"; }

# Does 48,000 units of work on CPU 0, slowly enough for a guard read between any two wraps.
WRAPPING_UNITS=48000
work_past_a_wrap() { taskset -c 0 sh -c 'for _ in 1 2 3 4 5 6; do board work 8000; sleep 0.15; done'; }

# field NAME TEXT: the value of the word NAME=value.
field() { echo " $2" | sed "s/.* $1=\([^ ]*\).*/\1/"; }

counters_of() { (cd $G/events && echo "$1"_*); }
