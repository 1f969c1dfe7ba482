/* Faults and queue errors, and how the driver tells ROCr of them. All are final (rule 21). Under the device's lock. */
#pragma once

#include "base/report.h"
#include "gpu/queue.h"

enum queue_error {
    QUEUE_ERROR_TRAP,
    QUEUE_ERROR_ILLEGAL_INSTRUCTION,
    QUEUE_ERROR_APERTURE,
    QUEUE_ERROR_DIMENSIONS,
    QUEUE_ERROR_LDS_SIZE,
    QUEUE_ERROR_CODE,
    QUEUE_ERROR_PACKET,
    QUEUE_ERROR_GROUP_SIZE,
    QUEUE_ERROR_REGISTERS,
    QUEUE_ERROR_VENDOR_PACKET,
};

/* Stops the GPU. `engine` says who made the access. */
void fault_memory(struct gpu *gpu, uint64_t address, enum isa_access_kind kind, const char *engine);
/* Stops the packet's queue. */
PRINTF_LIKE(3) void fault_packet(const struct packet *packet, enum queue_error error, const char *format, ...);
void fault_wave(const struct packet *packet, const struct isa_fault *fault);
void fault_lose_device(struct gpu *gpu);
