# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# The control files: what they take, what they refuse, and what they say about it.
# shellcheck source=command-lib.sh
. /host/scripts/command-lib.sh
load
C=${E}_cnt0
invalid="Invalid argument" range="out of range" busy=busy

# takes VALUE FILE READ-BACK
takes() {
	printf '%b' "$1" >"$2" || fail "$2 refused '$1'"
	equal "$2 after '$1'" "$(cat "$2")" "$3"
}
no_value() {
	cat "$C/value" 2>said && fail "a value $1"
	contains "errno $1" "$(cat said)" "No data"
	contains "error $1" "$(cat $G/error)" "has not counted"
}

defaults=$(settings)
equal "first settings" "$(cat $G/tick $G/on_switch $G/enable "$C/event" "$C/mode" | xargs)" "0 0 0 none all"
equal cpu_cores "$(cat $G/cpu_cores)" "$(nproc)"
equal folders "$(find $G/events -name key | wc -l)" $(($(cat "$G/pmus/$PMU/counters") + 1))
equal "repeated keys" "$(cat $G/events/*/key | sort | uniq -d)" ""
[ ! -e "${E}_ccnt/event" ] || fail "the cycle counter has an event file"
grep -q "^CPU_CYCLES	0x11	cycles,cpu-cycles	" "$G/pmus/$PMU/events" || fail "cycles is not listed"
equal "holding, to a user" "$(su nobody -c "cat $G/pmus/$PMU/holding")" "$HOLDING"
no_value "before any capture"

for text in 17 017 0x11 0X11 ' 0x11 \r\n' CPU_CYCLES cpu_cycles Cycles '\tcpu-cycles\n'; do
	takes 0 "$C/event" 0x0
	takes "$text" "$C/event" 0x11
done
takes ' ALL\r\n' "$C/mode" all
takes On "$C/enabled" 1
takes 0x3e8 $G/tick 1000
takes 5000 $G/buffer_size 8192
takes ' 0 \n' $G/cpus 0

long=$(printf '%05000d' 1)
for file in $G/tick $G/on_switch $G/buffer_size $G/enable $G/reset "$C/enabled" "$C/count" "$C/event"; do
	refused junk "$file" "$invalid" junk
	refused '' "$file" "$invalid" empty
	refused '1 1' "$file" "$invalid" "1 1"
	refused -1 "$file" "$range" -1
	refused 99999999999999999999 "$file" "$range" 99999999999999999999
	refused "$long" "$file" "$invalid" "too long"
done
refused "$(printf 'a\033[2J\377')" "$C/mode" "$invalid" 'a\x1b[2J\xff'
refused 200001 $G/tick "$range" 200000
refused 2 $G/on_switch "$range" "0 or 1"
refused 4095 $G/buffer_size "$range" 4096
refused 0x10000 "$C/event" "$range" "event numbers end"
refused "$(nproc)" $G/cpus "$range" "CPUs up to"
for list in 1-0 '0,' - 0-1-2 ''; do refused "$list" $G/cpus "$invalid" "a list such as"; done
# No core of QEMU's has an L3 cache event.
refused L3D_CACHE "$C/event" "not supported" "does not implement"

# A script that missed that refusal must not count the old event.
refused 1 $G/enable "$invalid" "was refused"
takes cycles "$C/event" 0x11
put 1 "${E}_cnt1/enabled"
refused 1 $G/enable "$invalid" "_cnt1 is enabled but has no event"
put 0 "${E}_cnt1/enabled"

start
start
for file in $G/tick $G/on_switch $G/cpus "$C/enabled" "$C/count"; do refused 0 "$file" $busy "capture is running"; done
refused 1 $G/reset $busy "capture is running"
stop
stop
total=$(value cnt0)
put 1 "${E}_cnt1/enabled"
refused 1 $G/enable "$invalid" "has no event"
takes 0x11 "$C/event" 0x11
equal "value after a failed start" "$(value cnt0)" "$total"
takes 0 "$C/event" 0x0
no_value "for a new event"

put 1 $G/reset
equal "settings after a reset" "$(settings)" "$defaults"
refused 1 $G/enable "$invalid" "no counter is enabled"
