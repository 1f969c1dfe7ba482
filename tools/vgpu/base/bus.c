#include "base/bus.h"

#include "base/device.h"

#include <string.h>

#define LINE_BYTES 64
#define COMBINED_LINES 8

uint64_t bus_counts[BUS_COUNTER_COUNT];

static uint64_t combined_lines[COMBINED_LINES];

void bus_count_bar_write(uint64_t address)
{
    for (size_t i = 0; i < COMBINED_LINES; i++) {
        if (combined_lines[i] == address / LINE_BYTES)
            return;
    }
    combined_lines[bus_counts[BUS_BAR_WRITES]++ % COMBINED_LINES] = address / LINE_BYTES;
}

void bus_count_flushing_access(enum bus_counter counter)
{
    bus_counts[counter]++;
    memset(combined_lines, 0, sizeof(combined_lines));
}

void bus_forget_counts(void)
{
    memset(bus_counts, 0, sizeof(bus_counts));
    memset(combined_lines, 0, sizeof(combined_lines));
}

const char *vgpu_bus_count(size_t index, uint64_t *count)
{
    static const char *const names[BUS_COUNTER_COUNT] = {
        [BUS_INTERRUPTS] = "interrupts",
        [BUS_SYSTEM_ACQUIRES] = "system_acquires",
        [BUS_SYSTEM_RELEASES] = "system_releases",
        [BUS_BARRIERS] = "barriers",
        [BUS_AQL_PACKETS] = "aql_packets",
        [BUS_SDMA_PACKETS] = "sdma_packets",
        [BUS_DOORBELLS] = "doorbells",
        [BUS_BAR_READS] = "bar_reads",
        [BUS_BAR_WRITES] = "bar_writes",
        [BUS_HDP_FLUSHES] = "hdp_flushes",
    };

    device_lock();
    const char *name = index < (vgpu.settings.trap_stores ? BUS_COUNTER_COUNT : BUS_DOORBELLS) ? names[index] : NULL;
    *count = name ? bus_counts[index] : 0;
    device_unlock();
    return name;
}
