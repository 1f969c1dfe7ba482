/* HIP's several ways to describe a copy of a rectangle or a box, brought to one form. */
#pragma once

#include "ctx/copy/copy.h"

/* The source or the destination of a box, in a form that each of HIP's descriptions converts to. */
struct box_side {
    bool is_array;
    hipArray_const_t array; /* if `is_array`; otherwise the next three members are read */
    const void *memory;
    size_t pitch, rows;
    hipPos position; /* `x` counts bytes */
};

/* Fills in the sides of a copy whose extent is set. */
hipError_t box_place(struct box_side to, struct box_side from, hipError_t if_too_narrow, struct box_copy *copy);

/* The bytes in one element of an array. NULL, which stands for linear memory, gives 1. */
size_t box_element_size(hipArray_const_t handle);
/* Multiplies. A product that overflows gives SIZE_MAX, which every check of a size refuses. */
size_t box_scaled(size_t count, size_t size);

hipError_t box_from_parameters(const hipMemcpy3DParms *parameters, struct box_copy *copy);
hipError_t box_from_driver(const HIP_MEMCPY3D *parameters, struct box_copy *copy);
HIP_MEMCPY3D box_driver_from_2d(const hip_Memcpy2D *parameters);
/* These two convert between HIP's descriptions, and expect one that has passed the functions above. */
hipMemcpy3DParms box_parameters_from_driver(const HIP_MEMCPY3D *parameters);
HIP_MEMCPY3D box_driver_from_parameters(const hipMemcpy3DParms *parameters);

/* The address of the bytes of a variable that a copy of this kind is to write, or to read. */
hipError_t box_symbol_range(struct device *device, bool into_symbol, const void *symbol, size_t offset, size_t size,
                            hipMemcpyKind kind, void **address);
