/* Every environment variable that the library reads. docs/environment.md describes them. */
#pragma once

#include <stdbool.h>

enum log_level {
    LOG_OFF,
    LOG_SOME,
    LOG_ALL
};
enum kernarg_home {
    KERNARG_AUTO,
    KERNARG_UNCACHED,
    KERNARG_HOST,
    KERNARG_DEVICE
};

/* Written once, by options_load(), before the runtime is ready. */
struct options {
    unsigned log;          /* enum log_level */
    unsigned kernarg_home; /* enum kernarg_home */
    unsigned launch_blocking;
    unsigned print_env;
    unsigned trace_api;
    unsigned conservative;
    unsigned abort_on_fault;
    unsigned max_hw_queues;
    unsigned queue_packets;
    bool rings_in_device_memory; /* ROCr's own HSA_ALLOCATE_QUEUE_DEV_MEM */
    const char *visible_devices; /* NULL when no variable limits them */
    const char *visible_devices_variable;
    const char *timeline; /* the file of hip-run --trace, or NULL */
};

extern struct options options;

/* Reads the environment. A value that cannot be understood gets a message and leaves the default. */
void options_load(void);
