# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# Under --icount on one CPU: what stat says of workloads whose length is known.
# shellcheck source=command-lib.sh
. /host/scripts/command-lib.sh
load
event=instructions:u

# Two workloads share the CPU, and each tool counts one of them. Then they swap. A static program
# needs about 200,000 instructions to start, so shorter loops would not be within 0.2%.
short=150000000 long=200000000
for pair in "$short $long" "$long $short"; do
	one=${pair% *} other=${pair#* }
	if [ "$HOLDING" = leased ]; then
		perf stat -x, -o "theirs$other" -e $event -- spin "$other" &
	else
		spin "$other" &
	fi
	gharial stat -x, -o "ours$one" -e $event -- spin "$one"
	wait
done
for length in $short $long; do
	ours=$(field "ours$length" $event)
	near "a loop of $length" "$ours" "$length" 2000
	equal "the share counted" "$(field "ours$length" $event 5)" 100.00
	[ "$HOLDING" = direct ] || near "that loop beside perf" "$ours" "$(field "theirs$length" $event)" 2000
done
gharial record -q --switch -e $event -o /out/pair -- sh -c "spin $short & spin $long; wait"

spin 1000000000000 &
other=$!
gharial stat -a -x, -o all -e $event -- spin 20000000
between "-a has the other task too" "$(field all $event)" 30000000 60000000
kill $other
wait $other || true

mkfifo go
threads go 10000000 &
threads=$!
exec 3>go
gharial stat -x, -o process -e $event -p $threads -I 5 3>&- &
stat=$!
await larger process 0
exec 3>&-
wait $stat
near "-p, with old and new threads" "$(awk -F, '{ sum += $2 } END { print sum }' process)" 30000000 10000

# Each row of -I has its own 250 us, in which this machine runs 250,000 cycles.
gharial stat -a -I 0.25 -x, -o rows -e cycles,instructions -- spin 30000000
between "rows" "$(grep -c ,cycles, rows)" 120 160
equal "rows of the wrong length" "$(grep ,cycles, rows | sed '1d;$d' | awk -F, '$2 < 200000 || $2 > 300000')" ''

gharial stat -r 3 -x, -o repeats -e $event -- spin 20000000
near "the mean of three" "$(field repeats $event)" 20000000 20000
equal "their spread" "$(field repeats $event 4)" 0.00%

# Twenty events on seven counters at most.
many=$(for n in $(seq 10); do printf 'cpu/instructions,name=i%s/u,cpu/cycles,name=c%s/u,' "$n" "$n"; done)
for scope in "" -a; do
	# Starting the command is no part of the steady work, and -a counts that too.
	length=$((${#scope} ? 600000000 : 200000000))
	gharial stat $scope -x, -o rotated -e "$many" -- spin $length
	equal "rotated events" "$(wc -l <rotated)" 20
	while IFS=, read -r estimate _ name _ share _; do
		near "the estimate of $name $scope" "$estimate" $length 20000
		between "the share of $name" "${share%.*}" 10 70
	done <rotated
	cut -d, -f1 rotated | sort -n | sed -n "1p;\$p"
done
gharial stat -o /out/rotated.txt -e "$many" -- spin 30000000
equal "marked estimates" "$(grep -cE '^ +~[0-9,]+ .*\([0-9.]+%\)$' /out/rotated.txt)" 20
exits 0 '<not counted>' gharial stat -x, -e "$many" -- true
gharial stat -j -r 2 -o /out/json -e "cycles:u,$event" -- spin 20000000
gharial stat -a -A -j -I 10 -o /out/json-rows -e "$many" -- spin 30000000

# A real-time workload neither starves the recorder nor gets its priority.
policy() { "$@" cut -d' ' -f40,41 /proc/self/stat 2>/dev/null; }
equal "the command's priority" "$(policy gharial record -o /dev/null --)" '0 0'
equal "an inherited priority" "$(policy realtime gharial stat --)" '50 1'
put 16384 $G/buffer_size
gharial record -q -F 20000 -o /dev/null -- realtime spin 100000000
between "samples" "$(stat_of samples)" 2000 3000
equal "samples lost" "$(stat_of lost)" 0
