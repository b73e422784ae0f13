# SPDX-License-Identifier: GPL-2.0-only

KDIR ?= /lib/modules/$(shell uname -r)/build

# The rustc that built the kernel, or else one message that says what is wrong with the tree.
kernel_rustc = rustc=$$(RUSTC='$(RUSTC)' scripts/check-kernel '$(KDIR)' '$(ARCH)') &&
kbuild = $(MAKE) -C '$(KDIR)' M='$(CURDIR)'

.PHONY: modules modules_install clean demo test lint soak test-matrix bench dist help

modules:
	@$(kernel_rustc) $(kbuild) RUSTC="$$rustc" modules

modules_install clean:
	@$(kbuild) $@

demo test lint soak test-matrix bench dist:
	@scripts/$@

help:
	@echo 'make KDIR=... ARCH=arm|arm64 LLVM=1   build gharial.ko for your kernel'
	@echo 'make KDIR=... modules_install         install it'
	@echo 'make demo          boot an ARM guest and show Gharial at work'
	@echo 'make test          lints, host tests and guest tests'
	@echo 'make lint          the lints alone'
	@echo 'make soak          the long form of the stress tests'
	@echo 'make test-matrix   the core tests on other kernel configurations'
	@echo 'make bench         costs, beside perf'
	@echo 'make dist          a tarball of the command for each architecture'
