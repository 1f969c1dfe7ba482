#pragma once

#include "ctx/core/device.h"

/* Waits for the device's work, frees all that the program made on it, and restores its settings. */
hipError_t device_reset(struct device *device);
