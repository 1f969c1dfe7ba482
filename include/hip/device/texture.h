/* Reading textures, and reading and writing surfaces. On a GPU with no image instructions these trap. */
#pragma once

#include "base.h"

namespace libhip
{
namespace image
{

typedef float Texel __attribute__((ext_vector_type(4)));
typedef int Words4 __attribute__((ext_vector_type(4)));
typedef int Words8 __attribute__((ext_vector_type(8)));

/* What a handle points to. */
struct Descriptors {
    int image[HIP_IMAGE_OBJECT_SIZE_DWORD];
    int sampler[HIP_SAMPLER_OBJECT_SIZE_DWORD];
};

enum {
    ALL_CHANNELS = 15
};

/* gfx90a has only the plain form, which for an image of one level reads the same. */
#ifdef __gfx90a__
#define LIBHIP_SAMPLE "llvm.amdgcn.image.sample."
#else
#define LIBHIP_SAMPLE "llvm.amdgcn.image.sample.lz."
#endif
#define LIBHIP_DECLARE_SAMPLE(name, shape, ...)                                                                        \
    __device__ Texel name(int, __VA_ARGS__, Words8, Words4, bool, int, int) __asm__(LIBHIP_SAMPLE shape ".v4f32.f32")
#define LIBHIP_DECLARE_ACCESS(suffix, shape, ...)                                                                      \
    __device__ Texel load_##suffix(int, __VA_ARGS__, Words8, int,                                                      \
                                   int) __asm__("llvm.amdgcn.image.load." shape ".v4f32.i32");                         \
    __device__ void store_##suffix(Texel, int, __VA_ARGS__, Words8, int,                                               \
                                   int) __asm__("llvm.amdgcn.image.store." shape ".v4f32.i32")

LIBHIP_DECLARE_SAMPLE(sample_1d, "1d", float);
LIBHIP_DECLARE_SAMPLE(sample_2d, "2d", float, float);
LIBHIP_DECLARE_SAMPLE(sample_3d, "3d", float, float, float);
LIBHIP_DECLARE_SAMPLE(sample_1d_layered, "1darray", float, float);
LIBHIP_DECLARE_SAMPLE(sample_2d_layered, "2darray", float, float, float);
LIBHIP_DECLARE_ACCESS(1d, "1d", int);
LIBHIP_DECLARE_ACCESS(2d, "2d", int, int);
LIBHIP_DECLARE_ACCESS(3d, "3d", int, int, int);
__device__ Texel load_buffer(Words4, int, int, int, int) __asm__("llvm.amdgcn.struct.buffer.load.format.v4f32");
#undef LIBHIP_DECLARE_ACCESS
#undef LIBHIP_DECLARE_SAMPLE
#undef LIBHIP_SAMPLE

#if defined(__gfx940__) || defined(__gfx941__) || defined(__gfx942__) || defined(__gfx950__) ||                        \
    defined(__gfx9_4_generic__)
#define LIBHIP_IMAGE(type, instruction) (__builtin_trap(), (void)sizeof(instruction), type())
#else
#define LIBHIP_IMAGE(type, instruction) (instruction)
#endif

template <class Words> LIBHIP_DEVICE Words words_at(const void *handle, size_t offset)
{
    typedef Words Unaligned __attribute__((aligned(16)));
    return *(const __attribute__((address_space(4))) Unaligned *)((uintptr_t)handle + offset);
}

LIBHIP_DEVICE Words8 image_of(const void *handle)
{
    return words_at<Words8>(handle, offsetof(Descriptors, image));
}

LIBHIP_DEVICE Words4 sampler_of(const void *handle)
{
    return words_at<Words4>(handle, offsetof(Descriptors, sampler));
}

/* The hardware rounds to 1/256 before it picks the nearest element, which would take 0.999 for 1. */
LIBHIP_DEVICE float settle(const void *handle, float coordinate)
{
    Words4 sampler = sampler_of(handle);
    bool counts_elements = sampler.x >> 15 & 1;
    bool filters = sampler.z >> 20 & 3;
    return counts_elements && !filters ? __builtin_floorf(coordinate) : coordinate;
}

/* A channel arrives as 32 bits: a float, or an integer that has been widened. */
template <class Channel> struct Wide {
    typedef int type;
};
template <> struct Wide<float> {
    typedef float type;
};

/* A vector type is known by its member x, which makes the first the better match. */
template <class T, class Channel = decltype(T::x)> Channel channel_of(int);
template <class T> T channel_of(long);

