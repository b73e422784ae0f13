# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=sh disable=SC2119
# Under --icount: record -c samples every so many events, in the workload's loop.
# shellcheck source=command-lib.sh
. /host/scripts/command-lib.sh
load
gharial record -q -e cycles:u -c 500000 -o /out/capture -- spin 50000000
gharial report /out/capture
