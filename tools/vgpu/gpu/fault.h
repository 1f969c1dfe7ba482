/* The faults that freeze a whole GPU for good (rule 21). Under the device's lock. */
#pragma once

#include "base/device.h"

/* Prints the fault, and raises it. `engine` says who made the access. */
void fault_memory(struct gpu *gpu, uint64_t address, enum isa_access_kind kind, const char *engine);
/* For a fault that the caller has printed. */
void fault_raise_memory(struct gpu *gpu, uint64_t address, enum isa_access_kind kind);
void fault_lose_device(struct gpu *gpu);
