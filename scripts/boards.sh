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
		# r3p0, because Linux uses the global timer from r2p0 on.
		cpu+=,midr=0x413fc090
		qemu+=(-audio none)
		;;
	aarch32-v8) cpu=max ;;
	cortex-a53 | cortex-a76 | neoverse-n2) arch=arm64 machine=virt ;;
	*) die "no board '$board'. Boards: $boards" ;;
	esac
}

# Linux's tree for vexpress-a9 leaves the core's timers, which QEMU runs at 100 MHz, with no clock.
add_a9_timers() {
	local clock=/clock-periph global=/timer@1e000200 phandle=1000
	fdtput -c "$dtb" $clock $global
	fdtput -ts "$dtb" $clock compatible fixed-clock
	fdtput "$dtb" $clock '#clock-cells' 0
	fdtput "$dtb" $clock clock-frequency 100000000
	fdtput "$dtb" $clock phandle $phandle
	fdtput -ts "$dtb" $global compatible arm,cortex-a9-global-timer
	fdtput -tx "$dtb" $global reg 1e000200 20
	fdtput -tx "$dtb" $global interrupts 1 b f04
	fdtput "$dtb" $global clocks $phandle
	fdtput "$dtb" /timer@1e000600 clocks $phandle
}

# Edits the device tree, whose path is in `dtb`.
edit_device_tree() {
	local n
	if [ "$board" = cortex-a9 ]; then
		add_a9_timers
		# Linux would wait a second for each CPU that is not there.
		for ((n = smp; n < 4; n++)); do fdtput -r "$dtb" /cpus/cpu@$n; done
	fi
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
