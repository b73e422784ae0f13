// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The function to measure. The Makefile builds it twice, under two names. */

#include <stddef.h>

unsigned int CHECKSUM(const unsigned char *bytes, size_t length)
{
	unsigned int sum = 0;

	for (size_t n = 0; n < length; n++)
		sum = sum * 31 + bytes[n];
	return sum;
}
