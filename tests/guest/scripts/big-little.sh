# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# Two Cortex-A53 and two Cortex-A72, through the files and `gharial stat`.
# shellcheck source=vendor.sh
. /host/scripts/vendor.sh
load
little=ARMv8_Cortex_A53 big=ARMv8_Cortex_A72
equal cpus "$(cat $G/pmus/$little/cpus $G/pmus/$big/cpus | xargs)" '0-1 2-3'
equal folders "$(counters_of $little | wc -w) $(counters_of $big | wc -w)" '5 7'
equal holding "$(cat $G/pmus/*/holding | xargs)" "$HOLDING $HOLDING"

E=$G/events/$big
refused LD_RETIRED "${E}_cnt0/event" 'not supported' $big
count cnt5 0x41
E=$G/events/$little
count cnt0 LD_RETIRED
count cnt3 0x41
# shellcheck disable=SC2016
all='for cpu in 0 1 2 3; do taskset -c $cpu board work $((1 << cpu)); done'
start && sh -c "$all" && stop
equal little "$(value cnt0) $(value cnt3)" "$((3 * 0x600)) $((3 * 0x4100))"
equal big "$(cat $G/events/${big}_cnt5/value)" $((12 * 0x4180))

gharial stat -a -e "instructions,$little/r41/,$big/r41/" -- sh -c "$all" 2>&1 | tr -d , >table
cat table
for row in "$((15 << 20)) +instructions" "$((3 << 20)) .*$little" "$((12 << 20)) .*$big" \
	"$((3 * 0x4100)) .*$little" "$((12 * 0x4180)) .*$big"; do
	grep -qE " $row" table || fail "stat has no row '$row'"
done
said=$(gharial stat -a -e r41 -- true 2>&1) && fail "r41 was taken for both core types"
contains r41 "$said" /r41/
