/* Source lines from debug information, for device code and host code alike. */
#pragma once

#include <elfutils/libdw.h>

#include "checker/base.h"

#define SOURCE_TEXT_SIZE 1024
#define HOST_SITE_DEPTH 8

/* Where the host made a call. */
struct host_site {
    void *frames[HOST_SITE_DEPTH];
};

/*
 * Writes "file:line" for the program's own code: a place inside an inlined function of HIP's or the compiler's headers
 * gives the line that called it. If `own_only`, it fails where only such a header is known.
 */
bool source_line(Dwarf *dwarf, uint64_t address, bool own_only, char text[SOURCE_TEXT_SIZE]);

/* No lock. */
void host_site_capture(struct host_site *site);
/* Writes "file:line", or else the caller's binary and offset. False for an empty site. */
bool host_site_describe(const struct host_site *site, char text[SOURCE_TEXT_SIZE]);
