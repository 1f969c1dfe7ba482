/* The variables through which hip-run reaches the command and its children. Each function exits if it fails. */
#pragma once

#include "common/layout.h"

/* Sets a variable, which the command's children keep even if a launcher clears their environment. */
void environment_set(const char *name, const char *value);

/* Puts the part first in LD_PRELOAD, unless an outer hip-run has preloaded it. */
void environment_preload(enum layout_part part);

/* Preloads the library that restores these variables for the command's children. Call it after all are set. */
void environment_follow_children(void);

/* Makes the loader give libhip's drop-ins wherever it would have found a libamdhip64. */
void environment_select_libhip(void);

/* Leaves the command on its own libamdhip64, undoing environment_select_libhip() of an outer hip-run. */
void environment_select_system(void);

/* Makes builds find libhip's hipcc, headers and CMake files in the place of a ROCm's. */
void environment_select_toolchain(void);

/* If the checker is preloaded, adds the library through which it observes AMD's runtime. */
void environment_adapt_checker(void);
