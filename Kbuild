# SPDX-License-Identifier: GPL-2.0-only

obj-m := gharial.o
gharial-y := src/gharial.o src/os/glue.o
gharial-$(CONFIG_HW_PERF_EVENTS) += src/os/perf_glue.o

# The glue is declared in Rust, its only caller.
ccflags-y := -Wno-missing-prototypes -Wno-missing-declarations
