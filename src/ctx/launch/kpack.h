/* The code of programs and libraries that keep it in kpack archives. */
#pragma once

#include "ctx/core/device.h"

/*
 * Reads the code object of translation unit `unit` for the device, into memory that the caller frees.
 * `reference_address` was registered in place of a bundle, and `origin` names its binary in messages.
 */
hipError_t kpack_read(const void *reference_address, uint32_t unit, const struct device *device, const char *origin,
                      void **code_object);
