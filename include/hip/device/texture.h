/* Reading textures. On a GPU with no image instructions these functions trap. */
#pragma once

#include "image.h"

namespace libhip
{
namespace image
{
#define LIBHIP_INTRINSIC(name, intrinsic, ...)                                                                         \
    __device__ Texel name(int, __VA_ARGS__, Words8, Words4, bool, int, int) __asm__("llvm.amdgcn.image." intrinsic);

/* Each shape is sampled at level 0, at a given level, and at the level that suits the coordinates' gradients. */
#ifdef __gfx90a__
/*
 * gfx90a has one sampling instruction only, which reads level 0. A function that may need another level stops the
 * kernel. The choice of channels must be a constant, even in a debug build, so these do not pass theirs on.
 */
LIBHIP_DEVICE Words8 single_level(Words8 image)
{
    if ((image[3] >> 12 & 15) != (image[3] >> 16 & 15))
        __builtin_trap();
    return image;
}
#define LIBHIP_SHAPE(name, shape, parameters, arguments, ...)                                                          \
    LIBHIP_INTRINSIC(sample_##name, "sample." shape ".v4f32.f32", LIBHIP_SPREAD parameters)                            \
    LIBHIP_DEVICE Texel sample_level_##name(int, LIBHIP_SPREAD parameters, float, Words8 image, Words4 sampler, bool,  \
                                            int, int)                                                                  \
    {                                                                                                                  \
        return sample_##name(ALL_CHANNELS, LIBHIP_SPREAD arguments, single_level(image), sampler, false, 0, 0);        \
    }                                                                                                                  \
    LIBHIP_DEVICE Texel sample_slope_##name(int, __VA_ARGS__, LIBHIP_SPREAD parameters, Words8 image, Words4 sampler,  \
                                            bool, int, int)                                                            \
    {                                                                                                                  \
        return sample_##name(ALL_CHANNELS, LIBHIP_SPREAD arguments, single_level(image), sampler, false, 0, 0);        \
    }
#else
#define LIBHIP_SHAPE(name, shape, parameters, arguments, ...)                                                          \
    LIBHIP_INTRINSIC(sample_##name, "sample.lz." shape ".v4f32.f32", LIBHIP_SPREAD parameters)                         \
    LIBHIP_INTRINSIC(sample_level_##name, "sample.l." shape ".v4f32.f32", LIBHIP_SPREAD parameters, float)             \
    LIBHIP_INTRINSIC(sample_slope_##name, "sample.d." shape ".v4f32.f32.f32", __VA_ARGS__, LIBHIP_SPREAD parameters)
LIBHIP_INTRINSIC(gather_2d, "gather4.lz.2d.v4f32.f32", float, float)
#endif

LIBHIP_SHAPE(1d, "1d", (float x), (x), float, float)
LIBHIP_SHAPE(2d, "2d", (float x, float y), (x, y), float, float, float, float)
LIBHIP_SHAPE(3d, "3d", (float x, float y, float z), (x, y, z), float, float, float, float, float, float)
LIBHIP_SHAPE(1d_layered, "1darray", (float x, float y), (x, y), float, float)
LIBHIP_SHAPE(2d_layered, "2darray", (float x, float y, float z), (x, y, z), float, float, float, float)
LIBHIP_SHAPE(cube, "cube", (float x, float y, float z), (x, y, z), float, float, float, float)
__device__ Texel load_buffer(Words4, int, int, int, int) __asm__("llvm.amdgcn.struct.buffer.load.format.v4f32");
#undef LIBHIP_SHAPE
#undef LIBHIP_INTRINSIC

#define LIBHIP_SAMPLE(form, ...)                                                                                       \
    sample_##form(ALL_CHANNELS, __VA_ARGS__, image_of(object), sampler_of(object), false, 0, 0)

/* One channel of the four texels that a linear filter would blend: from the lower left, counterclockwise. */
LIBHIP_DEVICE Texel gather(const void *object, float x, float y, int channel)
{
#ifdef __gfx90a__
    /* Each texel is sampled at its centre, which reads the same under every filter. */
    bool counts_elements = sampler_of(object).x >> 15 & 1;
    float width = counts_elements ? 1 : (image_of(object)[2] & 0x3fff) + 1;
    float height = counts_elements ? 1 : (image_of(object)[2] >> 14 & 0x3fff) + 1;
    float left = __builtin_floorf((x * width) - 0.5F) + 0.5F;
    float top = __builtin_floorf((y * height) - 0.5F) + 0.5F;
    Texel corners = {};
    for (int i = 0; i < 4; i++)
        corners[i] = LIBHIP_SAMPLE(2d, (left + (i == 1 || i == 2)) / width, (top + (i < 2)) / height)[channel & 3];
    return corners;
#else
#define LIBHIP_GATHER(mask) gather_2d(mask, x, y, image_of(object), sampler_of(object), false, 0, 0)
    return channel == 0   ? LIBHIP_GATHER(1)
           : channel == 1 ? LIBHIP_GATHER(2)
           : channel == 2 ? LIBHIP_GATHER(4)
                          : LIBHIP_GATHER(8);
#undef LIBHIP_GATHER
#endif
}

/* Where a direction meets a cube, as the sampler wants it: from 1 to 2 across a face, and 8 face numbers to a layer. */
struct CubePoint {
    float s, t, face;

    LIBHIP_DEVICE CubePoint(float x, float y, float z, int layer = 0)
    {
        float edge = __builtin_fabsf(__builtin_amdgcn_cubema(x, y, z));
        s = (__builtin_amdgcn_cubesc(x, y, z) / edge) + 1.5F;
        t = (__builtin_amdgcn_cubetc(x, y, z) / edge) + 1.5F;
        face = __builtin_amdgcn_cubeid(x, y, z) + static_cast<float>(8 * layer);
    }
};

LIBHIP_DEVICE Texel cube_texel(const void *object, CubePoint point)
{
    return LIBHIP_SAMPLE(cube, point.s, point.t, point.face);
}

LIBHIP_DEVICE Texel cube_texel(const void *object, CubePoint point, float level)
{
    return LIBHIP_SAMPLE(level_cube, point.s, point.t, point.face, level);
}

/* How fast a point moves across its face when its direction changes at the rate `slope`. */
LIBHIP_DEVICE float2 slope_on_face(float x, float y, float z, float4 slope)
{
    CubePoint point(x, y, z);
    int axis = static_cast<int>(point.face) / 2;
    float sign = static_cast<int>(point.face) % 2 ? -1 : 1;
    float edge = 2 * sign * (axis == 0 ? x : axis == 1 ? y : z);
    float growth = 2 * sign * (axis == 0 ? slope.x : axis == 1 ? slope.y : slope.z);
    float along_s = axis == 0 ? -sign * slope.z : axis == 1 ? slope.x : sign * slope.x;
    float along_t = axis == 1 ? sign * slope.z : -slope.y;
    return {(along_s - ((point.s - 1.5F) * growth)) / edge, (along_t - ((point.t - 1.5F) * growth)) / edge};
}

LIBHIP_DEVICE Texel cube_texel(const void *object, CubePoint point, float2 dx, float2 dy)
{
    return LIBHIP_SAMPLE(slope_cube, dx.x, dx.y, dy.x, dy.y, point.s, point.t, point.face);
}
} // namespace image
} // namespace libhip

/*
 * Defines a function in three forms: for an object with the result returned, for one with the result stored, and for a
 * reference.
 */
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

#define LIBHIP_AT_X(level) settle(object, 0, x, level)
#define LIBHIP_AT_XY(level) LIBHIP_AT_X(level), settle(object, 1, y, level)
#define LIBHIP_AT_XYZ(level) LIBHIP_AT_XY(level), settle(object, 2, z, level)
#define LIBHIP_AT_X_LAYER(level) LIBHIP_AT_X(level), layer
#define LIBHIP_AT_XY_LAYER(level) LIBHIP_AT_XY(level), layer

/*
 * The plain function, and its forms that end in Lod and Grad. `slopes` are the gradients as the sampler takes them, and
 * `at` is the macro that gives its coordinates.
 */
#define LIBHIP_TEXTURE_SHAPE(name, shape, parameters, arguments, Gradient, slopes, at)                                 \
    LIBHIP_TEXTURE_FUNCTION(tex##name, hipTextureType##name, parameters, arguments, LIBHIP_SAMPLE(shape, at(0)))       \
    LIBHIP_TEXTURE_FUNCTION(tex##name##Lod, hipTextureType##name, (LIBHIP_SPREAD parameters, float level),             \
                            (LIBHIP_SPREAD arguments, level), LIBHIP_SAMPLE(level_##shape, at(level), level))          \
    LIBHIP_TEXTURE_FUNCTION(tex##name##Grad, hipTextureType##name,                                                     \
                            (LIBHIP_SPREAD parameters, Gradient dx, Gradient dy), (LIBHIP_SPREAD arguments, dx, dy),   \
                            LIBHIP_SAMPLE(slope_##shape, LIBHIP_SPREAD slopes, at(0)))
#define LIBHIP_CUBE_SHAPE(name, parameters, arguments)                                                                 \
    LIBHIP_TEXTURE_FUNCTION(tex##name, hipTextureType##name, parameters, arguments,                                    \
                            cube_texel(object, CubePoint arguments))                                                   \
    LIBHIP_TEXTURE_FUNCTION(tex##name##Lod, hipTextureType##name, (LIBHIP_SPREAD parameters, float level),             \
                            (LIBHIP_SPREAD arguments, level), cube_texel(object, CubePoint arguments, level))          \
    LIBHIP_TEXTURE_FUNCTION(                                                                                           \
        tex##name##Grad, hipTextureType##name, (LIBHIP_SPREAD parameters, float4 dx, float4 dy),                       \
        (LIBHIP_SPREAD arguments, dx, dy),                                                                             \
        cube_texel(object, CubePoint arguments, slope_on_face(x, y, z, dx), slope_on_face(x, y, z, dy)))

LIBHIP_TEXTURE_FUNCTION(tex1Dfetch, hipTextureType1D, (int x), (x),
                        load_buffer(words_at<Words4>(object, 0), x, 0, 0, 0))
LIBHIP_TEXTURE_SHAPE(1D, 1d, (float x), (x), float, (dx, dy), LIBHIP_AT_X)
LIBHIP_TEXTURE_SHAPE(2D, 2d, (float x, float y), (x, y), float2, (dx.x, dx.y, dy.x, dy.y), LIBHIP_AT_XY)
LIBHIP_TEXTURE_SHAPE(3D, 3d, (float x, float y, float z), (x, y, z), float4, (dx.x, dx.y, dx.z, dy.x, dy.y, dy.z),
                     LIBHIP_AT_XYZ)
LIBHIP_TEXTURE_SHAPE(1DLayered, 1d_layered, (float x, int layer), (x, layer), float, (dx, dy), LIBHIP_AT_X_LAYER)
LIBHIP_TEXTURE_SHAPE(2DLayered, 2d_layered, (float x, float y, int layer), (x, y, layer), float2,
                     (dx.x, dx.y, dy.x, dy.y), LIBHIP_AT_XY_LAYER)
LIBHIP_CUBE_SHAPE(Cubemap, (float x, float y, float z), (x, y, z))
LIBHIP_CUBE_SHAPE(CubemapLayered, (float x, float y, float z, int layer), (x, y, z, layer))

template <class T> LIBHIP_DEVICE T tex2Dgather(hipTextureObject_t object, float x, float y, int channel = 0)
{
    using namespace libhip::image;
    return from_texel<T>(LIBHIP_IMAGE(Texel, gather(object, x, y, channel)));
}

template <class T>
LIBHIP_DEVICE void tex2Dgather(T *result, hipTextureObject_t object, float x, float y, int channel = 0)
{
    *result = tex2Dgather<T>(object, x, y, channel);
}

template <class T, hipTextureReadMode Mode,
          class Four = HIP_vector_type<
              typename libhip::image::Channels<typename libhip::image::Read<T, Mode>::type>::Channel, 4>>
LIBHIP_DEVICE Four tex2Dgather(texture<T, hipTextureType2D, Mode> reference, float x, float y, int channel = 0)
{
    return tex2Dgather<Four>(reference.textureObject, x, y, channel);
}

#undef LIBHIP_CUBE_SHAPE
#undef LIBHIP_TEXTURE_SHAPE
#undef LIBHIP_AT_XY_LAYER
#undef LIBHIP_AT_X_LAYER
#undef LIBHIP_AT_XYZ
#undef LIBHIP_AT_XY
#undef LIBHIP_AT_X
#undef LIBHIP_TEXTURE_FUNCTION
#undef LIBHIP_SAMPLE
