# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# Records tasks and a marker with hostile names, and writes every kind of output.
# shellcheck source=command-lib.sh
. /host/scripts/command-lib.sh
load
mkdir hostile
printf '#!/bin/sh\nsleep 0.01\n' >script
chmod +x script
for name in '=1+1,"a"' '<script>' '\033[2J\033]0;x\007' 'a\377\376\nb'; do
	# shellcheck disable=SC2059
	cp script "$(printf "hostile/$name")"
done
# shellcheck disable=SC2016
gharial record --switch --pc -o "$(printf 'capture\033[2J')" -- sh -c \
	'for name in hostile/*; do "$name"; gharial annotate "$name"; done' 2>/out/record
for name in hostile/*; do
	gharial stat -- "$name"
	gharial stat -- "$name-missing" || true
	gharial stat -e "$name" true || true
	gharial list "$name" || true
done >/out/stat 2>&1
gharial report -n 0 capture* >/out/report
gharial export --format csv capture* >/out/csv
