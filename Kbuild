# SPDX-License-Identifier: GPL-2.0-only

obj-m := gharial.o
gharial-y := src/gharial.o src/os/glue.o src/api/symbols.o
gharial-$(CONFIG_HW_PERF_EVENTS) += src/os/perf_glue.o

# The glue is declared in Rust, its only caller.
ccflags-y := -Wno-missing-prototypes -Wno-missing-declarations

# Offsets into struct perf_event, for src/os/perf.rs.
export GHARIAL_PERF_OFFSETS := $(abspath $(obj))/perf_offsets.rs
filechk_perf_offsets = sed -n 's/.*"->\([A-Z]*\) [$(pound)]*\([0-9]*\) .*/const \1: usize = \2;/p' $<
targets += src/os/perf_offsets.s
clean-files += perf_offsets.rs

$(obj)/perf_offsets.rs: $(obj)/src/os/perf_offsets.s FORCE
	$(call filechk,perf_offsets)
$(obj)/src/gharial.o: $(obj)/perf_offsets.rs

# The `kernel` crate changed a few spellings in 7.3.
rustflags-y += $(if $(filter 7.2,$(VERSION).$(PATCHLEVEL)),--cfg=linux_7_2)
