#include "bus.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"

void bus_watch(bool for_amd_runtime)
{
    /*
     * Watching the host's stores also enforces the virtual GPU's rule 14, that arguments in device memory are flushed
     * before a launch. AMD's 6.3.3 breaks it after a graph's update, which would end the row with no counts.
     */
    if (setenv("VGPU_TRAP_STORES", "1", 1) != 0 || (for_amd_runtime && setenv("VGPU_WAIVE", "14", 0) != 0))
        bench_fail("out of memory");
}

struct bus_counts bus_read(void)
{
    const char *(*read_counter)(size_t index, uint64_t *value) = dlsym(RTLD_DEFAULT, "vgpu_bus_count");
    struct bus_counts counts = {0};
    uint64_t value = 0;

    if (!read_counter)
        bench_fail("this virtual GPU does not count the bus");
    for (const char *name; counts.count < MAX_BUS_COUNTERS && (name = read_counter(counts.count, &value));) {
        snprintf(counts.names[counts.count], sizeof(counts.names[0]), "%s", name);
        counts.values[counts.count++] = (double)value;
    }
    return counts;
}
