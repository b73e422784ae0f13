# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# A stalled reader, a rude one, and one that is killed at any moment.
# shellcheck source=stress-lib.sh
. /host/scripts/stress-lib.sh
load
count cnt0 0
put 1000 $G/tick
put 4096 $G/buffer_size
meddle added 0
reader stalled
exact "behind a stalled reader"

put 1048576 $G/buffer_size
# Memory that a ring could be given next is left full of ones.
tr '\0' '\377' </dev/zero | head -c 65536 >ones
for _ in $(seq 128); do echo ones; done | xargs cat >dirt && rm dirt
reader rude
reader killed "$(size 8 200)"
equal "a capture after its reader's death" "$(cat $G/enable)" 0

# A capture that the shell started outlives its readers.
begin
for _ in 1 2; do
	join
	add 1000
	kill -9 "$recorder"
	wait "$recorder" 2>/dev/null || true
	running || fail "the capture died with a reader that had only joined"
done
stop
exact "after readers were killed"
