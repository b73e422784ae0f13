// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* `compare-c [EVENT,...]` counts events in two builds of one function. */

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <gharial_region.h>

typedef unsigned int checksum(const unsigned char *bytes, size_t length);
checksum checksum_O0, checksum_O2;

static unsigned char bytes[4096];

static int measure(struct gharial_counters *counters, const char *name, checksum *function,
		   const char *events)
{
	uint64_t counts[GHARIAL_MAX_EVENTS];
	enum gharial_status status = GHARIAL_PREEMPTED;

	function(bytes, sizeof(bytes)); /* Warms the caches. */
	for (int tries = 0; tries < 20 && status != GHARIAL_OK; tries++) {
		struct gharial_region region;

		status = gharial_begin(counters, &region);
		if (status == GHARIAL_OK) {
			unsigned int sum = function(bytes, sizeof(bytes));

			GHARIAL_KEEP(sum);
			status = gharial_counts(&region, counts);
		}
	}
	if (status != GHARIAL_OK) {
		fprintf(stderr, "compare-c: %s\n", gharial_strerror(status));
		return 1;
	}
	for (int n = 0; *events; n++) {
		int length = strcspn(events, ",");

		printf("%s %.*s %" PRIu64 "\n", name, length, events, counts[n]);
		events += length + (events[length] == ',');
	}
	return 0;
}

int main(int argc, char **argv)
{
	const char *events = argc > 1 ? argv[1] : "instructions,cycles";
	char why[256];
	struct gharial_counters *counters = gharial_open(events, GHARIAL_USER, why, sizeof(why));
	int failed;

	/* The oldest cores cannot leave the kernel out. */
	if (!counters && errno == EOPNOTSUPP)
		counters = gharial_open(events, GHARIAL_ALL, why, sizeof(why));
	if (!counters) {
		fprintf(stderr, "compare-c: %s\n", why);
		return 1;
	}
	failed = measure(counters, "-O0", checksum_O0, events) ||
		 measure(counters, "-O2", checksum_O2, events);
	gharial_close(counters);
	return failed;
}
