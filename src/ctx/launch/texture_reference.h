/* Texture references: variables of the program or of a module, each with a twin on the device that holds a texture. */
#pragma once

#include "ctx/texture/texture.h"

/* Makes a texture of `resource` as the reference says to sample, or none if that is NULL, and frees the one before. */
hipError_t reference_bind(textureReference *reference, const hipResourceDesc *resource, size_t offset);
