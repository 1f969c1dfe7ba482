/* HIP's several ways to describe a copy of a rectangle or a box, brought to one form. */
#pragma once

#include "ctx/copy.h"

struct box_copy {
    struct hb_pitched to, from;
    struct hb_extent extent;
    hipMemcpyKind kind;
};

hipError_t box_from_parameters(const hipMemcpy3DParms *parameters, struct box_copy *copy);
hipError_t box_from_driver(const HIP_MEMCPY3D *parameters, struct box_copy *copy);
HIP_MEMCPY3D box_driver_from_2d(const hip_Memcpy2D *parameters);
