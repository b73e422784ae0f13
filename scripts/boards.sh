# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2034,SC2154
# The boards of scripts/vm, whose variables this file shares.

boards='cortex-a7 cortex-a9 cortex-a15 cortex-a53 cortex-a76 neoverse-n2 aarch32-v8'

# Sets `arch`, `machine` and `cpu`; and where needed `dtb_name`, `pmu_compatible`, `memory`
# and more options in `qemu`.
describe_board() {
	arch=arm machine=virt,highmem=off cpu=$board
	case $board in
	cortex-a7 | cortex-a15) pmu_compatible=arm,$board-pmu ;;
	cortex-a9)
		# In Secure state, this machine's default, event counters stand still.
		machine=vexpress-a9,secure=off dtb_name=arm/vexpress-v2p-ca9.dtb
		qemu+=(-audio none)
		;;
	aarch32-v8) cpu=max ;;
	cortex-a53 | cortex-a76 | neoverse-n2) arch=arm64 machine=virt ;;
	*) die "no board '$board'. Boards: $boards" ;;
	esac
}

# Edits the device tree, whose path is in `dtb`.
edit_device_tree() {
	if [ -z "$perf_pmu" ]; then
		fdtput -r "$dtb" /pmu
	elif [ "$board" = cortex-a9 ]; then
		# QEMU wires no PMU interrupt on this machine.
		fdtput -d "$dtb" /pmu interrupts interrupt-affinity
	elif [ -n "${pmu_compatible:-}" ]; then
		# QEMU leaves the node empty for ARMv7 cores, although the line works.
		fdtput -ts "$dtb" /pmu compatible "$pmu_compatible"
		fdtput -tx "$dtb" /pmu interrupts 1 7 "$(printf %x $((((1 << smp) - 1) << 8 | 4)))"
	fi
}
