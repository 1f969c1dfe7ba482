/* What the cases about arrays and textures share. */
#pragma once

#include "suite.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Skips the case on a GPU with no image instructions. */
void need_images(void);
/* It is freed when the case ends. `contents`, if given, are its elements, packed. */
hipArray_t new_array(hipChannelFormatDesc format, hipExtent extent, unsigned flags, const void *contents);

#ifdef __cplusplus
}
#endif
