# SPDX-License-Identifier: GPL-2.0-only

KDIR ?= /lib/modules/$(shell uname -r)/build
# Where gharial.ko was built.
GHARIAL ?= $(CURDIR)/../..

modules clean:
	$(MAKE) -C '$(KDIR)' M='$(CURDIR)' KBUILD_EXTRA_SYMBOLS='$(GHARIAL)/Module.symvers' $@
