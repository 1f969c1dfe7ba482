/* How a GPU gets the driver's attention. The driver lies above the GPU, so it connects its handlers when it starts. */
#pragma once

#include "base/device.h"
#include "base/kfd_abi.h"

/* Each is called under the device's lock. */
struct interrupt_handlers {
    void (*signal)(uint32_t event_id);
    void (*queue_error)(uint32_t event_id);
    void (*memory_fault)(const struct kfd_memory_exception *fault);
    void (*reset)(const struct gpu *gpu);
};

extern const struct interrupt_handlers *interrupt_handlers;

/* The ordinary interrupt, which follows a write to an event's mailbox. */
void interrupt_raise(uint32_t event_id);