template <class T> struct Channels {
    typedef decltype(channel_of<T>(0)) Channel;
    Channel values[sizeof(T) / sizeof(Channel)];
};

template <class T> LIBHIP_DEVICE T from_texel(Texel texel)
{
    typedef typename Channels<T>::Channel Channel;
    Channels<T> channels;
    for (unsigned i = 0; i < sizeof(T) / sizeof(Channel); i++)
        channels.values[i] = static_cast<Channel>(bit_cast<typename Wide<Channel>::type, float>(texel[i]));
    return bit_cast<T>(channels);
}

template <class T> LIBHIP_DEVICE Texel to_texel(T value)
{
    typedef typename Channels<T>::Channel Channel;
    Channels<T> channels = bit_cast<Channels<T>>(value);
    Texel texel = {};
    for (unsigned i = 0; i < sizeof(T) / sizeof(Channel); i++)
        texel[i] = bit_cast<float>(static_cast<typename Wide<Channel>::type>(channels.values[i]));
    return texel;
}

/* What a reference gives: its own type, or floats in that shape. */
template <class T, hipTextureReadMode Mode, size_t Count = sizeof(T) / sizeof(typename Channels<T>::Channel)>
struct Read {
    typedef T type;
};
template <class T> struct Read<T, hipReadModeNormalizedFloat, 1> {
    typedef float type;
};
template <class T> struct Read<T, hipReadModeNormalizedFloat, 2> {
    typedef float2 type;
};
template <class T> struct Read<T, hipReadModeNormalizedFloat, 4> {
    typedef float4 type;
};

} // namespace image
} // namespace libhip

/* Each comes for an object, with the result returned or stored, and for a reference. */
#define LIBHIP_TEXTURE_FUNCTION(name, reference_type, parameters, arguments, instruction)                              \
    template <class T> LIBHIP_DEVICE T name(hipTextureObject_t object, LIBHIP_SPREAD parameters)                       \
    {                                                                                                                  \
        using namespace libhip::image;                                                                                 \
        return from_texel<T>(LIBHIP_IMAGE(Texel, instruction));                                                        \
    }                                                                                                                  \
    template <class T> LIBHIP_DEVICE void name(T *result, hipTextureObject_t object, LIBHIP_SPREAD parameters)         \
    {                                                                                                                  \
        *result = name<T>(object, LIBHIP_SPREAD arguments);                                                            \
    }                                                                                                                  \
    template <class T, hipTextureReadMode Mode> LIBHIP_DEVICE typename libhip::image::Read<T, Mode>::type name(        \
        texture<T, reference_type, Mode> reference, LIBHIP_SPREAD parameters)                                          \
    {                                                                                                                  \
        return name<typename libhip::image::Read<T, Mode>::type>(reference.textureObject, LIBHIP_SPREAD arguments);    \
    }
#define LIBHIP_SPREAD(...) __VA_ARGS__
#define LIBHIP_SAMPLE(shape, ...)                                                                                      \
    sample_##shape(ALL_CHANNELS, __VA_ARGS__, image_of(object), sampler_of(object), false, 0, 0)

LIBHIP_TEXTURE_FUNCTION(tex1Dfetch, hipTextureType1D, (int x), (x),
                        load_buffer(words_at<Words4>(object, 0), x, 0, 0, 0))
LIBHIP_TEXTURE_FUNCTION(tex1D, hipTextureType1D, (float x), (x), LIBHIP_SAMPLE(1d, settle(object, x)))
LIBHIP_TEXTURE_FUNCTION(tex2D, hipTextureType2D, (float x, float y), (x, y),
                        LIBHIP_SAMPLE(2d, settle(object, x), settle(object, y)))
LIBHIP_TEXTURE_FUNCTION(tex3D, hipTextureType3D, (float x, float y, float z), (x, y, z),
                        LIBHIP_SAMPLE(3d, settle(object, x), settle(object, y), settle(object, z)))
LIBHIP_TEXTURE_FUNCTION(tex1DLayered, hipTextureType1DLayered, (float x, int layer), (x, layer),
                        LIBHIP_SAMPLE(1d_layered, settle(object, x), layer))
LIBHIP_TEXTURE_FUNCTION(tex2DLayered, hipTextureType2DLayered, (float x, float y, int layer), (x, y, layer),
                        LIBHIP_SAMPLE(2d_layered, settle(object, x), settle(object, y), layer))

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

#undef LIBHIP_SURFACE_FUNCTIONS
#undef LIBHIP_SAMPLE
#undef LIBHIP_SPREAD
#undef LIBHIP_TEXTURE_FUNCTION
#undef LIBHIP_IMAGE
