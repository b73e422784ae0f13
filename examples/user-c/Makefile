# SPDX-License-Identifier: GPL-2.0-only OR MIT

# From `cargo build --release -p gharial-region`.
LIBRARY ?= ../../target/release/libgharial_region.a
OUT ?= .
CFLAGS += -Wall -Wextra -I../../tools/region/include

$(OUT)/compare-c: compare.c $(OUT)/checksum_O0.o $(OUT)/checksum_O2.o $(LIBRARY)
	$(CC) $(CFLAGS) -O2 -Wl,--gc-sections $(LDFLAGS) -o $@ $^

.INTERMEDIATE: $(OUT)/checksum_O0.o $(OUT)/checksum_O2.o
$(OUT)/checksum_%.o: checksum.c
	$(CC) $(CFLAGS) -$* -DCHECKSUM=checksum_$* -c -o $@ $<
