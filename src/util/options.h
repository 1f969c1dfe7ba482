/* Every environment variable that the library reads. docs/environment.md describes them. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#define OPTION_UNSET UINT_MAX

enum kernarg_home {
    KERNARG_AUTO,
    KERNARG_UNCACHED,
    KERNARG_HOST,
    KERNARG_DEVICE
};

/* The bits of AMD_SERIALIZE_KERNEL and AMD_SERIALIZE_COPY: when a call waits for its stream. */
enum {
    SERIALIZE_BEFORE = 1,
    SERIALIZE_AFTER = 2
};
enum {
    UNIT_MASK_WORDS = 32
};

/* Written once, by options_load(), before the runtime is ready. */
struct options {
    unsigned kernarg_home;                     /* enum kernarg_home */
    unsigned serialize_kernel, serialize_copy; /* HIP_LAUNCH_BLOCKING adds to both */
    unsigned device_kernarg;                   /* 0, 1, or OPTION_UNSET */
    unsigned bar_stores;
    unsigned print_env;
    unsigned trace_api;
    unsigned conservative;
    unsigned abort_on_fault;
    unsigned max_hw_queues;
    unsigned queue_packets;
    unsigned amd_log_level, amd_log_mask, amd_log_megabytes;
    uint32_t unit_mask[UNIT_MASK_WORDS]; /* a bit for each multiprocessor that may be used; all 0 when not set */
    bool dma_off;                        /* ROCr's own HSA_ENABLE_SDMA=0 */
    bool rings_in_device_memory;         /* ROCr's own HSA_ALLOCATE_QUEUE_DEV_MEM */
    const char *visible_devices;         /* NULL when no variable limits them */
    const char *visible_devices_variable;
    const char *timeline; /* the file of hip-run --trace, or NULL */
};

extern struct options options;

/* Reads the environment. A value that cannot be understood gets a message and leaves the default. */
void options_load(void);
