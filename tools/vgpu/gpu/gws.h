/* Global wave sync: the counters behind a cooperative grid's barrier. Under the device's lock. */
#pragma once

#include "gpu/dispatch.h"

/* The queue owns the result, and releases it with free(). */
struct gws *gws_create(void);
enum isa_gws_result gws_operate(const struct dispatch *dispatch, enum isa_gws_operation operation, uint32_t resource,
                                uint32_t value, uint64_t *ticket);
