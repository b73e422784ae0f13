/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Counts events around a region of a program, with no system call. Link with
 * libgharial_region.a. Documentation/user-api.md is the manual.
 */
#ifndef GHARIAL_REGION_H
#define GHARIAL_REGION_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GHARIAL_MAX_EVENTS 10

enum gharial_mode {
	GHARIAL_ALL,	/* The program, its system calls and any interrupts */
	GHARIAL_USER,	/* The program alone */
	GHARIAL_KERNEL,
};

/* After the first three errors, measuring again may succeed. */
enum gharial_status {
	GHARIAL_OK,
	GHARIAL_PREEMPTED,	/* The thread slept, was preempted or took a signal */
	GHARIAL_MIGRATED,	/* It moved to another CPU */
	GHARIAL_GAP,		/* A counter was tampered with, or perf moved or took it */
	GHARIAL_ACCESS_OFF,
	GHARIAL_NO_SUCH_EVENT,
};

struct gharial_counters;

/* It belongs to the thread that began it, and needs no ending. Regions may nest and overlap. */
struct gharial_region {
	uint64_t opaque[64];
};

/*
 * Claims counters for a list such as "instructions,cycles", which any thread may then use.
 * If it cannot, it returns NULL, sets errno, and writes the reason to `why` as snprintf() would.
 * The first call installs a handler for SIGILL.
 */
struct gharial_counters *gharial_open(const char *events, enum gharial_mode mode, char *why,
				      size_t size);

/* Their regions must not be read afterwards. NULL is ignored. */
void gharial_close(struct gharial_counters *counters);

enum gharial_status gharial_begin(const struct gharial_counters *counters,
				  struct gharial_region *region);

/* One event's count since the region began, or every event's. An error stores nothing. */
enum gharial_status gharial_count(const struct gharial_region *region, size_t event,
				  uint64_t *count);
enum gharial_status gharial_counts(const struct gharial_region *region, uint64_t counts[]);

const char *gharial_strerror(enum gharial_status status);

/*
 * The compiler may move work on local variables across any call. Put this on such work's inputs
 * just after gharial_begin(), and on its results just before reading.
 */
#define GHARIAL_KEEP(variable) __asm__ volatile("" : : "r"(&(variable)) : "memory")

#ifdef __cplusplus
}
#endif

#endif
