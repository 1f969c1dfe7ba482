/* What one access of a wave to memory would cost on hardware. */
#pragma once

#include "counters/counts.h"
#include "counters/rules.h"

void memory_count_access(const struct rules *rules, const struct isa_access *access, struct counts *counts);
