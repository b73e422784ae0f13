# SPDX-License-Identifier: GPL-2.0-only

obj-m := gharial.o
gharial-y := src/gharial.o
