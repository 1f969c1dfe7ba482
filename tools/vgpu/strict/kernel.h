/*
 * What a dispatched kernel is called and what its arguments are, read from the code object that ROCr has loaded into
 * GPU memory. It searches each time, so it is for messages and the packet log. Under the device's lock.
 */
#pragma once

#include "base/records.h"

#define KERNEL_NAME_SIZE 1024

struct kernel_argument {
    char kind[48]; /* The metadata's .value_kind. */
    uint64_t offset;
    uint64_t size;
};

/* The symbol, cut short if it is longer than the buffer; or the kernel's address, if it has none. */
const char *kernel_name(const struct packet *packet, char name[KERNEL_NAME_SIZE]);
void kernel_for_each_argument(const struct packet *packet,
                              void (*visit)(void *context, const struct kernel_argument *argument), void *context);
