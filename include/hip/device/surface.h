/* Reading and writing surfaces. On a GPU with no image instructions these functions trap. */
#pragma once

#include "image.h"

namespace libhip
{
namespace image
{
#define LIBHIP_DECLARE_ACCESS(suffix, shape, ...)                                                                      \
    __device__ Texel load_##suffix(int, __VA_ARGS__, Words8, int,                                                      \
                                   int) __asm__("llvm.amdgcn.image.load." shape ".v4f32.i32");                         \
    __device__ void store_##suffix(Texel, int, __VA_ARGS__, Words8, int,                                               \
                                   int) __asm__("llvm.amdgcn.image.store." shape ".v4f32.i32")
LIBHIP_DECLARE_ACCESS(1d, "1d", int);
LIBHIP_DECLARE_ACCESS(2d, "2d", int, int);
LIBHIP_DECLARE_ACCESS(3d, "3d", int, int, int);
LIBHIP_DECLARE_ACCESS(1d_layered, "1darray", int, int);
LIBHIP_DECLARE_ACCESS(2d_layered, "2darray", int, int, int);
#undef LIBHIP_DECLARE_ACCESS
} // namespace image
} // namespace libhip

/* `x` counts bytes. Outside the surface a read gives 0 and a write does nothing, whatever the mode. */
#define LIBHIP_SURFACE_FUNCTIONS(name, shape, parameters, ...)                                                         \
    template <class T> LIBHIP_DEVICE T name##read(hipSurfaceObject_t object, LIBHIP_SPREAD parameters,                 \
                                                  hipSurfaceBoundaryMode = hipBoundaryModeZero)                        \
    {                                                                                                                  \
        using namespace libhip::image;                                                                                 \
        return from_texel<T>(LIBHIP_IMAGE(Texel, load_##shape(ALL_CHANNELS, __VA_ARGS__, image_of(object), 0, 0)));    \
    }                                                                                                                  \
    template <class T> LIBHIP_DEVICE void name##read(T *result, hipSurfaceObject_t object, LIBHIP_SPREAD parameters,   \
                                                     hipSurfaceBoundaryMode = hipBoundaryModeZero)                     \
    {                                                                                                                  \
        using namespace libhip::image;                                                                                 \
        *result = from_texel<T>(LIBHIP_IMAGE(Texel, load_##shape(ALL_CHANNELS, __VA_ARGS__, image_of(object), 0, 0))); \
    }                                                                                                                  \
    template <class T> LIBHIP_DEVICE void name##write(T value, hipSurfaceObject_t object, LIBHIP_SPREAD parameters,    \
                                                      hipSurfaceBoundaryMode = hipBoundaryModeZero)                    \
    {                                                                                                                  \
        using namespace libhip::image;                                                                                 \
        LIBHIP_IMAGE(void, store_##shape(to_texel(value), ALL_CHANNELS, __VA_ARGS__, image_of(object), 0, 0));         \
    }

LIBHIP_SURFACE_FUNCTIONS(surf1D, 1d, (int x), x / int(sizeof(T)))
LIBHIP_SURFACE_FUNCTIONS(surf2D, 2d, (int x, int y), x / int(sizeof(T)), y)
LIBHIP_SURFACE_FUNCTIONS(surf3D, 3d, (int x, int y, int z), x / int(sizeof(T)), y, z)
LIBHIP_SURFACE_FUNCTIONS(surf1DLayered, 1d_layered, (int x, int layer), x / int(sizeof(T)), layer)
LIBHIP_SURFACE_FUNCTIONS(surf2DLayered, 2d_layered, (int x, int y, int layer), x / int(sizeof(T)), y, layer)
/* The faces of a cube lie as six layers do. */
LIBHIP_SURFACE_FUNCTIONS(surfCubemap, 2d_layered, (int x, int y, int face), x / int(sizeof(T)), y, face)
LIBHIP_SURFACE_FUNCTIONS(surfCubemapLayered, 2d_layered, (int x, int y, int face, int layer), x / int(sizeof(T)), y,
                         (6 * layer) + face)

#undef LIBHIP_SURFACE_FUNCTIONS
