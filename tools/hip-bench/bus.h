/* Reads the virtual GPU's counts of what would cross the bus, such as doorbells and interrupts. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    MAX_BUS_COUNTERS = 16
};

/* The virtual GPU chooses the counters and their names. */
struct bus_counts {
    size_t count;
    char names[MAX_BUS_COUNTERS][24];
    double values[MAX_BUS_COUNTERS];
};

/*
 * Makes the virtual GPU count the host's own accesses too. Call it before ROCr starts. The device then takes SIGTRAP,
 * so the stepper cannot run in the same process.
 */
void bus_watch(bool for_amd_runtime);

/* The totals of this process so far. */
struct bus_counts bus_read(void);
