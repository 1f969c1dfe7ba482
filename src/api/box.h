/* HIP's several ways to describe a copy of a rectangle or a box, brought to one form. */
#pragma once

#include "ctx/copy/copy.h"

/* One side of a box, as all styles have it. */
struct box_side {
    bool is_array;
    hipArray_const_t array; /* or else the next three */
    const void *memory;
    size_t pitch, rows;
    hipPos position; /* `x` counts bytes */
};

/* Fills in the sides of a copy whose extent is set. */
hipError_t box_place(struct box_side to, struct box_side from, hipError_t if_too_narrow, struct box_copy *copy);

/* 1 for a side that is no array. */
size_t box_element_size(hipArray_const_t handle);
/* A product that is too large becomes a size that every check refuses. */
size_t box_scaled(size_t count, size_t size);

hipError_t box_from_parameters(const hipMemcpy3DParms *parameters, struct box_copy *copy);
hipError_t box_from_driver(const HIP_MEMCPY3D *parameters, struct box_copy *copy);
HIP_MEMCPY3D box_driver_from_2d(const hip_Memcpy2D *parameters);
/* These two take what has been checked. */
hipMemcpy3DParms box_parameters_from_driver(const HIP_MEMCPY3D *parameters);
HIP_MEMCPY3D box_driver_from_parameters(const hipMemcpy3DParms *parameters);

/* The address of the bytes of a variable that a copy of this kind is to write, or to read. */
hipError_t box_symbol_range(struct device *device, bool into_symbol, const void *symbol, size_t offset, size_t size,
                            hipMemcpyKind kind, void **address);
