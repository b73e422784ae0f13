# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# On a modelled Scorpion: a claim changes between region events, and columns are not shared.
# shellcheck source=api-lib.sh
. /host/scripts/api-lib.sh
load
insmod /modules/client.ko
on 0
call claim 0 2 0
call start 0
total=0
for code in 0x10050 0x12061 0x20031 0x10050; do
	call configure 0 $code
	board work 3
	gives $((total += 3 * code)) get 0
done
gives $EBUSY configure 1 0x10060
call configure 0 0x11020
call configure 1 0x10060
call start 1
board work 1
gives $((total + 0x11020)) get 0
gives $((0x10060)) get 1
