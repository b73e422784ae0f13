# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# How the command behaves when things go wrong, and what it leaves alone.
# shellcheck source=command-lib.sh
. /host/scripts/command-lib.sh
exits 1 'not loaded' gharial stat -- true
exits 1 'modprobe gharial' gharial doctor
load
count cnt1 cycles
put 77 $G/tick
before=$(settings)

exits 0 'Counting works' gharial doctor
exits 1 'not root' su nobody -c '/usr/local/bin/gharial doctor'
exits 1 'only root' su nobody -c '/usr/local/bin/gharial stat true'
exits 0 CPU_CYCLES su nobody -c '/usr/local/bin/gharial list " Cycles"'
for code in 0x11 r11 R011; do exits 0 CPU_CYCLES gharial list $code; done
exits 1 'Did you mean' gharial list cyclse
exits 1 'Did you mean cycles?' gharial stat -e cyclse true
exits 1 'software event' gharial stat -e page-faults true
exits 1 'no CPU 7' gharial stat -C 7 true
exits 1 'no process' gharial stat -p 99999
exits 1 'nothing is being captured' gharial annotate hello
exits 1 'needs a terminal' gharial top
exits 1 'no counter is left' gharial record -e r11,r11,r11,r11,r11,r11,r11 true
exits 127 'cannot run' gharial record no-such-program
[ ! -e gharial.data ] || fail "a recording that never began left a file"
exits 0 GHz gharial stat -e ' CYCLES , r11:U,{cpu/event=0x11/k}' true
exits 7 cycles gharial stat -- sh -c 'exit 7'
exits 137 cycles gharial stat -- sh -c 'kill -9 $$'
exits 7 wrote gharial record -- sh -c 'exit 7'

# An earlier capture is replaced only on request, and only by a recording that begins.
sum=$(md5sum gharial.data)
exits 1 exists gharial record true
exits 1 'is a capture' gharial stat -o gharial.data true
head -c 20 gharial.data >damaged
exits 1 'is a capture' gharial stat -o damaged true
exits 1 nonsense gharial record --force -e nonsense true
exits 127 'cannot run' gharial record --force no-such-program
equal "the earlier capture" "$(md5sum gharial.data)" "$sum"
gharial record -q --force true
[ "$(md5sum gharial.data)" != "$sum" ] || fail "--force replaced nothing"

for signal in INT TERM; do
	gharial record -o $signal --progress 2>said &
	recorder=$!
	await grep -q 'samples, .* 0 lost' said
	exits 1 "busy: another gharial (process $recorder)" gharial stat true
	exits 1 busy gharial doctor
	kill -$signal $recorder
	wait $recorder
	whole $signal
done

# shellcheck disable=SC2016
exits 143 wrote gharial record -o ended -- sh -c 'kill $PPID; exec sleep 99'
whole ended

gharial record -F 1000 -o killed &
recorder=$!
await larger killed 5000
kill -9 $recorder
wait $recorder || true
contains "a killed recorder's file" "$(gharial report killed 2>&1)" 'cut off'
between "its rows" "$(gharial export --format csv killed 2>/dev/null | grep -c ',ok$')" 50 99999999

mkdir small
mount -t tmpfs -o size=16k small small
exits 1 'disk is full' gharial record -F 1000 -o small/full -- sleep 99
contains "a full disk's file" "$(gharial report small/full 2>&1)" 'cut off'

gharial record -q -o - -- echo noise 2>said | cat >piped
whole piped
contains "the command's output" "$(cat said)" noise
{ gharial record -F 1000 -o - 2>said || true; } | head -c 1 >/dev/null
contains "a closed pipe" "$(cat said)" 'has gone'

# When stat's reader goes, the status is still the command's; with -I, the command is ended.
unread() {
	rm -f gone
	{
		await test -e gone
		"$@" && status=0 || status=$?
		echo "$status" >status
	} | { exec <&- && : >gone; }
	cat status
}
equal "an unread total" "$(unread gharial stat -o - -- sh -c 'exit 7')" 7
equal "unread rows" "$(unread gharial stat -o - -I 10 -- sleep 99)" 143
equal "unread rows of the machine" "$(unread gharial stat -o - -I 10)" 0
equal "the settings" "$(settings)" "$before"

start
exits 1 'busy: a shell' gharial stat true
exits 1 '--switch cannot' gharial record --switch -o joined true
gharial record -q -F 77 -o joined -- sleep 0.1
whole joined
running || fail "the shell's capture was stopped"
gharial record -q -o outlived -- sh -c "echo 0 >$G/enable"
whole outlived

# Pinned events of perf's leave fewer counters, and then none.
if [ "$HOLDING" = leased ]; then
	perf stat -a -e r11:D,r11:D,r11:D,r11:D -- sh -c \
		'gharial stat -a -x, -o few -e r11,r11,r11,r11,r11:u sleep 0.3; gharial doctor >advice' 2>/dev/null
	equal "estimates beside perf" "$(awk -F, '$1 + 0 > 0 && $5 < 100' few | wc -l)" 5
	contains doctor "$(cat advice)" 'another user holds 4 of the 7'
	exits 1 'held by another' perf stat -a -e cycles:D,r11:D,r11:D,r11:D,r11:D,r11:D,r11:D -- gharial doctor
fi
