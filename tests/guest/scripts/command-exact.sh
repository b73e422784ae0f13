# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# Under --icount on one CPU: what stat says of workloads whose length is known.
# shellcheck source=command-lib.sh
. /host/scripts/command-lib.sh
load
event=instructions:u

# Two workloads share the CPU. The other one outlasts each, and must not be counted.
spin 1000000000000 &
other=$!
for length in 30000000 70000000; do
	gharial stat -x, -o ours -e $event -- spin $length
	near "a loop of $length" "$(field ours $event)" $length 2000
	equal "the share counted" "$(field ours $event 5)" 100.00
	if [ "$HOLDING" = leased ]; then
		perf stat -x, -o theirs -e $event -- spin $length
		near "a loop of $length beside perf" "$(field ours $event)" "$(field theirs $event)" 2000
	fi
done
gharial stat -a -x, -o all -e $event -- spin 30000000
between "-a has the other task too" "$(field all $event)" 45000000 90000000

mkfifo go
threads go 10000000 &
threads=$!
exec 3>go
gharial stat -x, -o process -e $event -p $threads -I 5 3>&- &
stat=$!
await larger process 0
exec 3>&-
wait $stat
near "-p, with old and new threads" "$(awk -F, '{ sum += $2 } END { print sum }' process)" 30000000 2000
kill $other

gharial record -q --switch -e $event -o /out/pair -- sh -c 'spin 30000000 & spin 70000000; wait'

# Each row of -I has its own 250 us, in which this machine runs 250,000 cycles.
gharial stat -a -I 0.25 -x, -o rows -e cycles,instructions -- spin 30000000
between "rows" "$(grep -c ,cycles, rows)" 120 160
equal "rows of the wrong length" "$(grep ,cycles, rows | sed '1d;$d' | awk -F, '$2 < 200000 || $2 > 300000')" ''

gharial stat -r 3 -x, -o repeats -e $event -- spin 20000000
near "the mean of three" "$(field repeats $event)" 20000000 2000
equal "their spread" "$(field repeats $event 4)" 0.00%

# Twenty events on seven counters at most.
many=$(for n in $(seq 10); do printf 'cpu/instructions,name=i%s/u,cpu/cycles,name=c%s/u,' "$n" "$n"; done)
gharial stat -x, -o rotated -e "$many" -- spin 300000000
equal "rotated events" "$(wc -l <rotated)" 20
while IFS=, read -r estimate _ name _ share _; do
	near "the estimate of $name" "$estimate" 300000000 20000
	between "the share of $name" "${share%.*}" 10 70
done <rotated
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
gharial record -q -F 20000 -o /dev/null -- realtime spin 200000000
between "samples" "$(stat_of samples)" 4000 6000
equal "samples lost" "$(stat_of lost)" 0
