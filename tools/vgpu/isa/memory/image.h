/*
 * Image descriptors, with one level of detail, as ROCr builds them. A tiled image is opaque to everything but the GPU,
 * so its texels are kept in plain rows here; they never take more room than the tiles would.
 */
#ifndef VGPU_ISA_IMAGE_H
#define VGPU_ISA_IMAGE_H

#include "format.h"

#define AXES 3
#define NO_COORDINATE (-1)

/* What an image instruction has besides its coordinates, and what it makes of the texels. */
enum image_variant {
    IMAGE_PLAIN,
    IMAGE_LEVEL,          /* A level of detail follows the coordinates. */
    IMAGE_BIAS,           /* One word comes before them. */
    IMAGE_GRADIENTS,      /* Two words for each dimension come before them. */
    IMAGE_HALF_GRADIENTS, /* Likewise, with 16 bits each, and each of the two vectors in words of its own. */
    IMAGE_GATHER,         /* One component of each of the four texels that a filter would blend. */
};

struct image {
    struct format format;
    uint64_t base;
    uint32_t size[AXES]; /* An array's layers lie along the last axis. */
    uint32_t pitch;      /* In texels, from one row to the next, */
    uint64_t slice;      /* and from one layer to the next. */
    unsigned dimensions;
    int coordinates[AXES];     /* Which of the instruction's coordinates each axis takes. */
    unsigned coordinate_count; /* Those that the image has no axis for count too. */
};

/* False after faulting the wave. */
bool isa_read_image_descriptor(struct wave *wave, const struct instruction *instruction, struct image *image);
/* The bits of a lane's `position`th coordinate, when `skipped` words of the address come before the first. */
uint32_t isa_image_coordinate(const struct wave *wave, const struct instruction *instruction, unsigned skipped,
                              unsigned position, unsigned lane);
/* Adds the lane to `texels` if the place is inside the image. */
void isa_aim_at_texel(const struct image *image, const uint32_t place[AXES], unsigned lane, struct texels *texels);

#endif
