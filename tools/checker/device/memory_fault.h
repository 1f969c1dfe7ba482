/*
 * Accesses that the GPU refuses although they lie within an allocation: the memory is not mapped for that GPU, or is
 * read-only, or an atomic is not aligned. A call through a bad pointer and an overflow of the stack end here too.
 */
#pragma once

#include "checker/device/kernel.h"

/* Files the fault, unless it is of another kind or its instruction has been reported as out of bounds. */
void memory_fault_report(const struct block *block, const struct isa_fault *fault);
