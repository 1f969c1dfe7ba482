#pragma once

#include "ctx/memory/pointer_map.h"

/* A program's free: as memory_release(), but also of what came from another API or process, and with a message. */
hipError_t memory_free(void *pointer, unsigned kinds);
