/* Adds a unit of DWARF for what the compiler's lacks: threadIdx and its like on the stage, and the exit slot. */
#pragma once

#include "debugger/symbols/image.h"

bool builtins_include(const char *name);

/* Call it after every other change to .debug_info, which it moves. */
void builtins_add(struct image *image, uint64_t exit_slot);
