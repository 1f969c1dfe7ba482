/* The variables through which hip-run reaches the command and its children. Each function exits if it fails. */
#pragma once

#include "common/layout.h"

/* The command's children keep the variable, even if a launcher clears their environment. */
void environment_set(const char *name, const char *value);

/* Does nothing if an outer hip-run has preloaded the part. */
void environment_preload(enum layout_part part);

/* Preloads the library that passes the variables on. Call it last. */
void environment_follow_children(void);

/* Makes the loader give libhip's drop-ins wherever it would have found a libamdhip64. */
void environment_select_libhip(void);

/* Undoes that, if an outer hip-run has done it. */
void environment_select_system(void);

/* Makes builds find libhip's hipcc, headers and CMake files in the place of a ROCm's. */
void environment_select_toolchain(void);
