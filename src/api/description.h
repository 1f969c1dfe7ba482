/*
 * The properties and attributes of a device. A description is made on first use, never changes, and lives as long as
 * the process.
 */
#pragma once

#include "ctx/core/device.h"

struct description {
    hipDeviceProp_t properties;

    /* Values of hipDeviceGetAttribute() for which hipDeviceProp_t has no field. */
    int physical_multiprocessors;
    int wall_clock_khz;
    int has_images;
    int has_fine_grained_memory;
    int has_virtual_memory;
    int has_stream_values;
    int has_dmabuf, has_virtual_dmabuf;
    int has_expert_scheduling;
    int chip_id;
    int dies;
    int nearest_node;
    int registers_per_thread;
    uint32_t buffer_texels;
};

/* NULL, with a message, when there is no such device. */
const struct description *description_of(int ordinal);
