# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# Someone reprograms the PMU: it is noticed, repaired and marked, in every output.
# shellcheck source=stress-lib.sh
. /host/scripts/stress-lib.sh
load
count cnt0 0
count_cycles
ways='stop divide reset disable retype zero everything'
[ "$(cat "$G/pmus/$PMU/modes")" = all ] || ways="$ways filter"

for how in $ways; do
	begin
	add 100
	exact "before '$how'"
	kept=$(truth)
	meddle spoil "$how"
	add 7
	! has_icount || partial ccnt tampered >/dev/null
	before=$(partial cnt0 tampered)
	between "the partial total after '$how'" "$before" "$kept" "$(truth)"
	between "gaps after '$how'" "$(stat_of gaps)" 1 100
	between "restores after '$how'" "$(stat_of restores)" 1 100
	meddle added 0
	add 1000
	stop
	equal "counted since the repair of '$how'" $(($(partial cnt0 tampered) - before)) "$(truth)"

	[ "$FORM" = long ] || [ "$how" = everything ] || continue
	# Only the stop can notice this one.
	start
	meddle spoil "$how"
	stop
	partial cnt0 tampered >/dev/null
	# What was done before a capture is no reason for a gap.
	meddle spoil "$how"
	works "after '$how'"
done

spoil="echo 5 >$M/add; echo retype >$M/spoil; echo 5 >$M/add"
# Counting one command takes tracepoints.
whose=$([ -d /sys/kernel/tracing/events ] || echo -a)
for form in '-a -A' '-a -x, -I 1000' "$whose -j"; do
	# shellcheck disable=SC2086
	said=$(gharial stat $form -e r0 -o - -- sh -c "$spoil")
	contains "stat $form" "$said" tampered
	contains "stat $form" "$said" 'not counted'
done
gharial record -e r0 -o spoiled -- sh -c "$spoil" 2>said
contains record "$(cat said)" gaps
contains CSV "$(tally spoiled)" ' tampered'
contains report "$(gharial report spoiled 2>&1)" reprogrammed
for format in json perfetto; do
	gharial export --format $format spoiled | grep -qE "tampered|missing: someone" || fail "$format hides the gap"
done
