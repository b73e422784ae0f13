# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# stat and record with a bus event.
# shellcheck source=command-lib.sh
. /host/scripts/command-lib.sh
load
event=$(head -n 1 $G/pmus/Psycho/events | cut -f1)

exits 0 "$event" gharial list psycho
exits 1 'belongs to no task' gharial stat -e "$event" true
exits 1 'no overflow interrupt' gharial record -e "$event" -c 1000 true
gharial stat -a -A -x, -o rows -e "cycles,Psycho/$event/" -- board work 10
equal "the rows" "$(cut -d, -f1 rows | xargs)" 'CPU0 CPU1 bus'
between "the bus's count" "$(grep ^bus rows | cut -d, -f2)" 1 999999999999
gharial stat -a -I 20 -x, -o rows -e "r11,r11,r11,r11,r11,r11,r11,$event" -- sleep 0.3
equal "the bus's share while the others rotate" "$(grep ",$event," rows | cut -d, -f6 | sort -u)" 100.00
