/*
 * Counts of what would cross the bus, or cost a real GPU time, in this process. They let a benchmark compare two
 * runtimes by more than their host instructions. The device's lock guards them.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum bus_counter {
    BUS_INTERRUPTS,
    BUS_SYSTEM_ACQUIRES, /* Packets that invalidate the L2. */
    BUS_SYSTEM_RELEASES, /* Packets that write the L2 back. */
    BUS_BARRIERS,
    BUS_AQL_PACKETS,
    BUS_SDMA_PACKETS,
    /* The rest are the host's own accesses, which only VGPU_TRAP_STORES shows. */
    BUS_DOORBELLS,
    BUS_BAR_READS,
    BUS_BAR_WRITES,
    BUS_HDP_FLUSHES,
    BUS_COUNTER_COUNT,
};

extern uint64_t bus_counts[BUS_COUNTER_COUNT];

/* A processor combines its stores to one 64-byte line of VRAM, so those count as one write. */
void bus_count_bar_write(uint64_t address);
/* For an uncached access, which also sends off the lines that the processor was combining. */
void bus_count_flushing_access(enum bus_counter counter);
void bus_forget_counts(void);

/*
 * For programs, through dlsym(). Returns the name of counter number `index` and gives its count, or returns NULL when
 * `index` is past the last that is kept. Takes the device's lock.
 */
__attribute__((visibility("default"))) const char *vgpu_bus_count(size_t index, uint64_t *count);
