# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# The flight recorder catches one slow interrupt in a long run.
# shellcheck source=command-lib.sh
. /host/scripts/command-lib.sh
load
truth=/sys/module/stall/parameters
stalled() { [ "$(cat $truth/victim)" != 0 ]; }

spin 1000000000000 &
victim=$!
gharial record -q --irq --last 300ms -e cycles -o /out/window &
recorder=$!
await running
gharial annotate too early to be kept
insmod /modules/stall.ko after=80
await stalled
gharial annotate deadline missed
kill -USR2 $recorder
await larger /out/window 0
kill $victim $recorder
wait $recorder
whole /out/window
whole /out/window.1
equal "the task that was hit" "$(cat $truth/victim)" $victim
echo "$(cat $truth/began_ns) $victim" >/out/truth
gharial report /out/window
