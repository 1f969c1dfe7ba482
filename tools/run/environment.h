/* The variables through which hip-run reaches the command and its children. Each function exits if it fails. */
#pragma once

#include "common/layout.h"

void environment_set(const char *name, const char *value);

void environment_preload(enum layout_part part);

/* Makes the loader give libhip's drop-ins wherever it would have found a libamdhip64. */
void environment_select_libhip(void);

/* Undoes that, if an outer hip-run has done it. */
void environment_select_system(void);
