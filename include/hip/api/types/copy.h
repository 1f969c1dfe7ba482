/* Directions and shapes of copies. */
#pragma once

#include <stddef.h>

#include "handles.h"
#include "memory.h"

typedef enum hipMemcpyKind {
    hipMemcpyHostToHost = 0,
    hipMemcpyHostToDevice = 1,
    hipMemcpyDeviceToHost = 2,
    hipMemcpyDeviceToDevice = 3,
    hipMemcpyDefault = 4,               /* found from the addresses */
    hipMemcpyDeviceToDeviceNoCU = 1024, /* by a copy engine, leaving the compute units free */
} hipMemcpyKind;

/* Linear memory as slices of `ysize` rows. A row starts every `pitch` bytes and uses `xsize` of them. */
typedef struct hipPitchedPtr {
    void *ptr;
    size_t pitch, xsize, ysize;
} hipPitchedPtr;

/* `width` and `x` count elements when an array takes part, and bytes otherwise. */
typedef struct hipExtent {
    size_t width, height, depth;
} hipExtent;

typedef struct hipPos {
    size_t x, y, z;
} hipPos;

/* Each side is an array or a pitched pointer, and the other member is zero. */
typedef struct hipMemcpy3DParms {
    hipArray_t srcArray;
    hipPos srcPos;
    hipPitchedPtr srcPtr;
    hipArray_t dstArray;
    hipPos dstPos;
    hipPitchedPtr dstPtr;
    hipExtent extent;
    hipMemcpyKind kind;
} hipMemcpy3DParms;

/*
 * In the two driver-style descriptions, a side's memory type says which of its Host, Device and Array members is read.
 */
typedef struct hip_Memcpy2D {
    size_t srcXInBytes, srcY;
    hipMemoryType srcMemoryType;
    const void *srcHost;
    hipDeviceptr_t srcDevice;
    hipArray_t srcArray;
    size_t srcPitch;

    size_t dstXInBytes, dstY;
    hipMemoryType dstMemoryType;
    void *dstHost;
    hipDeviceptr_t dstDevice;
    hipArray_t dstArray;
    size_t dstPitch;

    size_t WidthInBytes, Height;
} hip_Memcpy2D;

typedef struct HIP_MEMCPY3D {
    size_t srcXInBytes, srcY, srcZ, srcLOD;
    hipMemoryType srcMemoryType;
    const void *srcHost;
    hipDeviceptr_t srcDevice;
    hipArray_t srcArray;
    size_t srcPitch, srcHeight;

    size_t dstXInBytes, dstY, dstZ, dstLOD;
    hipMemoryType dstMemoryType;
    void *dstHost;
    hipDeviceptr_t dstDevice;
    hipArray_t dstArray;
    size_t dstPitch, dstHeight;

    size_t WidthInBytes, Height, Depth;
} HIP_MEMCPY3D;

static inline hipPitchedPtr make_hipPitchedPtr(void *pointer, size_t pitch, size_t width, size_t height)
{
    hipPitchedPtr pitched = {pointer, pitch, width, height};
    return pitched;
}

static inline hipPos make_hipPos(size_t x, size_t y, size_t z)
{
    hipPos position = {x, y, z};
    return position;
}

static inline hipExtent make_hipExtent(size_t width, size_t height, size_t depth)
{
    hipExtent extent = {width, height, depth};
    return extent;
}
