/* Memory that GPUs can use and that HIP did not allocate: that of OpenMP's offloading, or of direct calls to HSA. */
#pragma once

#include "ctx/memory/pointer_map.h"

/* Asks ROCr about an address that the pointer map lacks. The answer is not kept, since its owner may free it. */
bool foreign_memory_find(const void *pointer, struct allocation *found);

/* The same for `size` bytes that the program calls device memory. With XNACK that can be any memory of the process. */
bool foreign_memory_find_reachable(const void *pointer, size_t size, struct allocation *found);

/* Whether `size` bytes begin and end in ordinary memory of the process. */
bool foreign_memory_is_pageable(const void *pointer, size_t size);

/* The allocation that holds `pointer`, whoever made it. */
static inline bool memory_find(const void *pointer, struct allocation *found)
{
    return likely(pointer_map_find(pointer, found)) || foreign_memory_find(pointer, found);
}
