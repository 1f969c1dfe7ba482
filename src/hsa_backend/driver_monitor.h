/*
 * A monitor is the driver's stream of one GPU's events, made for management tools: a line of text for each event, of
 * whichever process. Unlike the driver's events for a process, those of two GPUs never overwrite each other.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The driver's numbers. */
enum monitor_event {
    MONITOR_MEMORY_FAULT = 1, /* its line holds the id and the name of the thread that started ROCr */
    MONITOR_BEFORE_RESET = 3,
};

enum {
    MONITOR_MAX_LINES = 16
};

/* The different lines that a monitor has given, each as a hash. */
struct monitor_lines {
    unsigned count;
    bool incomplete; /* there were more */
    uint64_t hashes[MONITOR_MAX_LINES];
};

/* Gives a descriptor, or -1 if the driver refuses, as one before Linux 5.10 does. */
int monitor_open(int driver, uint32_t gpu, enum monitor_event event);
/* These two accept -1. */
void monitor_close(int monitor);
/* Adds all new lines to `lines`. False if there is none. It never blocks. */
bool monitor_read(int monitor, struct monitor_lines *lines);

/* Whether `lines` has every one of `wanted`, which is neither empty nor incomplete. */
bool monitor_lines_cover(const struct monitor_lines *lines, const struct monitor_lines *wanted);
