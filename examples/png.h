#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Writes rows of 8-bit red, green and blue. On failure errno says why. */
bool png_write(const char *path, const void *pixels, unsigned width, unsigned height);

#ifdef __cplusplus
}
#endif
