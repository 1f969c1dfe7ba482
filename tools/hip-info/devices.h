/* HIP's view of the GPUs. */
#pragma once

#include "output.h"

/* False, after a message, if a call failed. The other devices are still written. */
bool devices_write(int count, struct output *output);
