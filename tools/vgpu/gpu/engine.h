/*
 * Memory accesses by the command processor and the SDMA engines, which do not go through the L2. A bad address raises a
 * memory fault that names `engine`, and gives false or NULL. Under the device's lock.
 */
#pragma once

#include "base/device.h"

bool engine_copy(struct gpu *gpu, uint64_t destination, uint64_t source, uint64_t size, const char *engine);
bool engine_fill(struct gpu *gpu, uint64_t destination, uint32_t pattern, uint64_t size, const char *engine);
void *engine_translate(struct gpu *gpu, uint64_t address, uint64_t size, enum isa_access_kind kind, const char *engine);
