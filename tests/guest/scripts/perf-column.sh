# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# A perf user who wants our column goes without, and one who has it first keeps it.
# shellcheck source=vendor.sh
. /host/scripts/vendor.sh
load
count cnt0 0x10053

# perf_count OPTION...: what perf counts of one unit of work.
perf_count() { perf stat -x, "$@" -- taskset -c 0 board work 1 2>&1 | cut -d, -f1 | head -n 1; }

start
equal "per task" "$(perf_count -e r10063)" '<not counted>'
equal system-wide "$(perf_count -a -e r10063)" '<not counted>'
equal pinned "$(perf_count -a -e r10063:D)" '<not counted>'
equal "the next column" "$(perf_count -e r10052)" $((0x10052))
work 0 1
stop
equal ours "$(value cnt0)" $((5 * 0x10053))

perf stat -x, -o theirs -a -e r10063:D -- sh -c \
	"! echo 1 >$G/enable && cp $G/error why && taskset -c 0 board work 1" 2>said
contains errno "$(cat said)" busy
contains error "$(cat why)" perf
contains theirs "$(cat theirs)" "$((0x10063)),"

# Linux turns a region off when it sees only zero bytes there, though one may be our code.
count cnt0 0x10000
refused 1 $G/enable 'not supported' 'code 0'
