/* Errors that a packet or a wave causes, and how ROCr is told. All are final (rule 21). Under the device's lock. */
#pragma once

#include "base/records.h"
#include "base/report.h"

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

/* Prints the reason, and stops the packet's queue. */
PRINTF_LIKE(3) void fault_packet(const struct packet *packet, enum queue_error error, const char *format, ...);
/* The same for a wave's fault. A memory fault stops the whole GPU. */
void fault_wave(const struct packet *packet, const struct isa_fault *fault);
