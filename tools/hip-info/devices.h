/* HIP's view of the GPUs. */
#pragma once

#include "output.h"

/* Describes each device. If a HIP call fails, it says so, goes on with the other devices and gives false. */
bool devices_write(int count, struct output *output);
