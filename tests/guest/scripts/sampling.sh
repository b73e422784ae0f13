# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# Under --icount: a sample every so many events. The arguments are the module's.
# shellcheck source=command-lib.sh
. /host/scripts/command-lib.sh
load "$@"

# samples EVENT PERIOD: each period has its sample, and the samples fall in the loop.
samples() {
	count cnt0 "$1" user
	put "$2" "${E}_cnt0/count"
	start
	spin 100000000
	stop
	near "$1 while sampled" "$(value cnt0)" 100000000 5000
	gharial record -q --force -o capture -- spin 100000000
	periods=$(($(value cnt0) / $2))
	between "samples of $1" "$(stat_of samples)" $((periods - 1)) $periods
	equal "samples given up" "$(stat_of throttled)" 0
	gharial report capture >"/out/$1"
}
samples cycles 100000
samples instructions 250000

# A sample for each cycle would leave the machine no time. The count goes on through the storm.
count cnt0 cycles user
put 1 "${E}_cnt0/count"
start
spin 100000000
stop
near "cycles in a storm" "$(value cnt0)" 100000000 5000
total=$(value cnt0)
between "samples taken and given up" $(($(stat_of samples) + $(stat_of throttled))) $((total - 1000)) "$total"
between "samples given up" "$(stat_of throttled)" 90000000 "$total"
gharial record -q -o storm -- spin 100000000
gharial report storm >/out/report
rmmod gharial
