# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# perf runs before, during and after a capture. Neither's counts are ever wrong.
# shellcheck source=stress-lib.sh
. /host/scripts/stress-lib.sh
load
work="echo 1000 >$M/add"
mkfifo ready go

if [ "$HOLDING" = direct ]; then
	count cnt0 0
	begin
	perf stat -a -x, -o perf.txt -e r0 -- sh -c "$work" 2>/dev/null || true
	equal "perf with no driver" "$(field perf.txt r0)" '<not supported>'
	stop
	exact "beside perf"
	exit
fi

# use KIND SHELL-LINE runs perf, and `judge KIND` checks that it saw the work once, or says it did not.
use() {
	case $1 in
	task) perf stat -x, -o "$out" -e r0 -- sh -c "$2" ;;
	all) perf stat -a -x, -o "$out" -e r0,cycles -- sh -c "$2" ;;
	pinned) perf stat -a -x, -o "$out" -e r0:D,cycles:D -- sh -c "$2" ;;
	pinned-task) perf stat -x, -o "$out" -e r0:D,cycles:D -- sh -c "$2" ;;
	user-read) perf stat -x, -o "$out" -e "$pmu/event=0,rdpmc,name=r0/,$pmu/event=0x11,rdpmc/" -- sh -c "$2" ;;
	record) perf record -q -m 16 -B -N --synth=no --no-bpf-event -o "$out" -e r0 -c 777 -- sh -c "$2" ;;
	record-all) perf record -q -m 16 -B -N --synth=no --no-bpf-event -a -o "$out" -e r0 -c 777 -- sh -c "$2" ;;
	esac
}
# judge KIND WHEN [MAY-MISS]
judge() {
	case $1 in
	record*)
		[ -n "${3:-}" ] || perf script -F period -i "$out" 2>/dev/null | grep -qw 777 ||
			fail "perf $1 $2 has no samples"
		return
		;;
	all | pinned) wanted=$((1000 * $(nproc))) ;;
	*) wanted=1000 ;;
	esac
	got=$(awk -F, '$3 ~ /^r0/ { print $1 }' "$out") share=$(awk -F, '$3 ~ /^r0/ { print $5 }' "$out")
	# A share below the whole marks an estimate.
	[ -z "${3:-}" ] || { [ "$got" != '<not counted>' ] && [ "$share" = 100.00 ]; } || return 0
	equal "perf $1 $2" "$got" "$wanted"
}

kinds='task all pinned pinned-task record record-all' user_read=task
if [ -e /proc/sys/kernel/perf_user_access ]; then
	put 1 /proc/sys/kernel/perf_user_access
	kinds="$kinds user-read" user_read=user-read
	pmu=$(basename /sys/bus/event_source/devices/armv8*)
fi

# With a counter to spare, perf starts during the capture, and both are right.
count cnt0 0
for kind in $(size "$user_read record-all" "$kinds"); do
	out=during
	begin
	use "$kind" "$work"
	stop
	judge "$kind" "during a capture"
	exact "with perf $kind during it"
done

# Each perf here comes after one capture, and before the next.
for kind in $(size 'pinned' "$kinds"); do
	out=before
	use "$kind" "echo >ready; read -r _ <go; $work; echo >ready; read -r _ <go" &
	read -r _ <ready
	begin
	echo >go
	read -r _ <ready
	stop
	echo >go
	wait $!
	judge "$kind" "before a capture"
	exact "with perf $kind before it"
done

# With none to spare, whoever came first for a pinned counter keeps it.
count_all
count ccnt
for kind in $(size 'pinned' "$kinds"); do
	out=crowded
	begin
	use "$kind" "$work"
	stop
	judge "$kind" "with no counter left" may-miss
	exact "with perf $kind crowded out"
done
out=first
use pinned "echo >ready; read -r _ <go; $work" &
read -r _ <ready
refused 1 $G/enable busy 'perf or another module'
echo >go
wait $!
judge pinned "after a refused start"

# An older pinned event that wakes up takes a counter from the capture.
mkfifo control acknowledge
exec 3<>control 4<>acknowledge
tell() { echo "$1" >&3 && read -r _ <&4; }
out=older
perf stat -a -x, -o $out -e r0:D -D -1 --control fifo:control,acknowledge \
	-- sh -c 'echo >ready; read -r _ <go' 2>/dev/null &
older=$!
read -r _ <ready
put 100 $G/tick
begin
join
add 50
tell enable
add 1000
tell disable
add 3
stop
leave
echo >go
wait $older
judge pinned "displacing a lease"
missing=0
for folder in "$E"_cnt*; do
	if got=$(cat "$folder/value" 2>/dev/null); then
		equal "${folder##*_} beside a displaced counter" "$got" "$(truth)"
	else
		partial "${folder##*_}" displaced >/dev/null
		missing=$((missing + 1))
	fi
done
between "displaced counters" $missing 1 2
contains "the stream" "$(gharial export --format csv data | cut -d, -f7,8 | sort -u)" ,displaced

out=after
use all "$work"
judge all "after it all"
works "after it all"
