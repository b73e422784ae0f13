# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2034,SC2154
# The boards of scripts/vm, whose variables this file shares.

boards='cortex-a7 cortex-a9 cortex-a15 cortex-a53 cortex-a76 neoverse-n2 aarch32-v8'
boards+=' scorpion scorpion-mp krait pj4b big-little psycho raspi4b'

# vendor_core MIDR COMPATIBLE: an ARMv7 core whose PMU the model replaces.
vendor_core() {
	cpu=cortex-a7,midr=$1 pmu_compatible=$2
	# `--cpu midr=` picks another revision.
	[[ $cpu$cpu_options =~ .*(midr=[^,]*) ]] && model=,${BASH_REMATCH[1]}
}

# Sets `arch`, `machine` and `cpu`; and where needed `dtb_name`, `pmu_compatible`, `memory`,
# the options of the `model` in tests/boards, and more options in `qemu`.
describe_board() {
	arch=arm machine=virt,highmem=off cpu=$board model=''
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
	# It needs a kernel flavour with `raspi` in it.
	raspi4b)
		arch=arm64 machine=raspi4b cpu=cortex-a72 smp=4 memory=2048
		dtb_name=broadcom/bcm2711-rpi-4-b.dtb
		;;
	scorpion) vendor_core 0x510f00f2 qcom,scorpion-pmu ;;
	scorpion-mp) vendor_core 0x510f02d2 qcom,scorpion-mp-pmu ;;
	krait) vendor_core 0x511f06f0 qcom,krait-pmu ;;
	# Linux has no driver for this core, and its device trees name the Cortex-A9's.
	pj4b) vendor_core 0x562f5842 arm,cortex-a9-pmu ;;
	big-little)
		arch=arm64 machine=virt cpu=cortex-a53 little=$(((smp + 1) / 2))
		model=,little=$little
		;;
	psycho) arch=arm64 machine=virt cpu=cortex-a53 model=,bus=psycho ;;
	*) die "no board '$board'. Boards: $boards" ;;
	esac
	[ -n "$model" ] || [ -z "$model_options" ] || die "$board has no model for --model to set"
	[ -z "$model$trace" ] || [ -z "$icount" ] || [ "$smp" = 1 ] ||
		die "--icount needs --smp 1 here: with it, QEMU tells the model the wrong CPU"
}

# Adds the model to `qemu`, once `kernel` is built.
add_model() {
	local plugin
	[ -n "$model$trace" ] || return 0
	plugin=$("$top/scripts/build" boards)
	# QEMU reads a doubled comma as a comma.
	plugin=${plugin//,/,,},symbols=${kernel//,/,,}/System.map${trace:+,trace=${trace//,/,,}}
	qemu+=(-plugin "$plugin$model$model_options")
}

# add_cluster_pmu CORE FIRST-CPU END-CPU: a PMU node with one interrupt for each CPU.
add_cluster_pmu() {
	local n lines=() cpus=()
	(($2 < $3)) || return 0
	for ((n = $2; n < $3; n++)); do
		lines+=(0 $((200 + n)) 4)
		fdtget "$dtb" "/cpus/cpu@$n" phandle &>/dev/null || fdtput "$dtb" "/cpus/cpu@$n" phandle $((1000 + n))
		cpus+=("$(fdtget "$dtb" "/cpus/cpu@$n" phandle)")
	done
	fdtput -pts "$dtb" "/pmu-$1" compatible "arm,$1-pmu"
	fdtput "$dtb" "/pmu-$1" interrupts "${lines[@]}"
	fdtput "$dtb" "/pmu-$1" interrupt-affinity "${cpus[@]}"
}

# One chip, which shows as a node for each of its two buses. Reserved RAM holds its registers.
add_psycho() {
	local bus reserved=/reserved-memory
	fdtput -p "$dtb" $reserved '#address-cells' 2
	fdtput "$dtb" $reserved '#size-cells' 2
	fdtput "$dtb" $reserved ranges
	fdtput -ptx "$dtb" $reserved/psycho@5ffe0000 reg 0 5ffe0000 0 20000
	fdtput "$dtb" $reserved/psycho@5ffe0000 no-map
	for bus in 5ffe2000 5ffe4000; do
		fdtput -pts "$dtb" /pci@$bus compatible pci108e,8000
		fdtput -ts "$dtb" /pci@$bus model SUNW,psycho
		fdtput -tx "$dtb" /pci@$bus upa-portid 1f
		fdtput -tx "$dtb" /pci@$bus reg 0 $bus 0 2000 0 5ffe8000 0 100 0 5fff0000 0 d000
	done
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
	[ "$board" != psycho ] || add_psycho
	if [[ $cpu_options == *pmu=off* ]]; then
		return
	elif [ -z "$perf_pmu" ]; then
		fdtput -r "$dtb" /pmu
	elif [ "$board" = big-little ]; then
		fdtput -r "$dtb" /pmu
		add_cluster_pmu cortex-a53 0 "$little"
		add_cluster_pmu cortex-a72 "$little" "$smp"
	elif [ "$board" = cortex-a9 ]; then
		# QEMU wires no PMU interrupt on this machine.
		fdtput -d "$dtb" /pmu interrupts interrupt-affinity
	elif [ -n "${pmu_compatible:-}" ]; then
		# QEMU leaves the node empty for ARMv7 cores, although the line works.
		fdtput -ts "$dtb" /pmu compatible "$pmu_compatible"
		fdtput -tx "$dtb" /pmu interrupts 1 7 "$(printf %x $((((1 << smp) - 1) << 8 | 4)))"
	fi
}
